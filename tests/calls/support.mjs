// What the tests of call counts share.
import assert from 'node:assert/strict';

import { edge, row } from '../support/index.mjs';

export const needsX86 = { skip: process.arch === 'x64' ? false : 'this is not x86-64' };

/** Builds calls/programs/FILE with -pg. */
export function compileCounted(work, file, { flags = [], ...options } = {}) {
    const all = ['-O2', '-g', '-pg', '-pthread', ...flags];
    return work.compile(`calls/programs/${file}`, { flags: all, ...options });
}

/** A shared library whose `run(calls, callback)` calls a function named `leaf`. */
export function compileLibrary(work, leaf, { flags = [], ...options } = {}) {
    return compileCounted(work, 'library.c', {
        flags: ['-shared', '-fPIC', `-DLEAF=${leaf}`, ...flags],
        output: `${leaf}.so`,
        ...options,
    });
}

/** `expected` maps functions to their calls. */
export function assertCalls(report, expected) {
    const actual = Object.keys(expected).map((name) => [name, row(report, name).calls]);
    assert.deepEqual(Object.fromEntries(actual), expected);
}

/** `expected` lists `[caller, callee, calls]`. */
export function assertEdges(graph, expected) {
    const actual = expected.map(([from, to]) => [from, to, edge(graph, from, to).calls]);
    assert.deepEqual(actual, expected);
}

/** What inlined.c does in its source, and so what -finstrument-functions must report. */
export const inlinedTruth = {
    calls: { main: 1, holder: 11, outer: 12, inner: 35, sometimes: 22, leaf: 57, fibonacci: 177 },
    edges: [
        ['main', 'holder', 11],
        ['main', 'outer', 1],
        ['holder', 'outer', 11],
        ['outer', 'inner', 24],
        ['holder', 'inner', 11],
        ['holder', 'sometimes', 22],
        ['inner', 'leaf', 35],
        ['sometimes', 'leaf', 22],
        ['main', 'fibonacci', 1],
        ['fibonacci', 'fibonacci', 176],
    ],
};
