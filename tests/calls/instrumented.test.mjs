// -finstrument-functions counts the calls of the source, whatever the optimiser did with them.
// needs: clang=clang
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Workspace, built, findRow } from '../support/index.mjs';
import { assertCalls, assertEdges, inlinedTruth } from './support.mjs';

const HOOKED = '-finstrument-functions';

function record(file, compiler, ...flags) {
    const work = new Workspace();
    const options = { compiler, flags: ['-pthread', ...flags] };
    work.record([work.compile(`calls/programs/${file}`, options)]);
    return work;
}

for (const compiler of ['gcc', 'clang']) {
    for (const level of ['-O0', '-O3']) {
        test(`${compiler} ${level}: inlined functions have their own counts and callers`, () => {
            const work = record('inlined.c', compiler, level, '-g', HOOKED);
            assertCalls(work.report(), inlinedTruth.calls);
            assertEdges(work.graph(), inlinedTruth.edges);
        });
    }

    test(`${compiler} without -g: counts hold, and callers are what was left out of line`, () => {
        const work = record('inlined.c', compiler, '-O2', HOOKED);
        assertCalls(work.report(), inlinedTruth.calls);
        assertEdges(work.graph(), [['holder', 'inner', 33]]);
    });

    test(`${compiler}: arguments and errno pass through`, () => {
        const work = record('arguments.c', compiler, '-O0', HOOKED);
        assertCalls(work.report(), { take_vectors: 1024, take_scalars: 1024, take_variadic: 1024 });
    });
}

test('-finstrument-functions-after-inlining counts what was not inlined', () => {
    const work = record('inlined.c', 'clang', '-O2', '-g', `${HOOKED}-after-inlining`);
    assertCalls(work.report(), { holder: 11, sometimes: 11, leaf: 57 });
    assert.equal(findRow(work.report(), 'inner')?.calls, undefined);
    assertEdges(work.graph(), [['inner', 'leaf', 35]]);
});

for (const linking of [[], ['-static', built('lib/libdwell.a')]]) {
    test(`threads are counted exactly in a ${linking[0] ? 'static' : 'dynamic'} program`, () => {
        const work = record('threads.c', 'gcc', '-O2', '-g', HOOKED, ...linking);
        assertEdges(work.graph(), [['worker', 'leaf', 4_000_000]]);
    });
}
