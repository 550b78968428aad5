// needs: clang=clang
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';

import { built } from '../support/index.mjs';
import { build, byKey, examine, work } from './patient.mjs';

const PG = ['-O2', '-g', '-pg'];

test('the machine is really tried', () => {
    const { perf, signal, wall, runtime } = examine();
    for (const check of [perf, signal, wall, runtime]) assert.equal(check.verdict, 'good');

    const deny = work.compile('doctor/programs/deny_perf.c');
    const { stdout } = work.run([deny, built('bin/dwell'), 'doctor', '--format', 'json']);
    const denied = byKey(JSON.parse(stdout));
    assert.match(denied.perf.finding, /seccomp/);
    assert.match(denied.perf.cure, /PERFMON/);
    assert.equal(denied.signal.verdict, 'good');
});

test('a missing runtime or Valgrind gets its cure', () => {
    const alone = work.copy(built('bin/dwell'), 'dwell');
    const { stdout } = work.run([alone, 'doctor'], { env: { PATH: work.folder, LC_ALL: 'C' } });
    assert.match(stdout, /! Runtime +not found.*\n +> install it/);
    assert.match(stdout, /- Valgrind +not found.*\n +> sudo apt install valgrind/);
});

for (const [what, recipe, expected] of [
    ['a plain build', {}, { pg: /none of it/, lines: /the binary/, optimisation: /^on/ }],
    ['-pg everywhere', { both: PG, link: ['-pg'] }, { pg: /all of it/, pg_link: /writes one$/ }],
    ['-pg for the compiler', { both: PG }, { pg: /all of it/, pg_link: /not written/ }],
    ['-pg for the linker', { link: ['-pg'] }, { pg: /none of it/, pg_link: /no calls/ }],
    ['-pg for one file', { main: ['-pg'] }, { pg: /some of it; not in part\.c$/ }],
    ['that with Clang', { main: ['-pg'], compiler: 'clang' }, { pg: /not in part\.c$/ }],
    ['that without -g', { both: [], main: ['-pg'] }, { pg: /not in part\(\)$/, lines: /^none/ }],
    ['-mfentry', { both: ['-pg', '-mfentry'] }, { pg: /all of it/, optimisation: /unknown/ }],
    ['static', { main: ['-pg'], link: ['-static'] }, { pg: /not in part\.c$/, linking: /static/ }],
    ['stripped', { both: PG, link: ['-s'] }, { pg: /unknown part/, symbols: /stripped/ }],
    ['-O0', { part: ['-O0'] }, { optimisation: /off in 1 of 2/, frame_pointers: /in 1 of 2/ }],
    [
        '-finstrument-functions',
        { part: ['-finstrument-functions'] },
        { instrument_functions: /not in main\.c$/ },
    ],
    [
        'no unwind tables',
        { both: [], part: ['-fno-asynchronous-unwind-tables'] },
        { unwind_tables: /missing for 1 of 2/ },
    ],
]) {
    test(`the binary: ${what}`, () => {
        const checks = examine(build(recipe));
        for (const [key, pattern] of Object.entries(expected)) {
            assert.match(checks[key].finding, pattern);
            if (checks[key].verdict === 'poor') assert.ok(checks[key].cure);
        }
    });
}

test('a separate debug file and the setuid bit are seen', () => {
    const app = build({});
    work.run(['objcopy', '--only-keep-debug', app, 'app.debug'], { privileged: true });
    work.run(['strip', app], { privileged: true });
    fs.chmodSync(app, 0o4644);
    const { lines, symbols, setuid } = examine(app);
    assert.match(lines.finding, /app\.debug$/);
    assert.deepEqual([symbols.verdict, setuid.verdict], ['good', 'poor']);
});

test('libraries are found as the loader would find them', () => {
    const library = work.compile(work.path('part.c'), {
        flags: [...PG, '-shared', '-fPIC'],
        output: 'libpart.so',
    });
    const app = work.compile(work.path('main.c'), {
        flags: ['-L.', '-lpart', '-Wl,-rpath,$ORIGIN'],
    });
    const finding = () =>
        work.json(['doctor', app]).checks.find((each) => each.title === 'libpart.so').finding;
    assert.equal(finding(), 'symbols and lines; -pg in all of it');
    fs.rmSync(library);
    assert.equal(finding(), 'not found');
});

test('what is no linked binary gets one clear line', () => {
    const cut = work.write('cut', fs.readFileSync(build({})).subarray(0, 100));
    for (const file of ['main.c', 'main.o', 'absent', cut]) {
        assert.match(work.dwell(['doctor', file], { status: 1 }).stderr, /^dwell: .*\n$/);
    }
});

test('a program linked with -ldwell is not said to write a gmon.out', () => {
    const flags = [...PG, `-L${built('lib')}`, '-ldwell'];
    const app = work.compile('support/programs/split.c', { flags, output: 'with_runtime' });
    assert.match(byKey(work.json(['doctor', app])).pg_link.finding, /not written/);
    const { stderr } = work.dwell(['report', 'gmon.out', '--exe', app], { status: 1 });
    assert.match(stderr, /-ldwell, so it writes no gmon\.out/);
});
