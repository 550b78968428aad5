// needs: ld.lld=lld /usr/lib/debug/.build-id=libc6-dbg
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Workspace } from '../support/index.mjs';
import { PIECES, addressesIn, chainsAt, functionsOf } from './naming.mjs';

const work = new Workspace();
const libc = work.run(['gcc', '-print-file-name=libc.so.6']).stdout.trim();

/** nm's functions, each with the `frame` that dwell gives its first address. */
function namedFunctions(binary, functions = functionsOf(work, binary)) {
    const starts = functions.map(({ address }) => address);
    const chains = chainsAt(work, binary, starts);
    return functions.map((each, i) => ({ ...each, frame: chains[i].at(-1) }));
}

const distinctIds = (functions) => new Set(functions.map(({ frame }) => frame.id)).size;
const piecesOf = (functions, source) =>
    functions.filter(({ name }) => name.split('.')[0] === source);

for (const flags of [['-g'], ['-g0'], ['-g0', '-fvisibility=hidden', '-fPIC', '-shared']]) {
    const functions = namedFunctions(work.compile(PIECES, { flags: ['-O2', ...flags] }));

    test(`${flags.join(' ')}: clones fold into their source function`, () => {
        for (const [source, suffix] of [
            ['takes_member', '.isra'],
            ['takes_constant', '.constprop'],
            ['has_early_exit', '.part'],
            ['has_cold_path', '.cold'],
        ]) {
            const pieces = piecesOf(functions, source);
            assert.ok(
                pieces.some(({ name }) => name.includes(suffix)),
                `GCC made no ${suffix} of ${source}`,
            );
            assert.equal(pieces[0].frame.name, source);
            assert.equal(distinctIds(pieces), 1, source);
        }
    });

    test(`${flags.join(' ')}: static functions of one name stay apart`, () => {
        const frames = piecesOf(functions, 'helper').map(({ frame }) => frame);
        assert.deepEqual(
            frames.map(({ name }) => name),
            ['helper', 'helper'],
        );
        assert.notEqual(frames[0].id, frames[1].id);
    });

    test(`${flags.join(' ')}: an alias goes by its public name`, () => {
        assert.equal(piecesOf(functions, '__private_name')[0].frame.name, 'public_name');
    });
}

for (const debug of ['-g', '-g0']) {
    test(`${debug}: static functions that LTO renamed get their name back, and stay apart`, () => {
        const app = work.compile(PIECES, { flags: ['-O2', debug, '-flto', '-flto-partition=max'] });
        const helpers = piecesOf(namedFunctions(app), 'helper');
        assert.ok(
            helpers.every(({ name, frame }) => /lto_priv/.test(name) && frame.name === 'helper'),
        );
        assert.equal(distinctIds(helpers), 2);
    });
}

test('static functions stay apart even if their files have one name and no DWARF', () => {
    const second = work.write('other/pieces.c', work.read(work.copy(PIECES[1])));
    const app = work.compile([PIECES[0], second], { flags: ['-O2'] });
    assert.equal(distinctIds(piecesOf(namedFunctions(app), 'helper')), 2);
});

test("libc's functions have their usual names, and lines from the file with its build id", () => {
    const listing = work.run(['nm', '-D', '--defined-only', libc]).stdout;
    const wanted = [
        'malloc',
        'free',
        'calloc',
        'read',
        'puts',
        'printf',
        'fopen',
        'qsort',
        'strtol',
    ];
    const functions = wanted.map((name) => ({
        address: parseInt(listing.match(new RegExp(`^(\\w+) . ${name}@@`, 'm'))[1], 16),
    }));
    const frames = namedFunctions(libc, functions).map(({ frame }) => frame);
    assert.deepEqual(
        frames.map(({ name }) => name),
        wanted,
    );
    assert.equal(frames[0].file, 'malloc.c');
});

/** The names of the stubs that objdump shows calls to, by address. */
function stubsCalledIn(binary) {
    const listing = work.run(['objdump', '-d', binary]).stdout;
    const calls = [...listing.matchAll(/call +(\w+) <(.*@plt)>/g)];
    return new Map(calls.map(([, address, name]) => [parseInt(address, 16), name]));
}

for (const flag of ['-Wl,-z,lazy', '-Wl,-z,now', '-Wl,-z,ibtplt', '-fuse-ld=lld']) {
    test(`${flag}: stubs are named after what they call`, { skip: process.arch !== 'x64' }, () => {
        const app = work.compile(PIECES, { flags: ['-O2', flag] });
        const stubs = stubsCalledIn(app);
        assert.ok([...stubs.values()].includes('strlen@plt'));
        assert.deepEqual(
            chainsAt(work, app, [...stubs.keys()]).map(([{ name }]) => name),
            [...stubs.values()],
        );
    });
}

test(
    "libc's stubs for its own string functions are named",
    { skip: process.arch !== 'x64' },
    () => {
        const listing = work.run(['objdump', '-d', '-j', '.plt', libc]).stdout;
        const stubs = [...listing.matchAll(/^(\w+) <\*ABS\*.*@plt>:/gm)];
        const addresses = stubs.map(([, address]) => parseInt(address, 16));
        const names = chainsAt(work, libc, addresses).map(([{ name }]) => name);
        assert.ok(names.includes('strlen@plt') && names.includes('memmove@plt'), names.join(' '));
    },
);

test('code with no symbol is named by module and offset, never after its neighbour', () => {
    const library = work.compile(PIECES, { flags: ['-O2', '-fPIC', '-shared'] });
    const functions = functionsOf(work, library).filter(({ name }) => !name.endsWith('_name'));
    work.run(['strip', '-o', 'libbare.so', library], { privileged: true });
    for (const each of functions) {
        const isLocal = /\.|^helper$|^takes_/.test(each.name);
        const expected = isLocal ? `libbare.so+0x${each.address.toString(16)}` : each.name;
        const names = chainsAt(work, 'libbare.so', addressesIn([each])).map(([{ name }]) => name);
        assert.deepEqual([...new Set(names)], [expected]);
    }
});
