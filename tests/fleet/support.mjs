// What the tests of rotation, commands and pushing share.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

import { Workspace, built } from '../support/index.mjs';

export function compileTicking() {
    const library = built('lib');
    return new Workspace().compile('fleet/programs/ticking.c', {
        flags: ['-O2', '-g', '-pg', `-L${library}`, `-Wl,-rpath,${library}`, '-ldwell'],
    });
}

/** The numbered captures, in order. */
export function pieces(work) {
    return fs
        .readdirSync(work.folder)
        .filter((name) => /^dwell\.\d+\.out$/.test(name))
        .sort((a, b) => a.split('.')[1] - b.split('.')[1]);
}

export async function until(what, holds) {
    for (let tries = 0; !holds(); tries++) {
        assert.ok(tries < 1200, `waited in vain for ${what}`);
        await sleep(50);
    }
}
