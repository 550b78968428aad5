// What other users of the machine can see, even when the umask hides nothing.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import { built } from '../support/index.mjs';
import { Bench } from './support.mjs';

const work = new Bench();
const openly = (args, options) => work.inShell('umask 0; exec "$@"', args, options);
const mode = (name) => (fs.statSync(work.path(name)).mode & 0o777).toString(8);

for (const [output, words] of [
    ['recorded', 'record -o recorded ./summing'],
    ['merged', 'merge dwell.out -o merged'],
    ['part', 'export --to dwell -o part'],
    ['page', 'view -o page'],
]) {
    test(`${words} makes a private file, and keeps a mode that its owner chose`, () => {
        openly(words.split(' '));
        assert.equal(mode(output), '600');
        fs.chmodSync(work.path(output), 0o640);
        openly(words.split(' '));
        assert.equal(mode(output), '640');
    });
}

test('so does a link that leads nowhere yet', () => {
    fs.symlinkSync('target', work.path('link'));
    openly(['merge', 'dwell.out', '-o', 'link']);
    assert.equal(mode('target'), '600');
});

test("an export in another tool's format follows the umask", () => {
    openly(['export', '--to', 'svg', '-o', 'picture']);
    assert.equal(mode('picture'), '666');
});

test('a capture written with no recorder is private', () => {
    work.run(['sh', '-c', 'umask 0; DWELL_OUT=alone ./summing']);
    assert.equal(mode('alone'), '600');
});

test("the recorder's folder is private, and shared memory has no name to open it by", async () => {
    const script =
        'umask 0; exec "$0" record --sampler signal -o live sh -c \'echo $$ "$DWELL_RECORDER"; exec ./summing wait\'';
    const { child, printed, ended } = work.start(['sh', '-c', script, built('bin/dwell')]);
    const [, pid, socket] = await printed(/^(\d+) (.*)\nready/);
    const folderMode = mode(path.dirname(socket));
    const shared = () =>
        work
            .run(['grep', ' rw-s ', `/proc/${pid}/maps`])
            .stdout.trim()
            .split('\n');
    while (!shared().some((line) => line.includes('zones'))) await sleep(5);
    const mappings = shared();
    child.stdin.end();
    await ended;
    assert.equal(folderMode, '700');
    for (const line of mappings) assert.match(line, / \/memfd:dwell/);
    assert.ok(!fs.existsSync(path.dirname(socket)));
});

test('a page with no place beside its profile goes to a private folder', () => {
    const env = {
        TMPDIR: work.folder,
        BROWSER: undefined,
        DISPLAY: undefined,
        WAYLAND_DISPLAY: undefined,
    };
    const page = openly(['view', '-'], { input: 'main 1\n', env }).stdout.trim();
    assert.deepEqual([mode(path.dirname(page)), mode(page)], ['700', '600']);
});
