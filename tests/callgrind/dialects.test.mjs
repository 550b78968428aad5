// Hand-written files, one for each trap of the format, and the ways in which files arrive.
// needs: zstd=zstd script=bsdutils
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';

import { Workspace, assertNote, built, edge, row } from '../support/index.mjs';

const work = new Workspace();
const file = (text) => work.write('p.txt', `${text.replaceAll('|', '\n')}\n`);
const selves = (report) => Object.fromEntries(report.rows.map(({ name, self }) => [name, self]));
const failure = (path) => work.dwell(['report', path], { status: 1 }).stderr;

test('relative positions, targets that move nothing, and inlined files', () => {
    const path = file(
        'positions: instr line|events: A|fl=(1) a.c|fn=(1) f|0x10 5 1|cfn=(2) g|calls=2 +64 +50|' +
            '+1 +1 7|jcnd=1/2 +9 +9|+1 *|+1 +1 2|fi=(2) b.h|* -4 4|fn=(2)|0x50 56-58 7',
    );
    const lines = work.report(path, '--by', 'line').rows.filter(({ self }) => self);
    const places = lines.map((each) => `${each.file}:${each.line} ${each.self}`);
    assert.deepEqual(places, ['a.c:56 7', 'b.h:3 4', 'a.c:7 2', 'a.c:5 1']);
    const { self, total } = row(work.report(path), 'f');
    assert.deepEqual([self, total], [7, 14]);
});

test("suffixes fold, and names' own apostrophes stay", () => {
    const names = ["f'2'main", "f'g", "<&'a T>::h'2", '(below main)', "foldl'"];
    const body = names.map((name) => `fn=${name}|1 1`).join('|');
    assert.deepEqual(
        selves(work.report(file(`creator: callgrind-3|events: A|${body}|totals: 5`))),
        {
            f: 2,
            "<&'a T>::h": 1,
            '(below main)': 1,
            "foldl'": 1,
        },
    );
    assert.deepEqual(selves(work.report(file("events: A|fn=<a 'b' c>|1 1"))), { "<a 'b' c>": 1 });
});

test('derived events, short lines, dots, negative costs and columns that change', () => {
    const path = file(
        'event: X = A + 10 B : mixed|event: Y = 2 * X|event: Z = Q|events: A B|fn=f|1 . 2|2 -3|3|' +
            'part: 2|events: B A|fn=f|1 1 5',
    );
    const totals = ['A', 'B', 'X', 'Y'].map((name) => work.report(path, '--metric', name).total);
    assert.deepEqual(totals, [2, 3, 32, 64]);
    assertNote(work.report(path), /defines Z as Q/);
});

test("Xdebug's callees are found by name, and appended runs start afresh", () => {
    const old = 'version: 0.9.6|events: Time|fl=a|fn=g|1 5|fl=b|fn=f|1 1|cfn=g|calls=1 0 0|2 5';
    assert.equal(work.report(file(old)).rows.length, 2);
    assert.equal(edge(work.graph(file(old)), 'f', 'g').total, 5);
    const run = (name) =>
        `==== NEW PROFILING FILE ====|creator: xdebug 3|events: Time_(10ns)|fn=(1) ${name}|1 2`;
    assert.deepEqual(selves(work.report(file(`${run('f')}|${run('g')}`))), { f: 2, g: 2 });
});

test('a cycle whose calls count the same work again stays within the whole', () => {
    const report = work.report(
        file(
            'events: A|fn=main|1 1|cfn=a|calls=1 1|1 9|fn=a|1 5|cfn=b|calls=3 1|1 20|' +
                'fn=b|1 4|cfn=a|calls=2 1|1 16',
        ),
    );
    assert.deepEqual([row(report, 'main').total, row(report, 'a').total], [10, 9]);
    assert.ok(row(report, 'b').estimated && row(report, 'b').total <= 9);
});

test('bad input names its line', () => {
    const bad = ['1 2x', '1 2 3', '1 1.5', `1 ${'9'.repeat(20)}`, '1 2\0 3', 'fn=(7)', 'calls=1 1'];
    for (const line of [...bad, 'positions: column', 'events: B B', '<html>'])
        assert.match(failure(file(`events: A|fn=f|${line}|1 1`)), /p\.txt:3: /, line);
    assertNote(work.report(file('events: A|new: 1|fn=f|1 1')), /does not know.*line 2/);
});

test('a file that is cut anywhere gives a note', () => {
    const start = 'version: 1\ncreator: callgrind-3\n';
    const rest = 'events: A\nfn=(1) f\n1 25\ncfn=(1)\ncalls=1 1\n1 5\ntotal';
    for (let length = 0; length <= rest.length; length += 2)
        assertNote(work.report(work.write('p.txt', start + rest.slice(0, length))), /cut short/);
});

const LINES = 200_000;
const costs = Array.from({ length: LINES }, (_, at) => `${(at * at) % 9973} 1\n`);
const long = `events: A\nfn=f\n${costs.join('')}`;

function zstd(text) {
    work.run(['zstd', '-qf', work.write('plain.txt', text), '-o', 'plain.zst']);
    return work.read('plain.zst');
}

for (const [name, compress] of Object.entries({ gzip: gzipSync, zstd })) {
    test(`${name}: whole, joined, piped, cut and damaged`, () => {
        const bytes = compress(long);
        assert.equal(work.report(work.write('p.z', bytes)).total, LINES);
        const twice = `cat p.z p.z | ${built('bin/dwell')} report - --format json`;
        assert.equal(JSON.parse(work.run(['sh', '-c', twice]).stdout).total, 2 * LINES);

        const cut = work.report(work.write('p.z', bytes.subarray(0, bytes.length - 20)));
        assert.ok(cut.total > LINES / 2 && cut.total < LINES);
        assertNote(cut, /compressed data .* is cut short/);
        assert.match(failure(work.write('p.z', bytes.subarray(0, 8))), /cut short/);
        bytes[bytes.length >> 1] ^= 0x10;
        assert.match(failure(work.write('p.z', bytes)), /compressed data is damaged/);
    });
}

test('a capture may be compressed too', () => {
    const path = work.copy('capture/version1.dwell');
    const packed = work.write('p.z', gzipSync(work.read(path)));
    assert.deepEqual(work.report(packed).rows, work.report(path).rows);
});

test("with no FILE, the newest of Valgrind's files that is not empty is read", () => {
    const own = new Workspace();
    fs.utimesSync(own.write('callgrind.out.9', 'events: Old\n'), 1, 1);
    fs.utimesSync(own.write('cachegrind.out.1', 'events: New\n'), 2, 2);
    own.write('callgrind.out.5', '');
    assert.match(own.dwell(['report']).stderr, /reading cachegrind\.out\.1, the newest/);
    assert.equal(own.report().metric, 'New');
});

test('a slow load shows progress on a terminal, and only there', () => {
    const slow = `(cat ${work.write('p.txt', long)}; sleep 1; echo 1 1)`;
    const line = `${slow} | ${built('bin/dwell')} report -`;
    const progress = /dwell: read .* of standard input/;
    const options = { env: { TERM: 'xterm' } };
    assert.match(work.run(['script', '-qec', line, '/dev/null'], options).stdout, progress);
    assert.doesNotMatch(work.run(['sh', '-c', line], options).stderr, progress);
});
