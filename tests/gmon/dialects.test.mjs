// Every layout of gmon.out, told apart by content and read with no executable.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Workspace, assertNote, row } from '../support/index.mjs';
import { TARGETS, X86_64, arc, blocks, bsd, describe, histogram, sumOf, tagged } from './files.mjs';

const MS = 1e6;
const low = 0x1000;
const bins = [0, 3, 0, 0, 0, 0, 300, 0];
const work = new Workspace();

function reportOn(...files) {
    return work.report(files.map((bytes, index) => work.write(`gmon.${index}`, bytes)));
}

function errorFrom(bytes) {
    work.write('bad.gmon', bytes);
    return work.dwell(['report', 'bad.gmon'], { status: 1 }).stderr;
}

function assertUsualFigures(report, msPerSample) {
    assert.deepEqual([report.metric, report.unit, report.samples], ['cpu', 'nanoseconds', 303]);
    assert.equal(row(report, '0x1004').self, 3 * msPerSample * MS);
    assert.equal(row(report, '0x1018').self, 300 * msPerSample * MS);
    assert.equal(row(report, '0x1014').calls, 4e9);
}

for (const target of TARGETS) {
    const arcs = [[0x1000, 0x1014, 4e9]];

    test(`tagged, ${describe(target)}`, () => {
        const records = [histogram(target, { low, bins }), arc(target, ...arcs[0])];
        const report = reportOn(tagged(target, ...records));
        assertUsualFigures(report, 10);
        assertNote(report, /only addresses.*--exe/);
        assertUsualFigures(reportOn(tagged(target, ...records.reverse())), 10);
    });

    test(`4.4BSD, ${describe(target)}`, () => {
        assertUsualFigures(reportOn(bsd(target, { low, bins, arcs, rate: 1000 })), 1);
    });

    test(`old BSD, ${describe(target)}`, () => {
        const report = reportOn(bsd(target, { low, bins, arcs }));
        assertUsualFigures(report, 10);
        assertNote(report, /assume 100 Hz/);
    });
}

test("Alpha's padding does not shift the bins", () => {
    const arcs = [[0x1000, 0x1014, 4e9]];
    assertUsualFigures(reportOn(bsd(X86_64, { low, bins, arcs, padding: 4 })), 10);
});

test("MinGW's junk above the counts is dropped, and true 64-bit counts are kept", () => {
    const callsWith = (...counts) => {
        const arcs = counts.map((calls, index) => [low, 0x1010 + index, calls]);
        return sumOf(reportOn(bsd(X86_64, { low, bins, rate: 100, arcs })), 'calls');
    };
    assert.equal(callsWith(0x7ffb00000005, 0x7ffb00000002), 7);
    assert.equal(callsWith(6e9, 2), 6e9 + 2);
});

test("the Vita's 32-bit counters do not wrap", () => {
    const layout = { low: 0x80fffff5, high: 0x81000000, bins: [0, 70000, 1], binSize: 4 };
    const report = reportOn(bsd({ word: 4 }, { ...layout, rate: 1000 }));
    assert.equal(row(report, '0x80fffff9').self, 70000 * MS);
    assert.equal(report.samples, 70001);
});

test("OpenOCD's bins are little-endian on a big-endian target", () => {
    const target = { word: 4, big: true };
    const samplesWith = (binOrder) => {
        const record = histogram(target, { low, high: low + 16, bins, binOrder });
        return reportOn(tagged(target, record)).samples;
    };
    assert.equal(samplesWith({ big: false }), 303);
    assert.equal(samplesWith(target), 303);
});

test('histograms, arcs and files add up without wrapping, each at its own rate', () => {
    const file = tagged(
        X86_64,
        histogram(X86_64, { low, bins: [40000, 0] }),
        arc(X86_64, 0x2000, 0x3000, 3e9),
        histogram(X86_64, { low, bins: [40000, 0] }),
        histogram(X86_64, { low: 0x9000, bins: [0, 5], rate: 1000 }),
    );
    const report = reportOn(file, file);
    assert.equal(row(report, '0x1000').self, 160000 * 10 * MS);
    assert.equal(row(report, '0x9004').self, 10 * MS);
    assert.equal(row(report, '0x3000').calls, 6e9);
});

test('a unit other than seconds is not passed off as time', () => {
    const record = histogram(X86_64, { low, bins, unit: 'i-cache misses', rate: 1 });
    const report = reportOn(tagged(X86_64, record));
    assert.deepEqual([report.metric, report.total], ['i-cache misses', 303]);
});

