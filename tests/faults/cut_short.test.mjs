// A profile, a binary or a source file loses its end while dwell is reading it.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';

import { Bench, RIGHT_SUM, seeded } from './support.mjs';

const TRIES = Number(process.env.FAULT_TRIES ?? 6);
const work = new Bench();
// Larger than dwell reads at once.
work.write(
    'folded',
    Array.from({ length: 30000 }, (_, i) => `main;${'f'.repeat(60)}${i % 5000} 1\n`).join(''),
);
work.dwell(['export', '--to', 'callgrind', '-o', 'callgrind']);

for (const [file, words] of [
    ['dwell.out', 'merge dwell.out dwell.out -o out'],
    ['folded', 'export folded --to pprof -o out'],
    ['callgrind', 'merge callgrind callgrind -o out'],
    ['gmon.out', 'merge gmon.out --exe summing -o out'],
    ['summing', 'merge gmon.out --exe summing -o out'],
    ['summing', 'view -o out'],
    ['summing', 'export --to gmon -o out'],
    ['summing', 'gprof -l summing gmon.out'],
    ['summing', 'annotate --asm --function add_up'],
    ['summing', 'doctor summing'],
    ['summing.c', 'view -o out'],
]) {
    test(`${words} survives the cutting of ${file}`, () => {
        const args = words.split(' ');
        const whole = work.read(file);
        fs.chmodSync(work.path(file), 0o777);
        const { all } = work.rehearse(args);
        const between = seeded(words.length);
        for (let i = 0; i < TRIES; i++) {
            const FAULT_AT = between(1, all);
            const what = `allocation ${FAULT_AT}`;
            work.writeEarlier('out');
            const result = work.inject(args, { FAULT_AT, FAULT_CUT: file });
            const isCut = work.read(file).length < whole.length;
            work.write(file, whole);
            assert.ok(isCut, what);
            if (result.status === 0) continue;
            assert.equal(result.signal ?? result.status, 1, `${what}: ${result.stderr}`);
            assert.match(result.stderr + result.stdout, /^dwell: |^problem/m, what);
            work.assertUntouched('out', what);
        }
    });
}

test('a program may cut its own binary short once it has run', () => {
    const script = 'cp summing copy; ./copy; truncate -s 100 copy';
    assert.match(work.record(['sh', '-c', script], { flags: ['-o', 'cut'] }).stdout, RIGHT_SUM);
    assert.ok(work.report('cut').rows.length);
});
