// Programs that MinGW linked. They are read, but never run.
// needs: x86_64-w64-mingw32-gcc=gcc-mingw-w64-x86-64-win32
// needs: i686-w64-mingw32-gcc=gcc-mingw-w64-i686-win32
import assert from 'node:assert/strict';
import path from 'node:path';
import { test } from 'node:test';

import { Workspace, built, projectRoot, row } from '../support/index.mjs';
import { chainsAt, hexLines, markedLine } from './naming.mjs';

const SOURCE = 'symbols/programs/windows.c';
const NAMES = 'file_local local_standard_call standard_call fast_call weak_one eight_ch main';

/** A gmon.out with one call from the first address to the second. */
function oneCall(width, from, to) {
    const word = (value) => Buffer.from(new BigUint64Array([BigInt(value)]).buffer, 0, width);
    const header = Buffer.from('gmon\x01'.padEnd(20, '\0') + '\x01');
    return Buffer.concat([header, word(from), word(to), Buffer.from([9, 0, 0, 0])]);
}

for (const [machine, width] of Object.entries({ i686: 4, x86_64: 8 })) {
    const work = new Workspace();
    const tool = (name, ...args) =>
        work.run([`${machine}-w64-mingw32-${name}`, ...args], { privileged: true }).stdout;
    const build = (flags) =>
        work.compile(SOURCE, {
            compiler: `${machine}-w64-mingw32-gcc`,
            flags: ['-O2', ...flags],
            output: 'app.exe',
        });
    const addressOf = (app, name) =>
        parseInt(tool('nm', app).match(`(\\w+) [tT] (\\.weak\\.)?[_@]?${name}\\b`)[1], 16);

    function assertInlinedCall(app, start) {
        const addresses = Array.from({ length: 16 }, (_, offset) => start + offset);
        const chain = chainsAt(work, app, addresses).find((each) => each.length === 2);
        assert.deepEqual(
            chain.map(({ name, file, line }) => [name, file, line]),
            [
                ['inlined', 'windows.c', markedLine('windows.c', 'inlined')],
                ['file_local', 'windows.c', markedLine('windows.c', 'inlining')],
            ],
        );
    }

    for (const flags of [['-g0'], ['-g0', '-ffunction-sections'], ['-g', '-pg']]) {
        test(`${machine}: names lose their decoration: ${flags.join(' ')}`, () => {
            const app = build(flags);
            const addresses = NAMES.split(' ').map((name) => addressOf(app, name) + 1);
            const names = chainsAt(work, app, addresses).map((chain) => chain.at(-1).name);
            assert.equal(names.join(' '), NAMES);
        });
    }

    for (const flags of [['-gdwarf-4'], ['-gdwarf-5', '-Wl,--image-base=0x30000000']]) {
        test(`${machine}: lines and inlined calls: ${flags.join(' ')}`, () => {
            const mapping = `-fdebug-prefix-map=${path.join(projectRoot, '/')}=C:/project/`;
            const app = build([...flags, mapping]);
            const start = addressOf(app, 'file_local');
            assertInlinedCall(app, start);
            const { stdout } = work.run([built('bin/name_addresses'), app], {
                input: hexLines([start]),
            });
            assert.match(stdout, /\|C:\/project\/tests\/symbols\/programs\/windows\.c:/);
        });
    }

    test(`${machine}: a stripped program is named by its debug link`, () => {
        const app = build(['-g']);
        const start = addressOf(app, 'file_local');
        tool('objcopy', '--only-keep-debug', app, 'app.debug');
        tool('objcopy', '--strip-all', app);
        assert.equal(chainsAt(work, app, [start])[0][0].name, `app.exe+0x${start.toString(16)}`);
        tool('objcopy', '--add-gnu-debuglink=app.debug', app);
        assertInlinedCall(app, start);
    });

    test(`${machine}: the program and its listing name a gmon.out alike`, () => {
        const app = build([]);
        const [from, to] = ['eight_ch', 'standard_call'].map((name) => addressOf(app, name));
        work.write('gmon.out', oneCall(width, from + 4, to));
        work.write('app.syms', tool('nm', app));
        assert.equal(row(work.report('gmon.out', '--exe', app), 'standard_call').calls, 9);
        assert.equal(row(work.report('gmon.out', '--symbols=app.syms'), 'standard_call').calls, 9);
    });

    test(`${machine}: a cut program is refused, and no damage crashes`, () => {
        const app = build(['-g']);
        const whole = work.read(app);
        const input = hexLines([addressOf(app, 'file_local')]);
        const name = (bytes, status) =>
            work.run([built('bin/name_addresses'), work.write('bad.exe', bytes)], {
                input,
                status,
            });
        for (const size of [2, 100, 200, 500, 3000, whole.length - 9000, whole.length - 1]) {
            assert.match(name(whole.subarray(0, size), 1).stderr, /bad\.exe: .*cut short.* in its/);
        }
        const header = whole.readUInt32LE(0x3c);
        const symbols = whole.readUInt32LE(header + 12);
        const steps = (start, count) => Array.from({ length: count }, (_, i) => start + 5 * i);
        for (const at of [
            ...steps(header, 10),
            ...steps(header + 248, 20),
            ...steps(symbols, 20),
        ]) {
            name(Buffer.from(whole).fill(0xff, at, at + 3), 'any');
        }
    });
}
