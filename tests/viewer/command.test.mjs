// What `dwell view` writes, where, and which files it lets into a page.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import zlib from 'node:zlib';

import { Workspace } from '../support/index.mjs';

const NO_DISPLAY = { env: { DISPLAY: '', WAYLAND_DISPLAY: '', BROWSER: '' } };

/** All that the page holds, inflated. */
function contents(work, page = 'page.html') {
    const packs = [...work.read(page, 'utf8').matchAll(/<script [^>]*id="[^>]*>([\w+/=]+)</g)];
    assert.ok(packs.length >= 3);
    return packs.map(([, text]) => zlib.inflateSync(Buffer.from(text, 'base64'))).join();
}

function profileOf(work, ...files) {
    work.write(
        'cg',
        `events: Ir\n${files.map((file, at) => `fl=${file}\nfn=f${at}\n1 10\n`).join('')}`,
    );
}

test('with no display, it prints the path of a page beside the profile', () => {
    const work = new Workspace();
    profileOf(work, 'a.c');
    assert.equal(work.dwell(['view', 'cg'], NO_DISPLAY).stdout, `${work.path('cg.html')}\n`);
    assert.match(work.read('cg.html', 'utf8'), /^<!doctype html>/);
});

test('record --view does both steps, and hands the browser the path as one argument', async () => {
    const work = new Workspace();
    fs.chmodSync(
        work.write('browser', '#!/bin/sh\nprintf %s "$1" > opening; mv opening opened\n'),
        0o755,
    );
    work.record(['true'], {
        flags: ['--view', '-o', 'a $(b).out'],
        env: { BROWSER: work.path('browser') },
    });
    for (let tries = 0; tries < 500 && !work.exists('opened'); tries++)
        await new Promise((done) => setTimeout(done, 20));
    assert.ok(
        decodeURIComponent(work.read('opened', 'utf8')).endsWith(work.path('a $(b).out.html')),
    );
});

test('only files under the allowed folders are embedded, whatever path leads to them', () => {
    const [work, elsewhere] = [new Workspace(), new Workspace()];
    const secret = elsewhere.write('secret.c', 'SECRET\n');
    work.write('own.c', 'OWN\n');
    work.write('.ssh/key', 'SECRET\n');
    fs.symlinkSync(secret, work.path('link.c'));
    fs.symlinkSync(elsewhere.folder, work.path('door'));
    profileOf(
        work,
        'own.c',
        secret,
        'link.c',
        'door/secret.c',
        `../${elsewhere.folder.split('/').pop()}/secret.c`,
        '.ssh/key',
    );

    const { stderr } = work.dwell(['view', 'cg', '-o', 'page.html']);
    assert.match(contents(work), /OWN/);
    assert.doesNotMatch(contents(work), /SECRET/);
    assert.match(stderr, /leaves out.*-I/);
    assert.match(stderr, /holds 1 source file/);

    work.dwell(['view', 'cg', '-o', 'page.html', '-I', elsewhere.folder]);
    assert.match(contents(work), /SECRET/);
    work.dwell(['view', 'cg', '-o', 'page.html', '--no-source']);
    assert.doesNotMatch(contents(work), /OWN/);
});

test('a page never replaces its profile, and an unknown editor is refused', () => {
    const work = new Workspace();
    profileOf(work, 'a.c');
    work.dwell(['view', 'cg', '-o', 'cg'], { status: 2 });
    assert.match(work.read('cg', 'utf8'), /^events/);
    assert.match(
        work.dwell(['view', 'cg', '--editor', 'ed'], { status: 2 }).stderr,
        /vscode, eclipse/,
    );
});

test("the handler of eclipse: links gives Eclipse's launcher the place, and nothing else", () => {
    const work = new Workspace();
    const handler = work.copy('../share/editors/dwell-eclipse-link.sh');
    const env = { ECLIPSE: 'echo' };
    const { stdout } = work.run([handler, 'eclipse://file/a%20b/%24(c).c:12'], { env });
    assert.equal(stdout, '--launcher.openFile /a b/$(c).c:12\n');
    work.run([handler, 'eclipse://file-vm:1'], { env, status: 2 });
});
