// The time that sampling takes from the program, against perf at the same rate and copy size.
// needs: perf=linux-perf
import { dwell, inProject, perfRecord } from './support/bench.mjs';

export default function* (bench) {
    const program = bench.compile(inProject('bench/programs/interruptions.c'));
    const watch = (...recorder) => JSON.parse(bench.run([...recorder, program]).stdout);

    for (const { name, hertz, bytes } of [
        { name: '1 kHz, 64 KB', hertz: '1000', bytes: '65528' },
        { name: '10 kHz, 16 KB', hertz: '10000', bytes: '16384' },
    ]) {
        const { alone, perf, ours } = bench.compare(9, {
            alone: () => watch(),
            perf: () => watch(...perfRecord('-F', hertz, `--call-graph=dwarf,${bytes}`, '--')),
            ours: () => watch(...dwell('record', '-F', hertz, '--stack-size', bytes, '--')),
        });
        yield {
            work: `time taken by sampling at ${name}`,
            unit: '%',
            dwell: ours.percentLost - alone.percentLost,
            peer: { name: 'perf record', value: perf.percentLost - alone.percentLost },
            ratioAtMost: 1,
        };
    }
}
