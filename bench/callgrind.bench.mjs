// A Callgrind file of about 100 MB, from Python's debug build, with addresses and callers apart.
// needs: valgrind=valgrind /usr/bin/python3*-dbg=python3-dbg
import assert from 'node:assert/strict';
import fs from 'node:fs';

import { dwell } from './support/bench.mjs';

const OPTIONS = ['--dump-instr=yes', '--separate-callers=11', '--callgrind-out-file=big.out'];
const PROGRAM = 'import argparse, asyncio, decimal, json, re';

export default function* (bench) {
    const python = fs.readdirSync('/usr/bin').find((file) => /^python3\.\d+-dbg$/.test(file));
    bench.run(['valgrind', '--tool=callgrind', ...OPTIONS, `/usr/bin/${python}`, '-c', PROGRAM]);
    const size = `${Math.round(fs.statSync(bench.path('big.out')).size / 2 ** 20)} MB`;

    const { ours } = bench.compare(5, { ours: () => bench.measure(dwell('report', 'big.out')) });
    const peer = bench.measure(['callgrind_annotate', '--auto=no', 'big.out']);
    const peerTotal = peer.stdout.match(/([\d,]+) .*PROGRAM TOTALS/)[1].replaceAll(',', '');
    assert.equal(bench.report('big.out').total, Number(peerTotal));

    for (const [what, unit, key, ratioAtMost] of [
        ['report', 'ns', 'wallNs', 1 / 80],
        ['peak memory', 'B', 'peakBytes', 1 / 4],
    ]) {
        yield {
            work: `Callgrind file of ${size}: ${what}`,
            unit,
            dwell: ours[key],
            peer: { name: 'callgrind_annotate', value: peer[key] },
            ratioAtMost,
        };
    }
}
