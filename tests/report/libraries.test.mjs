// needs: g++=g++
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Workspace, findRow, row } from '../support/index.mjs';

const HINT = /in the system's libraries; --hide-libraries/;
const work = new Workspace();
work.record([work.compile('report/programs/librarian.cpp')]);

test("--hide-libraries gives the libraries' cost to the functions that called them", () => {
    const [whole, own] = [work.report(), work.report('--hide-libraries')];
    assert.equal(own.total, whole.total);
    for (const name of [/ spell<int>/, /^arrange/]) {
        assert.ok(row(whole, name).self < row(whole, name).total / 2, name);
        assert.equal(row(own, name).self, row(whole, name).total, name);
    }
    assert.equal(findRow(own, /@plt|printf|^_start/), undefined);
});

test('a report that libraries fill points to it, and no other does', () => {
    assert.match(work.dwell(['report']).stdout, HINT);
    assert.doesNotMatch(work.dwell(['report', '--hide-libraries']).stdout, HINT);
    work.record([work.compile('support/programs/split.c')], { flags: ['-o', 'split.dwell'] });
    assert.doesNotMatch(work.dwell(['report', 'split.dwell']).stdout, HINT);
});
