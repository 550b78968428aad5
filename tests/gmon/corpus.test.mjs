// Files that other people's programs wrote. The figures are GNU gprof's, or sums of raw records.
// needs: as=binutils
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Workspace, assertNear, corpusPath, needsCorpus, row } from '../support/index.mjs';
import { sumOf } from './files.mjs';

// name, samples, calls, and for those with a listing: bits, a top function, its seconds and calls
const FILES = [
    ['eclipse-foox', 9, 5, 32, 'func_a', 0.05, 2],
    ['eclipse-bigtest', 3, 999, 32, 'func_077', 0.01, 1],
    ['eclipse-partial-pg', 0, 0],
    ['maucisynth-i386', 135, 19000003, 32, /^NoteBuffer::addNoteOn/, 0.54, 16000000],
    ['startracker-x64', 1887, 644561990, 64, /_M_find_before_node/, 9.13, 226775739],
    ['maucisynth-pie-noarcs', 38, 0],
    ['cosprite-mingw32', 7, 12835],
    ['empty-mingw32', 0, 0],
    ['ribbon-mingw64', 5154, 5921871960],
    ['clock-mingw64-dirtypad', 64, 1059],
    ['ribbon-mingw64-sum', 76, 71593030],
];

/** An executable with no code, but with the symbols of an `nm -n` listing. */
function standIn(work, name, bits) {
    const listing = work.read(work.copy(corpusPath('gmon', `${name}.syms`)), 'utf8');
    const symbols = [...listing.matchAll(/^(\w+) \w (\S+)$/gm)];
    const start = parseInt(symbols[0][1], 16);
    const labels = symbols.map(([, address, symbol], index) => {
        const isRepeat = symbols.findIndex((each) => each[2] === symbol) < index;
        return `.org ${parseInt(address, 16) - start}\n"${symbol}${isRepeat ? `.${index}` : ''}":`;
    });
    return work.compile(work.write('stand_in.s', `${labels.join('\n')}\nnop\n`), {
        flags: [`-m${bits}`, '-nostdlib', '-static', `-Wl,-e,0,-Ttext=${symbols[0][1]}`],
    });
}

for (const [name, samples, calls, bits, top, seconds, topCalls] of FILES) {
    test(name, needsCorpus, () => {
        const work = new Workspace();
        const file = work.copy(corpusPath('gmon', `${name}.gmon`));
        const byAddress = work.report(file);
        assert.equal(byAddress.total, samples * 1e7);
        assert.equal(byAddress.samples ?? 0, samples);
        assert.equal(sumOf(byAddress, 'calls'), calls);
        if (!top) return;

        const listing = work.copy(corpusPath('gmon', `${name}.syms`));
        const listed = row(work.report(file, '--symbols', listing), top);
        assertNear(listed.self / 1e9, seconds, 0.005);
        assert.equal(listed.calls, topCalls);

        const stub = work.compile(work.write('stub.s', ''), { flags: [`-m${bits}`, '-c'] });
        const flat = work.dwell(['gprof', '-b', '-p', '-S', listing, stub, file]).stdout;
        const rows = [...flat.matchAll(/^ *[\d.]+ +[\d.]+ +([\d.]+) +(\d+) +\S+ +\S+ +(.*)/gm)];
        const printed = rows.find((each) => each[3].match(top));
        assert.deepEqual(printed.slice(1, 3).map(Number), [seconds, topCalls]);

        const named = work.report(file, '--exe', standIn(work, name, bits));
        assert.equal(named.total, byAddress.total);
        assert.equal(row(named, top).self, named.rows[0].self);
        assertNear(row(named, top).self / 1e9, seconds, 0.005);
        assert.equal(row(named, top).calls, topCalls);
    });
}
