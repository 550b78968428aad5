// How bins are shared among the code that they overlap, in a program laid out to the byte.
// needs: as=binutils
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Workspace, assertNote } from '../support/index.mjs';
import { X86_64, blocks, bsd, histogram, tagged } from './files.mjs';

const MS = 1e6;
const low = 0x10000;
const work = new Workspace();

// 0        5       8     11      14        16            4100
// | first  | second: line 20, 21 | padding | third: line 30 |
const source = `
    .file 1 "layout.c"
    .macro code line, size
        .loc 1 \\line
        nop
        .fill \\size - 1
    .endm
    .globl etext
    first:  code 10, 5;             .type first, %function;  .size first, . - first
    second: code 20, 6; code 21, 3; .type second, %function; .size second, . - second
            .fill 2
    third:  code 30, 4084;          .type third, %function;  .size third, . - third
    etext:
`;
const app = work.compile(work.write('layout.s', source), {
    flags: ['-nostdlib', '-static', '-Wl,-e,0,--build-id=none,-Ttext=0x10000'],
});

/** A histogram as glibc shapes it for this program, with the samples given by bin. */
function glibcs(samples, slide = 0) {
    const bins = Object.assign(Array(1028).fill(0), samples);
    return { low: low + slide, high: low + slide + 4100, bins };
}

function reportOn(layout, ...flags) {
    work.write('gmon.out', tagged(X86_64, histogram(X86_64, layout)));
    return work.report('gmon.out', '--exe', app, ...flags);
}

function msBy(key, report) {
    const busy = report.rows.filter((each) => each.self);
    return Object.fromEntries(busy.map((each) => [each[key], each.self / MS]));
}

test('a bin is shared by bytes among functions, and no sample is lost to rounding', () => {
    const report = reportOn(glibcs({ 1: 1 }));
    assert.deepEqual(msBy('name', report), { first: 2.5, second: 7.5 });
    assert.equal(report.samples, 1);
});

test('a busy function keeps most of a bin that it shares with an idle one', () => {
    const report = reportOn(glibcs({ 0: 26, 1: 10 }));
    assert.deepEqual(msBy('name', report), { first: 260 + 90, second: 10 });
});

test('a bin is shared among lines', () => {
    assert.deepEqual(msBy('line', reportOn(glibcs({ 2: 4 }), '--by', 'line')), { 20: 30, 21: 10 });
});

test('padding gets no share', () => {
    assert.deepEqual(msBy('name', reportOn(glibcs({ 3: 2 }))), { second: 20 });
});

test("a bin where glibc's scale puts it, not where an even division would", () => {
    // Bins are 3.988 bytes wide on average, so by that rule the fifth would start in the padding.
    assert.deepEqual(msBy('name', reportOn(glibcs({ 4: 1, 1027: 1 }))), { third: 20 });
});

test('a wide bin is shared among all its functions', () => {
    const report = reportOn({ low, high: low + 256, bins: [127, 0] });
    assert.deepEqual(Object.keys(msBy('name', report)), ['third', 'second', 'first']);
    assert.equal(report.total, 1270 * MS);
    assertNote(report, /128 bytes/);
});

test('narrower bins get a note only if a whole function hides in a busy one', () => {
    const sixteenWide = (...bins) => reportOn({ low, high: low + 16 * bins.length, bins });
    assertNote(sixteenWide(100, 100), /16 bytes/);
    assert.deepEqual(sixteenWide(1, 199).notes, []);
});

test('basic-block counts are read past, and a slide can be given', () => {
    const slide = 0x123;
    const records = [blocks(X86_64, [low + slide, 9]), histogram(X86_64, glibcs({ 0: 3 }, slide))];
    work.write('gmon.out', tagged(X86_64, ...records));
    const report = work.report('gmon.out', '--exe', app, '--gmon-slide', '0x123');
    assert.deepEqual(msBy('name', report), { first: 30 });
});

test("the Vita's slide is found, and firmware beside a probe's histogram", () => {
    const bins = Object.assign(Array(1028).fill(0), { 9: 70000 });
    const layout = { low: low + 0x7000 - 11, high: low + 0x7000 + 4100, bins };
    work.write('vita.gmon', bsd({ word: 4 }, { ...layout, binSize: 4, rate: 1000 }));
    assert.deepEqual(msBy('name', work.report('vita.gmon', '--exe', app)), { third: 70000 });

    const probed = histogram({ word: 4 }, { low: low + 20, high: low + 24, bins: [1, 2] });
    work.write('openocd.gmon', tagged({ word: 4 }, probed));
    assert.deepEqual(msBy('name', work.report('openocd.gmon')), { third: 30 });
    assert.equal(work.graph('openocd.gmon').total, 30 * MS);
    for (const command of ['report', 'graph', 'tree', 'info']) {
        const { stdout, stderr } = work.dwell([command, 'openocd.gmon']);
        assert.match(stdout, command === 'info' ? /layout/ : /third/);
        assert.doesNotMatch(stdout + stderr, /-pg/);
    }
});

test('the addresses at which an old glibc ran a PIE are moved back', () => {
    const report = reportOn(glibcs({ 0: 3 }, 0x555555554000));
    assert.deepEqual(msBy('name', report), { first: 30 });
});
