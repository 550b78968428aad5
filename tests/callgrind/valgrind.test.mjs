// Fresh runs of Valgrind, against its own scripts.
// needs: valgrind=valgrind
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';

import { Workspace, row } from '../support/index.mjs';

const work = new Workspace();
const flags = ['-O1', '-g', '-pthread'];
const app = work.compile('callgrind/programs/tangle.c', { flags });

function simulate(tool, file, ...options) {
    work.run(['valgrind', `--tool=${tool}`, `--${tool}-out-file=${file}`, ...options, app]);
    return file;
}

const add = (costs, name, cost) => costs.set(name, (costs.get(name) ?? 0) + cost);
const isNamed = (name) => !/0x[0-9a-f]+$|^\?\?\?$/.test(name);

/** The first column of a script's table: `{total, rows: [{file, name, cost}]}`. */
function annotate(...command) {
    const { stdout } = work.run([command[0], '--auto=no', '--show-percs=no', ...command.slice(1)]);
    const number = (text) => Number(text.replaceAll(',', ''));
    const lines = [...stdout.matchAll(/^ *([\d,]+) +([^ :]+):(.*?)(?: \[.*\])?$/gm)];
    return {
        total: number(stdout.match(/([\d,]+) +PROGRAM TOTALS/)[1]),
        rows: lines.map(([, cost, file, name]) => ({ file, name, cost: number(cost) })),
    };
}

function assertSelfCosts(report, peer) {
    const [ours, theirs] = [new Map(), new Map()];
    for (const { name, self } of report.rows) if (self && isNamed(name)) add(ours, name, self);
    for (const { name, cost } of peer.rows) {
        const folded = name.replace(/'.*/, '');
        if (cost && isNamed(folded)) add(theirs, folded, cost);
    }
    assert.ok(theirs.size > 10);
    assert.deepEqual(ours, theirs);
    assert.equal(report.total, peer.total);
}

const detailed = ['--dump-instr=yes', '--collect-jumps=yes', '--cache-sim=yes'];
const plain = simulate('callgrind', 'plain.out', ...detailed);
const OWN = ['main', 'beside', 'fib', 'even', 'odd'];
const costsOfOwn = (report) =>
    OWN.map((name) => row(report, name)).map(({ self, calls }) => ({ self, calls }));

test("self costs are callgrind_annotate's", () => {
    for (const event of ['Ir', 'D1mr']) {
        const options = ['--threshold=100', `--show=${event}`, `--sort=${event}`];
        const peer = annotate('callgrind_annotate', ...options, plain);
        // Its total is the file's `summary:`, which is a little more than the sum of its rows.
        peer.total = peer.rows.reduce((sum, { cost }) => sum + cost, 0);
        assertSelfCosts(work.report(plain, '--metric', event), peer);
    }
});

// The script's row for fib holds its outermost calls; that for fib'2 counts the same work again.
test("inclusive costs are callgrind_annotate's, in cycles too, and survive a capture", () => {
    const options = ['--threshold=100', '--show=Ir', '--inclusive=yes'];
    const peer = annotate('callgrind_annotate', ...options, plain);
    work.dwell(['merge', plain, '-o', 'plain.dwell']);
    for (const report of [work.report(plain), work.report('plain.dwell')]) {
        for (const name of [...OWN, '_dl_start', '_dl_relocate_object', 'exit']) {
            const costs = peer.rows.filter((each) => each.name === name).map(({ cost }) => cost);
            const { total, estimated } = row(report, name);
            assert.deepEqual([name, total, estimated], [name, Math.max(...costs), false]);
        }
        assert.ok(row(report, 'even').cycle);
    }
});

test("self costs are cg_annotate's", () => {
    const file = simulate('cachegrind', 'cache.out', '--cache-sim=yes');
    const peer = annotate('cg_annotate', '--threshold=0', '--show=Ir', '--sort=Ir', file);
    const report = work.report(file);
    assertSelfCosts(report, peer);
    assert.match(row(report, 'odd').file, /tangle\.c$/);
});

test('callers, threads and parts that were kept apart add up again', () => {
    const expected = costsOfOwn(work.report(plain));
    const apart = ['--separate-threads=yes', '--separate-callers=3', '--dump-after=even'];
    simulate('callgrind', 'parts.out', '--separate-threads=yes', '--dump-before=main');
    const files = fs.readdirSync(work.folder).filter((name) => name.startsWith('parts.out'));
    const parts = files.filter((name) => work.read(name).length);
    assert.ok(parts.length > 2);
    assert.deepEqual(costsOfOwn(work.report(parts)), expected);
    assert.equal(work.report(parts, '--by', 'thread').rows.length, 2);

    const joined = simulate('callgrind', 'joined.out', ...apart, '--combine-dumps=yes');
    assert.deepEqual(costsOfOwn(work.report(joined)), expected);
});

test('rows by line or file add up to the same', () => {
    for (const key of ['line', 'file'])
        assert.equal(work.report(plain, '--by', key).total, work.report(plain).total);
});
