// Past each limit of docs/limits.md the refusal is clear, and comes under a cap on memory and time.
// needs: zstd=zstd
import assert from 'node:assert/strict';
import { test } from 'node:test';
import zlib from 'node:zlib';

import { Workspace, built } from '../support/index.mjs';

const work = new Workspace();
const MB = 1 << 20;
const CPU_SECONDS = 60;
const MOST_MB = 700;

// ASan reserves terabytes of addresses, so it has a cap of its own.
const isSanitised = work.run(['ldd', built('bin/dwell')]).stdout.includes('libasan');
const CAPS = `ulimit -t ${CPU_SECONDS}; ${isSanitised ? `ASAN_OPTIONS=$ASAN_OPTIONS:hard_rss_limit_mb=${2 * MOST_MB}` : `ulimit -v ${MOST_MB << 10}`}`;

/** The profile is what the shell command prints. */
function capped(command, status, words = 'report -') {
    return work.run(['sh', '-c', `${CAPS}; { ${command}; } | "$0" ${words}`, built('bin/dwell')], {
        status,
    });
}

const endless = (start, piece) => `printf '${start}'; yes '${piece}' | tr -d '\\n'`;
const SCOPE = '{"shared":{"frames":[{"name":"f"}]},"profiles":[{"samples":[[';

for (const [what, command, message] of [
    ['a line', endless('a;b 1\\n', 'x'.repeat(99)), /over 67,108,864 bytes in one line/],
    [
        'a line of a Callgrind file',
        endless('events: Ir\\nfn=', 'x'.repeat(99)),
        /bytes in one line/,
    ],
    [
        'a name',
        `printf 'a;b 1\\n'; head -c ${2 * MB} /dev/zero | tr '\\0' x; echo ' 1'`,
        /bytes in one name/,
    ],
    ['a string of JSON', endless('[{"name":"', 'x'.repeat(99)), /bytes in one string/],
    [
        'a folded stack',
        `printf 'a;b 1\\n'; yes 'f;' | head -n 9000000 | tr -d '\\n'; echo 'f 1'`,
        /frames in one stack/,
    ],
    ["speedscope's stack", endless(SCOPE, '0,'), /frames in one stack/],
    [
        "perf script's stack",
        `echo 'app 1 1.5: 1 cycles:'; yes ' 11 f (/app)'`,
        /frames in one stack/,
    ],
    ['decompression', 'zstd -q -1 < /dev/zero', /over 1,000 bytes of data for each compressed one/],
])
    test(`${what} without end is refused`, () => assert.match(capped(command, 1).stderr, message));

test("so is pprof's stack", () => {
    const frames = Buffer.alloc(2 * MB, 1);
    const sample = Buffer.concat([
        Buffer.from('0a80808001', 'hex'),
        frames,
        Buffer.from('1001', 'hex'),
    ]);
    const head = Buffer.from('0a02080122020801320032016112' + '87808001', 'hex');
    work.write('deep', zlib.gzipSync(Buffer.concat([head, sample])));
    assert.match(capped('cat deep', 1).stderr, /frames in one stack/);
});

test('a deep stack and deep zones go through every command with a small stack of our own', () => {
    const depth = 30_000;
    work.write(
        'stack',
        `${Array.from({ length: depth }, (_, at) => `f${at % 5000}`).join(';')} 7\n`,
    );
    work.write(
        'zones',
        JSON.stringify(
            Array.from({ length: depth }, (_, ts) => ({
                ph: 'X',
                name: 'z',
                ts,
                dur: 2 * (depth - ts),
            })),
        ),
    );
    const formats = ['callgrind', 'chrome', 'dot', 'dwell', 'folded', 'pprof', 'speedscope', 'svg'];
    const commands = [
        'report',
        'graph',
        'tree',
        'info',
        'view -o out',
        ...formats.map((to) => `export --to ${to} -o out`),
    ];
    const runs = [
        ...commands.flatMap((words) => [`${words} stack`, `${words} zones`]),
        'diff stack stack',
        'report --by zone zones',
        'tree --by zone zones',
    ];
    for (const words of runs)
        work.run(['sh', '-c', `ulimit -s 512; "$0" ${words} > printed`, built('bin/dwell')]);
    assert.equal(work.report('stack').rows.length, 5000);
});

test('a profile that names a device or a pipe as its program does not open it', () => {
    work.run(['mkfifo', 'pipe']);
    const words = Buffer.from(
        new BigUint64Array([0n, 3n, 0n, 1000n, 0n, 1n, 1n, 0x1010n, 0n, 1n, 0n]).buffer,
    );
    work.write(
        'legacy',
        Buffer.concat([words, Buffer.from(`1000-2000 r-xp 0 0:0 1 ${work.path('pipe')}\n`)]),
    );
    const script = '(echo opened > pipe) & "$0" report legacy; kill -0 $! && cat pipe';
    assert.match(
        work.run(['sh', '-c', script, built('bin/dwell')]).stdout,
        /pipe\+0x10[^]*opened\n$/,
    );
});
