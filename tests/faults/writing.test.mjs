// Output that cannot be finished: a full disk, a closed pipe, a signal.
// needs: prlimit=util-linux
import assert from 'node:assert/strict';
import { constants } from 'node:os';
import { test } from 'node:test';

import { Bench, EXPORTS, PRINTERS, RIGHT_SUM, WRITERS } from './support.mjs';

const work = new Bench();

test('every format of export is on the list', () => {
    assert.ok(
        work.dwell(['export'], { status: 2 }).stderr.endsWith(`takes ${EXPORTS.join(', ')}\n`),
    );
});

for (const [args, output] of WRITERS) {
    test(`${args.join(' ')} keeps the earlier file when there is no room`, () => {
        work.writeEarlier(output);
        const { stderr } = work.inShell('exec prlimit --fsize=16 "$@"', args, { status: 1 });
        assert.match(stderr, new RegExp(`^dwell: ${output}: cannot write it: File too large`, 'm'));
        work.assertUntouched(output);
    });
}

for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    test(`${signal} in the middle of writing keeps the earlier file`, () => {
        for (const args of [
            ['view', '-o', 'out'],
            ['export', '--to', 'svg', '-o', 'out'],
        ]) {
            const { early, all } = work.rehearse(args);
            work.writeEarlier('out');
            const fault = { FAULT_AT: (early + all) >> 1, FAULT_SIGNAL: constants.signals[signal] };
            assert.equal(work.inject(args, fault).signal, signal);
            work.assertUntouched('out');
        }
    });
}

// Its only reader is gone before dwell starts.
const CLOSED_PIPE = 'rm -f pipe; mkfifo pipe; exec 3<>pipe >pipe 3<&-; exec "$@"';

for (const args of PRINTERS) {
    test(`${args.join(' ')} fails on a full disk, and ends quietly on a closed pipe`, () => {
        const full = work.inShell('exec "$@" >/dev/full', args, { status: 1 });
        assert.match(full.stderr, /^dwell: .*standard output.*No space left/m);
        const closed = work.inShell(CLOSED_PIPE, args, { status: 'SIGPIPE' });
        assert.doesNotMatch(closed.stderr, /Broken pipe/);
        const ignored = work.inShell(`trap '' PIPE; ${CLOSED_PIPE}`, args, { status: 1 });
        assert.match(ignored.stderr, /^dwell: .*standard output.*Broken pipe/m);
    });
}

test('a recording that runs out of room keeps the earlier capture, and the program runs on', () => {
    work.writeEarlier('out');
    const args = ['record', '-o', 'out', work.app];
    assert.equal(work.inShell('exec prlimit --fsize=16 "$@"', args, { status: 1 }).stdout, '');
    work.assertUntouched('out');

    const { stdout, stderr } = work.inShell('exec prlimit --fsize=1000 "$@"', args, { status: 1 });
    assert.match(stdout, RIGHT_SUM);
    assert.match(stderr, /out: cannot write all of it/);
    work.assertUntouched('out.old');
});

test('the program runs on when the reader of its capture goes away', () => {
    const script = `rm -f pipe; mkfifo pipe started gone; (cat started 3<pipe; : >gone) &
        exec "$@" sh -c ': >started; cat gone; ./summing'`;
    const { stdout, stderr } = work.inShell(script, ['record', '-o', 'pipe'], { status: 1 });
    assert.match(stdout, RIGHT_SUM);
    assert.match(stderr, /pipe: cannot write all of it: Broken pipe/);
});
