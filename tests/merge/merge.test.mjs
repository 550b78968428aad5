// A capture from `dwell merge` or `dwell export --to dwell` reports as its inputs do.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';

import { Workspace, assertNote, row } from '../support/index.mjs';

const work = new Workspace();
const build = (output, flags) =>
    work.compile('gmon/programs/cycles.c', { flags: ['-g', '-O2', flags], output });
const counted = build('counted', '-pg');
work.record([counted], { flags: ['-o', 'a.dwell'] });
work.record([build('hooked', '-finstrument-functions')], { flags: ['--wall', '-o', 'b.dwell'] });
work.run([counted]);
fs.renameSync(work.path('gmon.out'), work.path('c.gmon'));

const INPUTS = ['a.dwell', 'b.dwell', 'c.gmon'];
const sorted = (items) => items.map((each) => JSON.stringify(each)).sort();
const figures = ({ total, rows, edges }) => ({ total, items: sorted(rows ?? edges) });

test('a merged capture gives the same reports, with the binary gone', () => {
    const questions = [
        ['report'],
        ['graph'],
        ['report', '--by', 'line'],
        ['report', '--by', 'process,thread'],
        ['report', '--time', '100ms:300ms'],
        ['report', '--metric', 'wall', '--by', 'state'],
    ];
    const expected = questions.map((ask) => work.json([...ask, ...INPUTS, '--exe', counted]));
    work.dwell(['merge', ...INPUTS, '--exe', counted, '-o', 'all.dwell']);
    fs.renameSync(counted, work.path('away'));
    const actual = questions.map((ask) => work.json([...ask, 'all.dwell']));
    fs.renameSync(work.path('away'), counted);
    assert.ok(expected.every(({ total }) => total > 0));
    assert.deepEqual(actual.map(figures), expected.map(figures));
});

test('the order of the files makes no difference', () => {
    work.dwell(['merge', 'a.dwell', 'b.dwell', '-o', 'ab.dwell']);
    work.dwell(['merge', 'b.dwell', 'a.dwell', '-o', 'ba.dwell']);
    assert.ok(work.read('ab.dwell').equals(work.read('ba.dwell')));
});

test('the output may be an input, and each run keeps its process', () => {
    work.dwell(['merge', 'a.dwell', '-o', 'sum.dwell']);
    work.dwell(['merge', 'sum.dwell', 'a.dwell', '-o', 'sum.dwell']);
    work.dwell(['merge', 'sum.dwell', 'a.dwell', '-o', 'sum.dwell']);
    const [one, sum] = [work.report('a.dwell'), work.report('sum.dwell')];
    assert.equal(sum.total, 3 * one.total);
    assert.equal(row(sum, 'leaf').calls, 3 * row(one, 'leaf').calls);
    assert.equal(work.report('sum.dwell', '--by', 'process').rows.length, 3);
});

test('a failed merge leaves the output as it was', () => {
    work.write('kept.dwell', 'before');
    work.write('bad.txt', 'not a profile');
    const failed = work.dwell(['merge', 'a.dwell', 'bad.txt', '-o', 'kept.dwell'], { status: 1 });
    assert.match(failed.stderr, /bad\.txt/);
    assert.equal(work.read('kept.dwell', 'utf8'), 'before');
    assert.match(work.dwell(['merge', '-o', 'x'], { status: 2 }).stderr, /name the profiles/);
    assert.match(work.dwell(['merge', 'a.dwell'], { status: 2 }).stderr, /with -o/);
    const full = work.dwell(['merge', 'a.dwell', '-o', '/dev/full'], { status: 1 });
    assert.match(full.stderr, /No space left/);
});

for (const input of ['a.dwell', 'c.gmon']) {
    test(`export --to dwell holds what the filters keep of ${input}`, () => {
        const selves = ({ rows }) =>
            sorted(rows.filter(({ self }) => self).map(({ name, self }) => [name, self]));
        for (const filters of [
            ['--focus', 'descend'],
            ['--ignore', 'ping'],
            ['--hide', 'leaf'],
            ['--module', 'counted'],
        ]) {
            const source = [input, '--exe', counted, ...filters];
            work.dwell(['export', ...source, '--to', 'dwell', '-o', 'part.dwell']);
            const part = work.report('part.dwell');
            assert.ok(part.total > 0);
            assert.deepEqual(selves(part), selves(work.report(...source)), filters.join(' '));
            assertNote(part, /part of a profile that filters kept/);
        }
    });
}
