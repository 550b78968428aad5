// The recorder is killed at seeded moments, while the program counts calls and writes zones.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import { Bench, RIGHT_SUM, seeded } from './support.mjs';

const work = new Bench();
const between = seeded(1);

for (const flags of [
    '--sampler auto',
    '--sampler signal',
    '--wall',
    '--zone-wait --zone-buffer 64K',
]) {
    test(`a program outlives a recorder with ${flags}, and the capture opens`, async () => {
        for (const delay of [0, between(1, 100), between(100, 500)]) {
            work.writeEarlier('out');
            const args = ['record', ...flags.split(' '), '-o', 'out', work.app, 'wait'];
            const { child, printed, ended } = work.startDwell(args, {
                status: 'SIGKILL',
                env: { TMPDIR: work.folder },
            });
            await printed(/ready/);
            // The capture takes its name just after the program starts.
            while (
                !(fs.statSync(work.path('out'), { throwIfNoEntry: false })?.size > 'earlier'.length)
            )
                await sleep(1);
            await sleep(delay);
            child.kill('SIGKILL');
            child.stdin.end();
            assert.match((await ended).stdout, RIGHT_SUM);
            work.assertUntouched('out.old');
            assert.match(work.dwell(['info', 'out']).stdout, /summing wait/);
        }
    });
}

test('killed at any step of its start, the recorder loses no capture and strands no program', () => {
    const args = ['record', '-o', 'out', work.app];
    const { early, all } = work.rehearse(args);
    for (let i = 0; i < 8; i++) {
        const FAULT_AT = between(1, Math.min(early + 200, all >> 1));
        work.writeEarlier('out');
        const { signal, stdout } = work.inject(args, { FAULT_AT, FAULT_SIGNAL: 9 });
        assert.equal(signal, 'SIGKILL');
        const isReplaced = work.read('out', 'latin1') !== 'earlier';
        if (isReplaced) assert.equal(work.read('out.old', 'latin1'), 'earlier');
        if (isReplaced || stdout) assert.match(stdout, RIGHT_SUM);
    }
});
