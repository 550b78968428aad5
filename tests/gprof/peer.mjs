// Runs GNU gprof and `dwell gprof` on the same files, and compares what they print.
import assert from 'node:assert/strict';

import { Workspace } from '../support/index.mjs';

const SOURCES = ['calls.c', 'parser.c', 'shapes.cpp'];
const FLAGS = ['-g', '-pg', '-fno-inline', '-fno-exceptions', '-fno-rtti'];

/** The bins of a gmon.out from glibc, which can be set in place, and the ends of its arcs. */
function dissect(bytes, word) {
    const little = bytes[4] === 1;
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    const address = (at) =>
        word === 4 ? view.getUint32(at, little) : Number(view.getBigUint64(at, little));
    const firstBin = 45 + 2 * word;
    const count = view.getUint32(21 + 2 * word, little);
    const callees = [];
    for (let at = firstBin + 2 * count; at < bytes.length; at += 5 + 2 * word) {
        callees.push(address(at + 1 + word));
    }
    const [low, high] = [address(21), address(21 + word)];
    const bins = Array.from({ length: count }, (_, bin) => ({
        address: low + ((high - low) * bin) / count,
        set: (samples) => view.setUint16(firstBin + 2 * bin, samples, little),
    }));
    return { bins, callees };
}

/** Index numbers become 1, 2, ... as they first appear, and the index has an entry to a line. */
function withoutIndexNumbers(text) {
    const numbers = new Map();
    const renumber = (number) => {
        if (!numbers.has(number)) numbers.set(number, numbers.size + 1);
        return numbers.get(number);
    };
    const [report, index = ''] = text.split('Index by function name');
    const entries = index.replace(/\s+([[(]\d+[\])] )/g, '\n$1');
    return `${report.replace(/^(\[\d+\]) +/gm, '$1 ')}${entries}`.replace(
        /([[(])(\d+)([\])])/g,
        (_, open, number, close) => `${open}${renumber(number)}${close}`,
    );
}

/** The flat profile's rows in the order of their names, without the column that order affects. */
function figures(text) {
    const rows = text.split('\n').filter((line) => /^ *\d+\.\d\d /.test(line));
    return rows.map((row) => `${row.slice(54)} ${row.slice(0, 6)} ${row.slice(16, 54)}`).sort();
}

/** The program of programs/, built and run once. It leaves `app` and `gmon.out`. */
export class Subject extends Workspace {
    /** @param options.adjust rewrites GNU gprof's text where dwell differs on purpose */
    constructor({ triple, emulator, flags = ['-O0'], adjust = (text) => text } = {}) {
        super();
        const tool = (name) => (triple ? `${triple}-${name}` : name);
        this.peer = tool('gprof');
        this.adjust = adjust;
        // -A reads the sources, and the plain user may have no way into the checkout.
        const folder = this.copy('gprof/programs');
        const sources = SOURCES.map((name) => `${folder}/${name}`);
        this.compile(sources, {
            compiler: tool('gcc'),
            flags: [...FLAGS, ...flags],
            output: 'app',
        });
        this.run([...(emulator ? [`qemu-${emulator}`, '-L', `/usr/${triple}`] : []), './app']);
    }

    /**
     * Writes the run's calls with seeded samples all over the program's own code. A short run
     * leaves most functions no time, and its ties GNU gprof orders by its rounding errors.
     */
    season(name, seed) {
        const bytes = this.read('gmon.out');
        const { bins, callees } = dissect(bytes, 4 * this.read('app')[4]);
        const [first, last] = [Math.min(...callees), Math.max(...callees)];
        for (const bin of bins) {
            seed = (seed * 48271) % 0x7fffffff;
            bin.set(bin.address > first && bin.address < last ? seed % 997 : 0);
        }
        this.write(name, bytes);
        return name;
    }

    gnu(args) {
        return this.adjust(this.run([this.peer, ...args]).stdout);
    }

    ours(args) {
        return this.dwell(['gprof', ...args]).stdout;
    }

    /** The same text, index numbers aside. Returns it. */
    assertSameText(args) {
        const expected = withoutIndexNumbers(this.gnu(args));
        assert.equal(withoutIndexNumbers(this.ours(args)), expected);
        return expected;
    }

    /** The run as it was sampled gives each function the same calls and times. */
    assertSameFigures() {
        const args = ['-b', '-p', 'app', 'gmon.out'];
        const expected = figures(this.gnu(args));
        assert.ok(expected.length > 20, `too few rows:\n${expected.join('\n')}`);
        assert.deepEqual(figures(this.ours(args)), expected);
    }

    /** The whole report is the same, and holds all that the program was written to show. */
    assertSameReport(seed) {
        const text = this.assertSameText(['-b', 'app', this.season(`${seed}.gmon`, seed)]);
        assert.match(text, /<cycle 2 as a whole>/);
        assert.match(text, / 3\+1392 +fibonacci /);
        assert.match(text, /long geometry::power<long>\(long, int\)/);
    }
}
