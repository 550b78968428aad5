// What the tests of `dwell record --exact` share.
import fs from 'node:fs';

import { Workspace, built } from '../support/index.mjs';

export const LIVES = 'valgrind/programs/lives.c';

export class ExactWorkspace extends Workspace {
    /** lives.c without its calls to the runtime, unless the flags link that. */
    lives(output, flags = [], options = {}) {
        const runtime = flags.includes('-ldwell')
            ? [`-L${built('lib')}`, `-Wl,-rpath,${built('lib')}`]
            : ['-DDWELL_DISABLE'];
        const all = ['-O2', '-g', '-pthread', ...runtime, ...flags];
        return this.compile(LIVES, { flags: all, output, ...options });
    }

    /** Valgrind's files go into this folder, where `leftovers` sees them. */
    exact(command, { flags = [], ...options } = {}) {
        const env = { TMPDIR: this.folder };
        return this.record(command, { flags: ['--exact', ...flags], env, ...options });
    }

    leftovers() {
        return fs.readdirSync(this.folder).filter((name) => /dwell-|gmon|grind|core/.test(name));
    }
}

/** The number of the line of a test program that holds `text`. */
export function lineOf(program, text) {
    const source = fs.readFileSync(new URL(`../${program}`, import.meta.url), 'utf8');
    return source.split('\n').findIndex((line) => line.includes(text)) + 1;
}
