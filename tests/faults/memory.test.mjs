// One allocation fails, in dwell or in a library that it uses. FAULT_TRIES asks for a longer search.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Bench, PRINTERS, RIGHT_SUM, WRITERS, seeded } from './support.mjs';

const TRIES = Number(process.env.FAULT_TRIES ?? 6);
const work = new Bench();

/** Half of the moments come after the output was opened. */
function moments({ early, all }, seed) {
    const between = seeded(seed);
    return Array.from({ length: TRIES }, (_, i) => between(i % 2 ? early + 1 : 1, all));
}

const isRefusal = ({ status, stderr }) => status === 1 && /^dwell: .*memory/im.test(stderr);
const describe = ({ signal, status, stderr }) =>
    `ended with ${signal ?? status}, ${JSON.stringify(stderr)}`;

for (const [seed, [args, output]] of [...WRITERS, ...PRINTERS.map((words) => [words])].entries()) {
    test(`${args.join(' ')} gives its whole result, or says that memory ran out`, () => {
        const sound = work.rehearse(args);
        const whole = output && work.read(output);
        const wrong = [];
        for (const FAULT_AT of moments(sound, seed)) {
            if (output) work.writeEarlier(output);
            const result = work.inject(args, { FAULT_AT });
            const isWhole = output
                ? work.read(output).equals(whole)
                : result.stdout === sound.stdout;
            const isKept = !output || work.read(output, 'latin1') === 'earlier';
            if (result.status === 0 ? !isWhole : !isRefusal(result) || !(isKept || isWhole)) {
                wrong.push(`allocation ${FAULT_AT}: ${describe(result)}`);
            }
            work.assertNoTemporary(`allocation ${FAULT_AT}`);
        }
        assert.ok(!wrong.length, wrong.join('\n'));
    });
}

for (const sampler of ['auto', 'signal']) {
    test(`a program outlives a recorder that runs out of memory, with --sampler ${sampler}`, () => {
        const args = ['record', '--sampler', sampler, '-o', 'out', work.app];
        for (const FAULT_AT of moments(work.rehearse(args), 1)) {
            const what = `allocation ${FAULT_AT}`;
            work.writeEarlier('out');
            const result = work.inject(args, { FAULT_AT });
            assert.ok(result.status === 0 || isRefusal(result), `${what}: ${describe(result)}`);
            work.assertNoTemporary(what);
            const isReplaced = work.read('out', 'latin1') !== 'earlier';
            if (isReplaced) work.assertUntouched('out.old', what);
            if (isReplaced || result.stdout) assert.match(result.stdout, RIGHT_SUM, what);
        }
    });
}
