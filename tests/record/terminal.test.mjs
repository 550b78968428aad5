// What a terminal sees: the status line and the closing summary.
// needs: script=bsdutils
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Workspace, built } from '../support/index.mjs';

const STATUS = /dwell: recording [\d,]+ samples? in/;

/** All that reaches a terminal of 24 rows while bash runs the line, in which $dwell is dwell. */
function onTerminal(line, { TERM = 'xterm', status } = {}) {
    const env = { TERM, SHELL: '/bin/bash', dwell: built('bin/dwell') };
    const command = ['script', '-qec', `stty rows 24 cols 80; ${line}`, '/dev/null'];
    return new Workspace().run(command, { env, status }).stdout;
}

test('a short run gets only a summary, which names the next command', () => {
    const lines = onTerminal('$dwell record true').trimEnd().split('\r\n');
    assert.match(lines.at(-2), /dwell: recorded \d+ samples? in .* to dwell\.out/);
    assert.match(lines.at(-1), /: dwell report$/);
});

test('the next command names another output, quoted for the shell', () => {
    assert.match(onTerminal('$dwell record -o "a b.dwell" true'), /dwell report 'a b\.dwell'\r\n$/);
});

test('the summary says which signal ended the program', () => {
    const shown = onTerminal("$dwell record sh -c 'kill -KILL $$'", { status: 137 });
    assert.match(shown, /ended by signal 9/);
});

test('a longer run gets a status line on the bottom row, which is given back', () => {
    const shown = onTerminal('$dwell record sleep 1.5');
    assert.match(shown, STATUS);
    const regions = shown.match(/\x1b\[[\d;]*r/g);
    assert.equal(regions[0], '\x1b[1;23r');
    assert.equal(regions.at(-1), '\x1b[r');
});

test('Ctrl-Z gives the bottom row back before the shell speaks', () => {
    const program = "sh -c 'sleep 1.5; kill -TSTP 0'";
    const shown = onTerminal(`set -m; $dwell record ${program}; echo suspended; fg`);
    const before = shown.slice(0, shown.indexOf('suspended'));
    assert.match(before, STATUS);
    assert.equal(before.match(/\x1b\[[\d;]*r/g).at(-1), '\x1b[r');
    assert.match(shown, /suspended.*dwell: recorded/s);
});

for (const [where, line, options] of [
    ['in the background', 'set -m; $dwell record sleep 1 & wait'],
    ['while the program reads single keys', 'stty -icanon; $dwell record sleep 1'],
    ['on a dumb terminal', '$dwell record sleep 1', { TERM: 'dumb' }],
]) {
    test(`there is no status line ${where}`, () => {
        const shown = onTerminal(line, options);
        assert.doesNotMatch(shown, /\x1b|dwell: recording/);
        assert.match(shown, /dwell: recorded/);
    });
}
