// A seeded x86-64 program of any size, which never runs, and a gmon.out for it.
import { X86_64, arc, histogram, tagged } from '../gmon/files.mjs';

const TEXT = 0x401000;
const FUNCTION_SIZE = 64;
const CALLS_EACH = 5;

/** Returns the paths of both. Without cycles, functions call only those that come after them. */
export function inventProgram(work, name, count, cyclic) {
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
            arcs.push(arc(X86_64, start(n) + 16 * (site >> 1), start(callee) + 5, 1 + below(20)));
        }
        code.push(`ret; .size f${n}, . - f${n}; .balign ${FUNCTION_SIZE}`);
        bins[(n * FUNCTION_SIZE) / 4 + 3] = below(50);
    }
    const source = work.write(`${name}.s`, `${code.join('\n')}\nmcount: ret\n`);
    const flags = ['-nostdlib', '-static', `-Wl,-ef0,-Ttext=${TEXT.toString(16)}`];
    const samples = histogram(X86_64, { low: TEXT, bins });
    return [
        work.compile(source, { flags, output: name }),
        work.write(`${name}.gmon`, tagged(X86_64, samples, Buffer.concat(arcs))),
    ];
}
