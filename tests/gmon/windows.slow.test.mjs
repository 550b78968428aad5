// Programs that MinGW built with -pg. Nothing runs them: the gmon.out is laid out as their runtime
// would write it, after Windows had moved the image.
// needs: x86_64-w64-mingw32-gcc=gcc-mingw-w64-x86-64 i686-w64-mingw32-gcc=gcc-mingw-w64-i686
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Workspace, assertNote, edge, row } from '../support/index.mjs';
import { bsd } from './files.mjs';

const SOURCE = 'volatile int n; void leaf(void) { n++; n++; } int main(void) { leaf(); }';

/** The addresses to which the calls in a function return. */
function returnAddresses(disassembly, name) {
    const [body] = disassembly.match(new RegExp(`<_?${name}>:\n[^]*?\n\n`));
    const calls = body.matchAll(/\tcall.*\n\s*(\w+):/g);
    return [...calls].map(([, address]) => parseInt(address, 16));
}

for (const [machine, word, slides] of [
    ['x86_64', 8, [0, 0x7ff5a0000000]],
    ['i686', 4, [0x7d0000, -0x2f0000]],
]) {
    test(`a relocated ${machine} image is found, and its addresses moved back`, () => {
        const work = new Workspace();
        const tool = (name) => `${machine}-w64-mingw32-${name}`;
        const build = (text) =>
            work.compile(work.write('app.c', text), {
                compiler: tool('gcc'),
                flags: ['-g', '-pg'],
                output: 'app.exe',
            });
        const app = build(SOURCE);
        const symbols = work.run([tool('nm'), app]).stdout;
        const at = (name) =>
            parseInt(symbols.match(new RegExp(`^(\\w+) . _*${name}$`, 'm'))[1], 16);
        const code = work.run([tool('objdump'), '-d', '--no-show-raw-insn', app]).stdout;
        const [callee] = returnAddresses(code, 'leaf');
        const from = returnAddresses(code, 'main').at(-1);

        const [low, high] = [Math.floor(at('eprol') / 4) * 4, Math.ceil(at('etext') / 4) * 4];
        const bins = Array((high - low) / 4).fill(0);
        bins[Math.ceil((callee - low) / 4)] = 150;
        for (const slide of slides) {
            const arcs = [[from - (from % 4) + slide, callee + slide, 7]];
            const layout = { low: low + slide, high: high + slide, bins, arcs, rate: 100 };
            work.write('gmon.out', bsd({ word }, layout));
            assert.equal(row(work.report(), 'leaf').self, 1.5e9);
            const graph = work.graph('--exe', app);
            assert.equal(edge(graph, 'main', 'leaf').calls, 7);
            assert.deepEqual(graph.notes, []);
        }
        build(`int first(int x) { return x * x + 1; } ${SOURCE}`);
        assertNote(work.report('--exe', app), /does not seem to be the program/);
    });
}
