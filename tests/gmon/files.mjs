// Builds gmon files for a target, `{word: 4 or 8, big: true or false}`, field by field.

export const TARGETS = [4, 8].flatMap((word) => [false, true].map((big) => ({ word, big })));
export const X86_64 = { word: 8, big: false };

export function describe({ word, big }) {
    return `${8 * word}-bit ${big ? 'big' : 'little'}-endian`;
}

function integers({ big }, size, values) {
    const one = (value) => {
        const bytes = Buffer.from(value.toString(16).padStart(2 * size, '0'), 'hex');
        return big ? bytes : bytes.reverse();
    };
    return Buffer.concat(values.map(one));
}

const words = (target, ...values) => integers(target, target.word, values);
const u32s = (target, ...values) => integers(target, 4, values);

export function tagged(target, ...records) {
    const spare = Buffer.alloc(12, 0xa5);
    return Buffer.concat([Buffer.from('gmon'), u32s(target, 1), spare, ...records]);
}

/** Unless told otherwise, each bin covers four bytes. */
export function histogram(target, { low, bins, high = low + 4 * bins.length, ...rest }) {
    const { rate = 100, unit = 'seconds', binOrder = target } = rest;
    return Buffer.concat([
        Buffer.of(0),
        words(target, low, high),
        u32s(target, bins.length, rate),
        Buffer.from(unit.padEnd(15, '\0') + unit[0]),
        integers(binOrder, 2, bins),
    ]);
}

export function arc(target, from, callee, calls) {
    return Buffer.concat([Buffer.of(1), words(target, from, callee), u32s(target, calls)]);
}

export function blocks(target, ...pairs) {
    return Buffer.concat([
        Buffer.of(2),
        u32s(target, pairs.length),
        words(target, ...pairs.flat()),
    ]);
}

/** With a `rate` the header is 4.4BSD's, and without one the old. Arcs are triples. */
export function bsd(target, { low, bins, high = low + 4 * bins.length, ...rest }) {
    const { rate, padding = 0, binSize = 2, arcs = [] } = rest;
    const tail = rate ? u32s(target, 0x51879, rate, 1, 2, 3) : Buffer.alloc(padding);
    const size = 2 * target.word + 4 + tail.length + binSize * bins.length;
    return Buffer.concat([
        words(target, low, high),
        u32s(target, size),
        tail,
        integers(target, binSize, bins),
        words(target, ...arcs.flat()),
    ]);
}

/** The sum of one column of a report. */
export function sumOf(report, column) {
    return report.rows.reduce((sum, each) => sum + (each[column] ?? 0), 0);
}
