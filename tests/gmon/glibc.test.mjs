// Real runs under glibc's own -pg runtime, compared with GNU gprof.
// needs: gprof=binutils clang=clang
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Workspace, assertNear, assertNote, edge, findRow, row } from '../support/index.mjs';
import { sumOf } from './files.mjs';

const SECOND = 1e9;

function profile(program, flags, compiler) {
    const work = new Workspace();
    const source = `gmon/programs/${program}.c`;
    const app = work.compile(source, { compiler, flags: ['-g', '-pg', ...flags] });
    work.run([app]);
    return { work, app, inputs: ['gmon.out', '--exe', app] };
}

/** The primary lines of gprof's call graph, and the counts on the lines of their callees. */
function askGprof(work, app) {
    const functions = new Map();
    const edges = [];
    for (const entry of work.run(['gprof', '-b', '-q', app]).stdout.split(/^-+$/m)) {
        const primary = entry.match(/^\[\d+\] +\S+ +(\S+) +(\S+) +(?:[\d+]+ +)?(\w+) .*\n([^]*)/m);
        if (!primary) continue;
        const [, self, children, name, callees] = primary;
        functions.set(name, { self: self * SECOND, children: children * SECOND });
        const line = /^ +(?:(\d+\.\d+) +(\d+\.\d+) +)?(\d+)(?:\/\d+)? +([a-z]\w*) /gm;
        for (const [, own = 0, beneath = 0, calls, callee] of callees.matchAll(line)) {
            const total = own * SECOND + beneath * SECOND;
            edges.push({ caller: name, callee, calls: Number(calls), total });
        }
    }
    return { functions, edges };
}

for (const [compiler, ...flags] of [
    ['gcc', '-O2', '-fPIE', '-pie'],
    ['gcc', '-O0', '-fno-pie', '-no-pie'],
    ['gcc', '-O2', '-fno-pie', '-static', '-mfentry'],
    ['clang', '-O1'],
]) {
    test(`calls and times agree with gprof's: ${compiler} ${flags.join(' ')}`, () => {
        const { work, app, inputs } = profile('cycles', flags, compiler);
        const [report, graph] = [work.report(inputs), work.graph(inputs)];
        const gprof = askGprof(work, app);

        // gprof prints hundredths, and its shares of a bin can add up to a little over one.
        const within = 0.011 * SECOND + report.total / 100;
        assert.ok(report.total > 3 * within);
        // Only in a static program is the call of main inside the executable.
        assert.equal(gprof.edges.length, flags.includes('-static') ? 11 : 10);
        assert.equal(graph.edges.filter((each) => each.calls).length, gprof.edges.length);
        for (const { caller, callee, calls, total } of gprof.edges) {
            const found = edge(graph, caller, callee);
            assert.equal(found.calls, calls, `${caller} -> ${callee}`);
            assertNear(found.total ?? 0, total, within, `${caller} -> ${callee}`);
        }
        assert.equal(row(report, 'leaf').calls, 13);

        for (const name of ['main', 'play', 'descend', 'leaf', 'ping', 'pong']) {
            const { self, children } = gprof.functions.get(name);
            assertNear(row(report, name).self, self, within, `${name}'s self time`);
            // Unlike gprof, dwell gives a cycle's member at least what its outside callers paid.
            const entries = gprof.edges.filter((each) => each.callee === name);
            const paid = ['ping', 'pong'].includes(name)
                ? Math.max(...entries.map((each) => each.total))
                : 0;
            assertNear(
                row(report, name).total,
                Math.max(self + children, paid),
                within,
                `${name}'s total`,
            );
        }
        assert.equal(row(report, 'play').estimated, true);
        assert.equal(sumOf(report, 'self'), report.total);
        assert.ok(report.rows.every((each) => each.total <= report.total));
        assert.doesNotMatch(JSON.stringify(report.notes), /does not seem/);
    });
}

for (const flags of [['-mfentry'], ['-mfentry', '-fno-pie', '-no-pie'], []]) {
    test(`a rounded return address finds its own function: -Os ${flags.join(' ')}`, () => {
        const { work, inputs } = profile('neighbours', ['-Os', ...flags]);
        const graph = work.graph(inputs);
        for (let n = 2; n <= 17; n++) {
            assert.equal(edge(graph, `caller_${n}`, 'target').calls, n);
            assert.equal(edge(graph, 'main', `caller_${n}`).calls, n);
        }
    });
}

test('one hot instruction at the far end of the code gets all its samples', () => {
    // The length of the code decides glibc's scale; these four give each remainder that it can.
    for (const padding of [0, 4, 8, 12]) {
        const { work, inputs } = profile('hot_spot', ['-O1', `-DPADDING="${padding}"`]);
        const report = work.report(inputs);
        assert.equal(report.rows[0].name, 'hot_spot');
        assert.ok(report.rows[0].self > 0.6 * report.total);
    }
});

test('what `gprof -s` summed has the same callers', () => {
    const { work, app } = profile('neighbours', ['-O0']);
    work.run(['gprof', '-s', app, 'gmon.out', 'gmon.out']);
    const graph = work.graph('gmon.sum', '--exe', app);
    for (let n = 2; n <= 17; n++) assert.equal(edge(graph, `caller_${n}`, 'target').calls, 2 * n);
    assert.doesNotMatch(JSON.stringify(graph.notes), /does not seem/);
});

test('another build gets a note, and is passed over if the right one is given too', () => {
    const { work, app } = profile('neighbours', ['-Os']);
    const other = work.compile('gmon/programs/cycles.c', { flags: ['-pg'] });
    assertNote(work.report('gmon.out', '--exe', other), /does not seem to be the program.*--exe/);
    assert.equal(row(work.report('gmon.out', '--exe', other, '--exe', app), 'target').calls, 152);
});

test('a program with threads is told that its counts fall short', () => {
    const threaded = profile('threaded', ['-pthread']);
    assertNote(threaded.work.report(threaded.inputs), /can start threads.*dwell record/);
    const single = profile('neighbours', ['-pthread']);
    assert.doesNotMatch(JSON.stringify(single.work.report(single.inputs).notes), /threads/);
});

test('calls into a library built with -pg are kept by address, with a note', () => {
    const work = new Workspace();
    const library = work.compile(work.write('library.c', 'void far(void) {}'), {
        flags: ['-pg', '-fPIC', '-shared'],
    });
    const source = work.write('app.c', 'void far(void); int main(void) { far(); }');
    const app = work.compile(source, { flags: ['-pg', library] });
    work.run([app]);
    const graph = work.graph('gmon.out', '--exe', app);
    assert.equal(edge(graph, 'main', /^0x/).calls, 1);
    assertNote(graph, /calls into shared libraries/);
});

test('a stripped program keeps its counts, under offsets', () => {
    const { work, inputs } = profile('neighbours', ['-Os', '-s']);
    const report = work.report(inputs);
    assert.equal(findRow(report, 'target'), undefined);
    assert.match(report.rows.find((each) => each.calls === 152).name, /^neighbours\+0x/);
    assertNote(report, /strip/);
});
