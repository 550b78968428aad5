// needs: qemu-arm=qemu-user
// needs: aarch64-linux-gnu-gcc=gcc-aarch64-linux-gnu /usr/aarch64-linux-gnu/lib/libc.a=libc6-dev-arm64-cross
// needs: arm-linux-gnueabihf-gcc=gcc-arm-linux-gnueabihf /usr/arm-linux-gnueabihf/lib/libc.a=libc6-dev-armhf-cross
// needs: i686-linux-gnu-gcc=gcc-i686-linux-gnu /usr/i686-linux-gnu/lib/libc.a=libc6-dev-i386-cross
// needs: powerpc-linux-gnu-gcc=gcc-powerpc-linux-gnu /usr/powerpc-linux-gnu/lib/libc.a=libc6-dev-powerpc-cross
// needs: riscv64-linux-gnu-gcc=gcc-riscv64-linux-gnu /usr/riscv64-linux-gnu/lib/libc.a=libc6-dev-riscv64-cross
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Workspace } from '../support/index.mjs';

function disassemble(triple, emulator, ...extra) {
    const space = new Workspace();
    const flags = ['-O2', '-g', '-pg', '-static', ...extra];
    const program = space.compile('annotate/programs/lines.c', {
        compiler: `${triple}-gcc`,
        flags,
    });
    space.run([`qemu-${emulator}`, program]);
    return space.dwell([
        'annotate',
        'gmon.out',
        '--exe',
        program,
        '--asm',
        '-f',
        'main',
        '-C',
        '99',
    ]);
}

for (const [call, ...target] of [
    ['bl', 'aarch64-linux-gnu', 'aarch64'],
    ['bl', 'arm-linux-gnueabihf', 'arm', '-marm'],
    ['bl', 'arm-linux-gnueabihf', 'arm', '-mthumb'],
    ['calll?', 'i686-linux-gnu', 'i386'],
    ['bl', 'powerpc-linux-gnu', 'ppc'],
]) {
    test(`${target.join(' ')}: calls are named and loops have arrows`, () => {
        const { stdout } = disassemble(...target);
        assert.match(stdout, new RegExp(` ${call} +#?0x[0-9a-f]+ <leaf>\n`));
        assert.match(stdout, /(,|╭)(-|─)*>/);
    });
}

test('RISC-V is disassembled, or a note says that it takes a later Capstone', () => {
    const { stdout, stderr } = disassemble('riscv64-linux-gnu', 'riscv64');
    assert.match(stdout, /(->|→) leaf\n/);
    assert.match(stdout + stderr, /<leaf>|is for RISC-V, which Capstone 4/);
});