test('a full counter and an empty histogram each get a note', () => {
    const full = histogram(X86_64, { low, bins: [65535, 0] });
    const report = reportOn(tagged(X86_64, blocks(X86_64, [low, 9]), full));
    assert.equal(report.samples, 65535);
    assertNote(report, /counter .* is full/);
    assertNote(reportOn(tagged(X86_64, histogram(X86_64, { low, bins: [0, 0] }))), /holds no time/);
});

test('a cut file gives what it holds and a note', () => {
    const arcs = [arc(X86_64, low, 0x1014, 7), arc(X86_64, low, 0x1018, 9)];
    const whole = tagged(X86_64, histogram(X86_64, { low, bins }), ...arcs);
    const inArc = reportOn(whole.subarray(0, -1));
    assert.deepEqual([inArc.samples, sumOf(inArc, 'calls')], [303, 7]);
    assertNote(inArc, /cut short in a call count, so all after byte 98 /);
    const inBins = reportOn(whole.subarray(0, 66));
    assert.equal(inBins.total, 30 * MS);
    assertNote(inBins, /cut short in a histogram/);
    assertNote(reportOn(whole.subarray(0, 10)), /cut short in the header/);
});

test('junk gives one line with the file, the byte and the cure', () => {
    const good = histogram(X86_64, { low, bins });
    assert.match(
        errorFrom(tagged(X86_64, good, Buffer.from('junk'))),
        /^[^\n]*bad\.gmon: byte 77: no record starts like this; run the program again[^\n]*\n$/,
    );
    const backwards = histogram(X86_64, { low, high: low - 4, bins });
    assert.match(errorFrom(tagged(X86_64, good, backwards)), /byte 77: a histogram's header/);
    assert.match(errorFrom(Buffer.from('gmon\xff\xff\x01\0', 'latin1')), /byte 4: LD_PROFILE/);
    assert.match(errorFrom(Buffer.from('gmon\x07\0\0\0', 'latin1')), /byte 4: the version/);
    assert.match(errorFrom('gmon.out was not written\n'), /not a profile/);
});

test('options override what would be guessed', () => {
    const read = (bytes, ...flags) => work.report(work.write('odd.gmon', bytes), flags);
    const plain = tagged(X86_64, histogram(X86_64, { low, bins }));
    assert.equal(read(plain, '--gmon-rate', '1k').total, 303 * MS);
    assert.equal(read(plain, '--gmon-word', '64', '--gmon-endian', 'little').samples, 303);
    assert.equal(read(plain, '--gmon-slide', '-0x100').rows[0].name, '0x1118');

    const wide = bsd({ word: 4 }, { low, bins: [70000, 0], binSize: 4, rate: 1000 });
    assert.equal(read(wide).samples, 70000 - 65536 + 1);
    assert.equal(read(wide, '--gmon-counter', '32').samples, 70000);
    assert.equal(read(wide, '--gmon-dialect', 'vita').samples, 70000);

    const oneArc = bsd(X86_64, { low, bins, rate: 100, arcs: [[low, 0x1010, 2 ** 32 + 5]] });
    assert.equal(sumOf(read(oneArc, '--gmon-dialect', 'cygwin'), 'calls'), 2 ** 32 + 5);
    assert.equal(sumOf(read(oneArc, '--gmon-dialect', 'mingw'), 'calls'), 5);

    const big = { word: 4, big: true };
    const probed = tagged(big, histogram(big, { low, bins: [512, 0], binOrder: { big: false } }));
    assert.equal(read(probed, '--gmon-dialect', 'openocd').samples, 512);

    const unmarked = bsd(big, { low, high: low + 999, bins });
    assert.match(errorFrom(unmarked), /not a profile/);
    assert.equal(read(unmarked, '--gmon-dialect', 'bsd').samples, 303);
});

test('an option that does not fit the file is an error that says so', () => {
    work.write('gmon.out', tagged(X86_64, histogram(X86_64, { low, bins })));
    for (const flag of ['--gmon-word=32', '--gmon-dialect=4.4bsd'])
        assert.match(work.dwell(['report', flag], { status: 1 }).stderr, /without the options/);
    assert.match(work.dwell(['report', '--gmon-slide=far'], { status: 2 }).stderr, /a number/);
});

test('it is read from standard input', () => {
    const input = tagged(X86_64, histogram(X86_64, { low, bins }));
    assert.equal(work.json(['report', '-'], { input }).samples, 303);
});
