// Each reader and command at a usual size and at ten times that. gprof.bench.mjs has gmon.out.
// needs: perf=linux-perf
import { dwell, perfRecord, synthesiser } from './support/bench.mjs';

const STACKS = 10_000;
// Sorting, and tables that outgrow the caches, may take half as much again.
const MOST_TIME = 15;
const MOST_MEMORY = 11;

const lines = (count, line) => Array.from({ length: count }, (_, at) => line(at)).join('');

function gperftools(stacks) {
    const words = Array.from({ length: stacks }, (_, at) => [
        1,
        4,
        4096 + at,
        at % 1000,
        at % 30,
        1,
    ]).flat();
    return Buffer.from(new Uint32Array([0, 3, 0, 1000, 0, ...words, 0, 1, 0]).buffer);
}

/** Writes `NAME.scale` for every format. */
function makeInputs(bench, synthesise, scale) {
    const stacks = scale * STACKS;
    const file = (name) => `${name}.${scale}`;
    synthesise(file('capture'), { samples: 10 * stacks, stacks });
    synthesise(file('zones'), { zones: 5 * stacks });
    for (const format of ['callgrind', 'pprof', 'folded', 'speedscope'])
        bench.dwell(['export', file('capture'), '--to', format, '-o', file(format)]);
    bench.dwell(['export', file('zones'), '--to', 'chrome', '-o', file('chrome')]);
    bench.write(file('gperftools'), gperftools(stacks));
    bench.write(file('vtune'), `Function,CPU Time\n${lines(stacks, (at) => `f${at},0.01\n`)}`);
    bench.write(
        file('perf-script'),
        lines(
            stacks,
            (at) => `app 1 ${at}.5: 1 cycles:\n\t1 f${at} (/app)\n\t2 g${at % 99} (/app)\n\n`,
        ),
    );
    const program = bench.compile('support/programs/split.c');
    bench.run(
        perfRecord(
            '-F',
            String(1000 * scale),
            '--call-graph=dwarf',
            '-o',
            file('perf-data'),
            '--',
            program,
        ),
    );
}

export default function* (bench) {
    const synthesise = synthesiser(bench);
    for (const scale of [1, 10]) makeInputs(bench, synthesise, scale);
    const readers = [
        'capture',
        'callgrind',
        'pprof',
        'gperftools',
        'folded',
        'speedscope',
        'vtune',
        'perf-script',
        'perf-data',
    ];
    const exported = ['callgrind', 'pprof', 'folded', 'speedscope', 'dot', 'svg'];
    const jobs = [
        ...readers.map((name) => `report ${name}.N`),
        ...['zones', 'chrome'].map((name) => `report ${name}.N --by zone`),
        ...['graph', 'tree', 'diff capture.N', 'merge -o out', 'view -o out'].map(
            (words) => `${words} capture.N`,
        ),
        ...exported.map((format) => `export --to ${format} -o out capture.N`),
    ];
    for (const job of jobs) {
        const at = (scale) => () =>
            bench.measure(dwell(...job.replaceAll('.N', `.${scale}`).split(' ')));
        const { usual, large } = bench.compare(3, { usual: at(1), large: at(10) });
        const work = job.replace(/ -o out| (capture.N ?)+$|\.N/g, '');
        for (const [key, unit, what, ratioAtMost] of [
            ['cpuNs', 'ns', 'time', MOST_TIME],
            ['peakBytes', 'B', 'memory', MOST_MEMORY],
        ])
            yield {
                work: `${job === 'report capture.N' ? 'report capture' : work}: ${what}`,
                unit,
                dwell: large[key],
                peer: { name: 'a tenth', value: usual[key] },
                ratioAtMost,
            };
    }
}
