// What it costs to record a program that does nothing.
// needs: perf=linux-perf
import { dwell } from './support/bench.mjs';

export default function* (bench) {
    const { ours, perf } = bench.compare(9, {
        ours: () => bench.measure(dwell('record', '--', 'true')),
        perf: () => bench.measure(['perf', 'record', '--', 'true']),
    });
    for (const [clock, key] of Object.entries({ elapsed: 'wallNs', CPU: 'cpuNs' })) {
        yield {
            work: `record -- true: ${clock} time`,
            unit: 'ns',
            dwell: ours[key],
            peer: { name: 'perf record', value: perf[key] },
            ratioAtMost: 1 / 5,
        };
    }
}
