// The command line of dwell record: what passes through, its files and its errors.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';

import { Workspace, built } from '../support/index.mjs';

const listing = (work) => fs.readdirSync(work.folder).sort();

function assertOneLine({ stdout, stderr }, pattern) {
    assert.equal(stdout, '');
    assert.match(stderr, /^dwell: [^\n]*\n$/);
    assert.match(stderr, pattern);
}

test('streams, arguments and the exit status pass through', () => {
    const script = 'cat; printf "[%s]" "$@"; echo complaint >&2; exit 42';
    const { stdout, stderr } = new Workspace().dwell(
        ['record', 'sh', '-c', script, 'sh', '-o', 'two words', '--help'],
        { input: 'input\n', status: 42 },
    );
    assert.equal(stdout, 'input\n[-o][two words][--help]');
    assert.equal(stderr, 'complaint\n');
});

for (const [what, probe] of [
    ['descriptors', 'ls /proc/self/fd'],
    ['signal settings', 'grep -E "^Sig(Blk|Ign)" /proc/self/status'],
    ['limits', 'cat /proc/self/limits'],
]) {
    test(`the program starts with the ${what} that it would have without dwell`, () => {
        const work = new Workspace();
        const shell = (prefix) => work.run(['bash', '-c', `trap '' USR1; ${prefix} ${probe} <&-`]);
        // ASan would otherwise lower the recorder's own limit on core files.
        const recorder = `ASAN_OPTIONS+=:disable_coredump=0 ${built('bin/dwell')} record`;
        assert.equal(shell(recorder).stdout, shell('').stdout);
    });
}

test('the previous capture is kept as dwell.out.old, and nothing else is left', () => {
    const work = new Workspace();
    const env = { TMPDIR: work.folder };
    work.record(['true'], { env });
    const first = work.read('dwell.out');
    work.record(['echo'], { env });
    assert.deepEqual(work.read('dwell.out.old'), first);
    assert.notDeepEqual(work.read('dwell.out'), first);
    assert.deepEqual(listing(work), ['dwell.out', 'dwell.out.old']);
});

test('a capture can be written to a pipe', () => {
    const work = new Workspace();
    work.run(['sh', '-c', '"$0" record -o /dev/stdout true | cat >piped', built('bin/dwell')]);
    assert.equal(work.report('piped').metric, 'cpu');
});

for (const [what, command, status, pattern] of [
    ['a missing command', 'no-such-program', 127, /no-such-program: command not found/],
    ['a missing path', './absent', 127, /absent: command not found/],
    ['a command that is only in this folder', 'tool', 127, /write \.\/tool/],
    ['a file that is not executable', './text', 126, /chmod \+x/],
    ['a folder', '/usr', 126, /\/usr: cannot run it/],
    ['a script with no interpreter', './tool', 126, /interpreter/],
]) {
    test(`${what} gives ${status}, and leaves the previous capture alone`, () => {
        const work = new Workspace();
        work.write('text', 'words\n');
        fs.chmodSync(work.write('tool', '#!/no/such/shell\n'), 0o755);
        work.record(['true']);
        const previous = work.read('dwell.out');
        assertOneLine(work.record([command], { status }), pattern);
        assert.deepEqual(work.read('dwell.out'), previous);
        assert.deepEqual(listing(work), ['dwell.out', 'text', 'tool']);
    });
}

for (const output of ['absent/out', 'closed/out', 'closed', 'read-only', '/dev/full']) {
    test(`the unwritable output ${output} fails before the program starts`, () => {
        const work = new Workspace();
        fs.mkdirSync(work.path('closed'), 0o555);
        fs.chmodSync(work.write('read-only', ''), 0o444);
        const result = work.record(['touch', 'ran'], { flags: ['-o', output], status: 1 });
        assertOneLine(result, new RegExp(`${output}: cannot write it: .* -o`));
        assert.ok(!work.exists('ran'));
    });
}

test('an output that fills up lets the program finish, and then fails', () => {
    const work = new Workspace();
    const app = work.compile('support/programs/split.c');
    const script = `ulimit -f 1; exec "$0" record sh -c '${app} && touch finished'`;
    const result = work.run(['sh', '-c', script, built('bin/dwell')], { status: 1 });
    assertOneLine(result, /dwell\.out: cannot write all of it/);
    assert.ok(work.exists('finished'));
    assert.equal(work.report().metric, 'cpu');
});

for (const [words, pattern] of [
    [[], /needs a program/],
    [['-F', '0', 'true'], /rate/],
    [['-F', '20001', 'true'], /20 kHz/],
    [['-F', 'fast', 'true'], /'fast'/],
    [['--stack-size', '0', 'true'], /64K/],
    [['--stack-size', '1M', 'true'], /64K/],
    [['--stack-sise', '8K', 'true'], /--stack-size/],
    [['-o', '-', 'true'], /name of a file/],
]) {
    test(`dwell record ${words.join(' ')} is a wrong call`, () => {
        const work = new Workspace();
        assertOneLine(work.dwell(['record', ...words], { status: 2 }), pattern);
        assert.deepEqual(listing(work), []);
    });
}

test('without its runtime, dwell still samples, and says what is missing', () => {
    const work = new Workspace();
    const { stderr } = work.run([work.copy(built('bin/dwell')), 'record', 'true']);
    assert.match(stderr, /runtime was not found.*libdwell\.so/);
    assert.ok(work.exists('dwell.out'));
});
