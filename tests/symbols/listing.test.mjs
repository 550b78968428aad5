// --symbols: names from what nm printed.
// needs: nm=binutils g++=g++
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';

import { Workspace, built, row } from '../support/index.mjs';

const SOURCE = `
    #define APART __attribute__((noinline))
    volatile int sink;
    template <class T> APART T twice(T a, const char *) { sink = 1; return a + a; }
    APART static int cloned(int a, int unused) { sink = a; return a; }
    int main() { for (int i = 0; i < 7; i++) sink = twice<unsigned long>(i, "") + cloned(i, 5); }`;
const TWICE = 'unsigned long twice<unsigned long>(unsigned long, char const*)';

const work = new Workspace();
const app = work.compile(work.write('app.cpp', SOURCE), { flags: ['-O2', '-pg'] });
work.run([app]);
const nm = (...flags) => work.run(['nm', ...flags, app]).stdout;
const reportWith = (listing) => work.report('gmon.out', '--symbols', work.write('syms', listing));
const refusalOf = (listing) =>
    work.dwell(['report', 'gmon.out', '--symbols', work.write('syms', listing)], { status: 1 })
        .stderr;

for (const [form, listing] of Object.entries({
    'by name': nm(),
    'with sizes': nm('-n', '-S'),
    demangled: nm('-C', '-S'),
    'from PowerShell': Buffer.from(`\ufeff${nm().replaceAll('\n', '\r\n')}`, 'utf16le'),
    'with no final newline': nm('-r').trimEnd(),
})) {
    test(`a listing ${form} names weak functions and clones`, () => {
        const report = reportWith(listing);
        assert.equal(row(report, TWICE).calls, 7);
        assert.equal(row(report, 'cloned(int, int)').calls, 7);
        assert.doesNotMatch(
            JSON.stringify(report.notes),
            /Skipped|does not seem|calls into shared/,
        );
    });
}

test('static functions of one name stay apart', () => {
    const report = reportWith(nm().replace(/ [Wt] _Z(5twice|L6cloned).*/g, ' t helper'));
    const calls = report.rows.filter(({ name }) => name === 'helper').map((each) => each.calls);
    assert.deepEqual(calls, [7, 7]);
});

test('lines that are not symbols are counted', () => {
    const report = reportWith(`\napp:\nnm: a warning\n${nm()}12 34\n`);
    assert.match(JSON.stringify(report.notes), /Skipped 2 lines of .*syms.* line 3\b/);
    assert.equal(row(report, TWICE).calls, 7);
});

test('a file with no functions is refused', () => {
    assert.match(refusalOf(''), /syms: it lists no functions/);
    assert.match(refusalOf(nm('--format=sysv')), /syms: line \d+ is not/);
    assert.match(refusalOf(work.read(app).subarray(0, 4096)), /--exe/);
});

test('a listing names the program in a capture that was made with no recorder', () => {
    const flags = ['-O2', '-pg', built('lib/libdwell.a')];
    const alone = work.compile(work.path('app.cpp'), { flags, output: 'alone' });
    work.run(['env', 'DWELL_OUT=alone.dwell', alone]);
    const listing = work.write('syms', work.run(['nm', alone]).stdout);
    fs.rmSync(alone);
    assert.equal(row(work.report('alone.dwell', '--symbols', listing), TWICE).calls, 7);
});
