// `dwell gprof` against GNU gprof: a made-up program of many functions, and Duktape by line.
// needs: gprof=binutils /usr/share/duktape/duktape.c=duktape-dev
import assert from 'node:assert/strict';

import { X86_64, arc, histogram, tagged } from '../tests/gmon/files.mjs';
import { dwell, inProject } from './support/bench.mjs';

const TEXT = 0x401000;
const FUNCTION_SIZE = 64;
const CALLS_EACH = 5;

/** Writes NAME and NAME.gmon. Without cycles, functions call only those that come after them. */
function inventProgram(bench, name, count, cyclic) {
    let seed = 1;
    const below = (limit) => (seed = (seed * 48271) % 0x7fffffff) % limit;
    const start = (n) => TEXT + FUNCTION_SIZE * n;
    const bins = new Array((count * FUNCTION_SIZE) / 4).fill(0);
    const code = [];
    const arcs = [];
    for (let n = 0; n < count; n++) {
        code.push(`.globl f${n}; .type f${n}, @function; f${n}: call mcount`);
        for (let site = 0; site < CALLS_EACH && (cyclic || n + 1 < count); site++) {
            const callee = cyclic ? below(count) : n + 1 + below(count - n - 1);
            code.push(`call f${callee}`);
            arcs.push(arc(X86_64, start(n) + 16 * (site >> 1), start(callee) + 5, 1 + below(999)));
        }
        code.push(`ret; .size f${n}, . - f${n}; .balign ${FUNCTION_SIZE}`);
        bins[(n * FUNCTION_SIZE) / 4 + 3] = below(50);
    }
    const source = bench.write(`${name}.s`, `${code.join('\n')}\nmcount: ret\n`);
    const flags = ['-nostdlib', '-static', `-Wl,-ef0,-Ttext=${TEXT.toString(16)}`];
    const samples = histogram(X86_64, { low: TEXT, bins });
    return [
        bench.compile(source, { flags, output: name }),
        bench.write(`${name}.gmon`, tagged(X86_64, samples, Buffer.concat(arcs))),
    ];
}

function measureReport(bench, command) {
    const { wallNs, peakBytes, stdout } = bench.measure(command);
    assert.match(stdout, /Index by function name/);
    return { wallNs, peakBytes };
}

const measureOurs = (bench, args) =>
    bench.compare(3, { ours: () => measureReport(bench, dwell('gprof', ...args)) }).ours;

/** GNU gprof is slow enough that one round will do. */
function* againstGnu(bench, work, args, targets) {
    const ours = measureOurs(bench, args);
    const gnu = measureReport(bench, ['gprof', ...args]);
    const row = (what, unit, key) => ({
        work: `${work}: ${what}`,
        unit,
        dwell: ours[key],
        peer: { name: 'gprof', value: gnu[key] },
        ratioAtMost: targets[what],
    });
    yield row('time', 'ns', 'wallNs');
    yield row('memory', 'B', 'peakBytes');
    return ours;
}

export default function* (bench) {
    for (const shape of ['acyclic', 'cyclic']) {
        const invent = (count) => inventProgram(bench, shape + count, count, shape === 'cyclic');
        const work = `100,000 functions, ${shape}`;
        const large = yield* againstGnu(bench, work, invent(100_000), { time: 1 / 100, memory: 1 });
        yield {
            work: `${work}: growth`,
            unit: 'ns',
            dwell: large.wallNs,
            peer: { name: '10,000', value: measureOurs(bench, invent(10_000)).wallNs },
            ratioAtMost: 13,
        };
    }

    const sources = [inProject('examples/duktape/main.c'), '/usr/share/duktape/duktape.c'];
    const flags = ['-O2', '-g', '-pg', '-I/usr/share/duktape', '-lm'];
    const duk = bench.compile(sources, { flags, output: 'duk' });
    bench.run([duk, bench.copy(inProject('examples/duktape/workload.js'))]);
    yield* againstGnu(bench, 'Duktape with -l', ['-l', duk, 'gmon.out'], { time: 1 / 30 });
}
