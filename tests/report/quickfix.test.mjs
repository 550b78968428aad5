import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Workspace } from '../support/index.mjs';

const work = new Workspace();
work.write(
    'in',
    `events: Ir
fl=/src/a b.c
fn=parse
10 100
12 500
fl=/src/main.c
fn=red\x1b[31m
3 300
fl=???
fn=stripped
0 100
`,
);
const quickfix = (args, options) =>
    work.dwell(['report', 'in', '--format', 'quickfix', ...args], options);

test('rows are notes at their lines, and those with none are accounted for', () => {
    const { stdout, stderr } = quickfix(['--by', 'line']);
    assert.deepEqual(stdout.split('\n'), [
        '/src/a b.c:12: note: self 50.0% (500), total 50.0% (500), in parse',
        '/src/main.c:3: note: self 30.0% (300), total 30.0% (300), in red\\x1b[31m',
        '/src/a b.c:10: note: self 10.0% (100), total 10.0% (100), in parse',
        '',
    ]);
    assert.match(stderr, /no source line are left out; they hold 10\.0%/);
});

test('a function is one row, even inside another key, and --limit cuts the list', () => {
    for (const keys of ['function', 'function,thread']) {
        const { stdout } = quickfix(['--by', keys, '--limit', '1']);
        assert.match(stdout, /^\/src\/a b\.c:10: note: self 60\.0% .* in parse.*\n$/);
    }
});

test('rows that are no place in the source are refused', () => {
    assert.match(quickfix(['--by', 'module'], { status: 2 }).stderr, /functions or lines/);
});
