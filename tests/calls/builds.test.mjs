// Every way to build and link a -pg program gets counts, or a note that says why not.
// needs: clang=clang
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Workspace, assertNote, built, row } from '../support/index.mjs';
import { assertCalls, assertEdges, compileCounted, compileLibrary } from './support.mjs';

for (const compiler of ['gcc', 'clang']) {
    for (const hook of [[], ['-mfentry']]) {
        for (const position of [
            ['-fPIE', '-pie'],
            ['-fno-PIE', '-no-pie'],
        ]) {
            test(`${[compiler, '-pg', ...hook, position[1]].join(' ')}, with a library`, () => {
                const work = new Workspace();
                const library = compileLibrary(work, 'in_library', { compiler, flags: hook });
                const flags = [...hook, ...position, library];
                work.record([compileCounted(work, 'linked.c', { compiler, flags })]);

                assertCalls(work.report(), { main: 1, before_main: 1, at_exit: 1, leaf: 31 });
                assertEdges(work.graph(), [
                    ['before_main', 'leaf', 1],
                    ['main', 'recurse', 1],
                    ['recurse', 'recurse', 29],
                    ['recurse', 'leaf', 30],
                    ['main', 'run', 7],
                    ['run', 'in_library', 700],
                    ['run', 'called_back', 7],
                ]);
                assert.ok(!work.exists('gmon.out'), 'glibc wrote gmon.out');
            });
        }
    }
}

test('plugins that take turns at one address keep their own counts', () => {
    const work = new Workspace();
    const [a, b] = ['plugin_a', 'plugin_b'].map((leaf) => compileLibrary(work, leaf));
    const turns = [a, '1', b, '20', a, '300', b, '4000'];
    const { stdout } = work.record([compileCounted(work, 'plugins.c'), ...turns]);
    assert.ok(new Set(stdout.trim().split('\n')).size < 4, 'no address was used twice');

    const report = work.report();
    assertCalls(report, { plugin_a: 301, plugin_b: 4020, called_back: 4 });
    assert.equal(row(report, 'plugin_b').module, 'plugin_b.so');
});

test("a plugin's last destructor leaves no arc for the next plugin at its address", () => {
    const work = new Workspace();
    const flags = ['-DLATE_CALLS=5'];
    const [a, b] = ['plugin_a', 'plugin_b'].map((leaf) => compileLibrary(work, leaf, { flags }));
    const turns = [a, '0', b, '0', b, '0', b, '0'];
    const { stdout } = work.record([compileCounted(work, 'plugins.c'), ...turns]);
    assert.ok(new Set(stdout.trim().split('\n')).size < 4, 'no address was used twice');
    assertCalls(work.report(), { plugin_a: 5, plugin_b: 15 });
});

test('a plugin is counted in a program that has cleared its environment and descriptors', () => {
    const work = new Workspace();
    work.record([work.compile('calls/programs/cleared.c'), compileLibrary(work, 'in_plugin')]);
    assertCalls(work.report(), { run: 1, in_plugin: 50 });
});

test("the user's own LD_PRELOAD is kept", () => {
    const work = new Workspace();
    const flags = ['-shared', '-fPIC'];
    const preloaded = work.compile('calls/programs/preloaded.c', { flags });
    const command = [work.compile('calls/programs/cleared.c'), compileLibrary(work, 'in_plugin')];
    // dwell itself may be built with ASan, which objects to anything preloaded.
    const env = { LD_PRELOAD: preloaded, ASAN_OPTIONS: 'verify_asan_link_order=0' };
    assert.equal(work.record(command, { env }).stdout, '424242\n');
    assertCalls(work.report(), { in_plugin: 50 });
});

test('a program built with ASan is counted', () => {
    const work = new Workspace();
    work.record([compileCounted(work, 'threads.c', { flags: ['-fsanitize=address'] })]);
    assertCalls(work.report(), { leaf: 4_000_000 });
});

for (const [name, flags] of [
    ['static', ['-static']],
    ['stripped static', ['-static', '-s']],
]) {
    test(`a ${name} program gets samples, and a note that counts need -ldwell`, () => {
        const work = new Workspace();
        work.record([compileCounted(work, 'ending.c', { flags })]);
        const report = work.report();
        assert.ok(report.samples >= 20, `${report.samples} samples`);
        assert.ok(report.rows.every((each) => !each.calls));
        assertNote(report, /-ldwell/);
    });
}

test('a -pg program that the runtime did not reach gets a note', () => {
    const work = new Workspace();
    work.record(['env', '-u', 'LD_PRELOAD', compileCounted(work, 'ending.c')]);
    assertNote(work.report(), /ending .*-pg.*LD_PRELOAD/);
});

const linkings = {
    statically: () => ['-static', `-L${built('lib')}`, '-ldwell'],
    'with libdwell.a': () => [built('lib/libdwell.a')],
    'with libdwell.so': () => [`-L${built('lib')}`, `-Wl,-rpath,${built('lib')}`, '-ldwell'],
};
for (const [name, flags] of Object.entries(linkings)) {
    test(`a program linked ${name} is counted once, and runs without the recorder`, () => {
        const work = new Workspace();
        const app = compileCounted(work, 'threads.c', { flags: flags() });
        work.run([app]);
        work.record([app]);
        const report = work.report();
        assertCalls(report, { leaf: 4_000_000, main: 1 });
        assert.doesNotMatch(JSON.stringify(report.notes), /-ldwell|built with -pg/);
        assert.ok(!work.exists('gmon.out'), 'glibc wrote gmon.out');
    });
}
