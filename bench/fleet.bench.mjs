// Adding up the profiles of a large job: time follows their number, and memory what is distinct.
import assert from 'node:assert/strict';
import fs from 'node:fs';

import { dwell, synthesiser } from './support/bench.mjs';

const MANY = 1000;
const FEWER = 250;
const STACKS = 500;
const SAMPLES = 10_000;

function copies(bench, file) {
    return Array.from({ length: MANY }, (_, rank) => {
        fs.linkSync(bench.path(file), bench.path(`${rank}.${file}`));
        return `${rank}.${file}`;
    });
}

export default function* (bench) {
    const synthesise = synthesiser(bench);
    synthesise('short.dwell', { samples: SAMPLES, stacks: STACKS });
    synthesise('long.dwell', { samples: 10 * SAMPLES, stacks: STACKS });
    const short = copies(bench, 'short.dwell');
    const long = copies(bench, 'long.dwell');
    assert.equal(bench.report(short, '--by', 'process').rows.length, MANY);

    const byProcess = ['report', '--by', 'process'];
    for (const command of [['report'], byProcess, ['merge', '-o', 'all.dwell']]) {
        const { many, fewer } = bench.compare(3, {
            many: () => bench.measure(dwell(...command, ...short)),
            fewer: () => bench.measure(dwell(...command, ...short.slice(0, FEWER))),
        });
        yield {
            work: `1,000 profiles, ${command === byProcess ? 'by process' : command[0]}: time for each`,
            unit: 'ns',
            dwell: many.wallNs / MANY,
            peer: { name: `dwell, ${FEWER}`, value: fewer.wallNs / FEWER },
            ratioAtMost: 1.25,
        };
    }
    const on = (DWELL_THREADS) => () =>
        bench.measure(dwell('report', ...short), { env: { DWELL_THREADS } });
    const { one, two } = bench.compare(3, { one: on('1'), two: on('2') });
    yield {
        work: '1,000 profiles, report: time on two threads',
        unit: 'ns',
        dwell: two.wallNs,
        peer: { name: 'dwell, one thread', value: one.wallNs },
    };
    const peakBytes = (files) => bench.measure(dwell(...byProcess, ...files)).peakBytes;
    yield {
        work: '1,000 profiles, by process: memory with 10 times the samples',
        unit: 'B',
        dwell: peakBytes(long),
        peer: { name: 'dwell', value: peakBytes(short) },
        ratioAtMost: 1.1,
    };
}
