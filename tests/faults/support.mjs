// A workspace with profiles to read, every command that writes, and ways to make one go wrong.
import assert from 'node:assert/strict';
import fs from 'node:fs';

import { Workspace, built } from '../support/index.mjs';

export const RIGHT_SUM = /^sum 4002000$/m;
export const EXPORTS = [
    'callgrind',
    'chrome',
    'dot',
    'dwell',
    'folded',
    'gmon',
    'pprof',
    'speedscope',
    'svg',
];

/** Each is the words of a command, and the file that it writes. */
export const WRITERS = [
    ...EXPORTS.map((format) => [`export --to ${format} -o out`, 'out']),
    ['merge dwell.out dwell.out -o out', 'out'],
    ['view -o out', 'out'],
    ['gprof -s summing gmon.out', 'gmon.sum'],
].map(([words, output]) => [words.split(' '), output]);

export const PRINTERS = [
    'report',
    'report --format json',
    'graph',
    'tree --format csv',
    'annotate --function add_up',
    'frames',
    'info',
    'diff dwell.out dwell.out',
    'gprof summing gmon.out',
    'export --to pprof -o -',
    'merge dwell.out -o -',
    'view -o -',
].map((words) => words.split(' '));

/** Returns a function that gives whole numbers from `low` to `high`, the same ones for a seed. */
export function seeded(seed) {
    return (low, high) => {
        seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
        return low + Math.floor((seed / 2 ** 32) * (high - low + 1));
    };
}

export class Bench extends Workspace {
    app = this.compile(this.copy('faults/programs/summing.c'), {
        flags: ['-O2', '-g', '-pg', '-pthread', built('lib/libdwell.a')],
    });
    injector = this.compile('faults/programs/inject.c', {
        flags: ['-D_GNU_SOURCE', '-shared', '-fPIC'],
    });

    constructor() {
        super();
        this.record([this.app]);
        this.dwell(['export', '--to', 'gmon', '-o', 'gmon.out']);
    }

    /** Runs dwell as "$@" in a shell script. */
    inShell(script, args, options) {
        return this.run(['sh', '-c', script, 'sh', built('bin/dwell'), ...args], options);
    }

    /** `fault` holds the variables of programs/inject.c. Libraries may leak on their way out of one. */
    inject(args, fault) {
        const ASAN_OPTIONS = 'exitcode=86:verify_asan_link_order=0:detect_leaks=0';
        const env = {
            LD_PRELOAD: this.injector,
            ASAN_OPTIONS,
            DWELL_THREADS: '1',
            TMPDIR: this.folder,
            ...fault,
        };
        return this.dwell(args, { env, status: 'any' });
    }

    /** The result of a sound run, with how many allocations came `early`, before any output, and in `all`. */
    rehearse(args) {
        const result = this.inject(args, { FAULT_COUNTS: 'counts' });
        assert.equal(result.status, 0, result.stderr);
        const [early, all] = this.read('counts', 'utf8').split(' ').map(Number);
        assert.ok(all > early, 'the injector saw no allocations');
        return { ...result, early, all };
    }

    /** Puts a file there that dwell may replace. */
    writeEarlier(output) {
        fs.rmSync(this.path(output), { force: true });
        fs.chmodSync(this.write(output, 'earlier'), 0o666);
    }

    assertNoTemporary(what) {
        const left = fs.readdirSync(this.folder).filter((name) => name.startsWith('.dwell-'));
        left.forEach((name) => fs.rmSync(this.path(name)));
        assert.deepEqual(left, [], what);
    }

    assertUntouched(output, what) {
        this.assertNoTemporary(what);
        assert.ok(this.read(output, 'latin1') === 'earlier', `${output} was replaced: ${what}`);
    }
}
