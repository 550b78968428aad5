// The symbols of other processors, checked against where each function's DWARF says that it is.
// needs: arm-linux-gnueabihf-gcc=gcc-arm-linux-gnueabihf aarch64-linux-gnu-gcc=gcc-aarch64-linux-gnu
// needs: powerpc-linux-gnu-gcc=gcc-powerpc-linux-gnu powerpc64-linux-gnu-gcc=gcc-powerpc64-linux-gnu
// needs: mips-linux-gnu-gcc=gcc-mips-linux-gnu riscv64-linux-gnu-gcc=gcc-riscv64-linux-gnu
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Workspace, row } from '../support/index.mjs';
import { addressesIn, chainsAt, markedLine } from './naming.mjs';

const MIPS_KERNEL = '-mno-abicalls -fno-pic -static';

function build(work, triple, flags) {
    return work.compile('symbols/programs/windows.c', {
        compiler: `${triple}-gcc`,
        flags: ['-O2', '-g', '-nostdlib', '-Wl,-e,main', ...flags.split(' ')],
    });
}

/** `{name, address, size}`, without the bit that selects an instruction set. */
function functionsByDwarf(work, app) {
    const { stdout } = work.run(['readelf', '--debug-dump=info', app]);
    const entries = stdout
        .split('Abbrev Number')
        .filter((entry) => /subprogram[^]*low_pc/.test(entry));
    return entries.map((entry) => ({
        name: entry.match(/DW_AT_name.*: (\w+)/)[1],
        address: Number(BigInt(entry.match(/low_pc *: (\w+)/)[1]) & 0xfffffffen),
        size: Number(entry.match(/high_pc *: (\w+)/)[1]) - 2, // it may count a nop of padding
    }));
}

for (const [triple, flags] of [
    ['arm-linux-gnueabihf', '-mthumb'],
    ['arm-linux-gnueabihf', '-marm -mbig-endian'],
    ['aarch64-linux-gnu', '-mbig-endian'],
    ['riscv64-linux-gnu', '-march=rv32imac -mabi=ilp32 -static'],
    ['powerpc-linux-gnu', '-static'],
    ['powerpc64-linux-gnu', '-static'],
    ['powerpc64-linux-gnu', '-fPIE -pie'],
    ['powerpc64-linux-gnu', '-mcall-aixdesc -static'],
    ['powerpc64-linux-gnu', '-mabi=elfv2 -mlittle-endian'],
    ['mips-linux-gnu', `${MIPS_KERNEL} -Wl,-Ttext-segment=0x80000000`],
    ['mips-linux-gnu', `${MIPS_KERNEL} -mmicromips -EL`],
]) {
    test(`${triple} ${flags}`, () => {
        const work = new Workspace();
        const app = build(work, triple, flags);
        const functions = functionsByDwarf(work, app);
        assert.equal(functions.length, 7);
        const addresses = addressesIn(functions);
        const expected = functions.flatMap(({ name, size }) => Array(size).fill(name));
        const outermost = (chains) => chains.map((chain) => chain.at(-1).name);

        const chains = chainsAt(work, app, addresses);
        assert.deepEqual(outermost(chains), expected);
        const [inlined] = chains.find((chain) => chain.length === 2);
        assert.equal(inlined.name, 'inlined');
        assert.ok([0, 1].includes(inlined.line - markedLine('windows.c', 'inlined')));

        work.run([`${triple}-strip`, '--strip-debug', app], { privileged: true });
        assert.deepEqual(outermost(chainsAt(work, app, addresses)), expected);
    });
}

test('32-bit samples find sign-extended MIPS addresses', () => {
    const work = new Workspace();
    const flags = `${MIPS_KERNEL} -march=mips64 -mabi=64 -EL -Wl,-Ttext-segment=0xffffffff80000000`;
    const app = build(work, 'mips-linux-gnu', flags);
    const { address } = functionsByDwarf(work, app).find(({ name }) => name === 'file_local');
    const words = Buffer.from(new Uint32Array([address, address + 8, 2, 100]).buffer);
    const text = (string, size) => Buffer.from(string.padEnd(size, '\0'));
    const bins = Buffer.from('s\x03\0\x02\0');
    work.write('gmon.out', Buffer.concat([text('gmon\x01', 21), words, text('seconds', 15), bins]));
    assert.equal(row(work.report('gmon.out', '--exe', app), 'file_local').total, 5e7);
});
