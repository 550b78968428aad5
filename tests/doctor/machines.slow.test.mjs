// needs: aarch64-linux-gnu-gcc=gcc-aarch64-linux-gnu arm-linux-gnueabihf-gcc=gcc-arm-linux-gnueabihf
// needs: riscv64-linux-gnu-gcc=gcc-riscv64-linux-gnu i686-linux-gnu-gcc=gcc-i686-linux-gnu
// needs: powerpc-linux-gnu-gcc=gcc-powerpc-linux-gnu
// needs: /usr/aarch64-linux-gnu/lib/libc.a=libc6-dev-arm64-cross
// needs: /usr/arm-linux-gnueabihf/lib/libc.a=libc6-dev-armhf-cross
// needs: /usr/riscv64-linux-gnu/lib/libc.a=libc6-dev-riscv64-cross
// needs: /usr/i686-linux-gnu/lib/libc.a=libc6-dev-i386-cross
// needs: /usr/powerpc-linux-gnu/lib/libc.a=libc6-dev-powerpc-cross
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { build, examine } from './patient.mjs';

// With this flag, only the code itself can tell.
const BY_CODE = '-gno-record-gcc-switches';

for (const [target, flags, link = []] of [
    ['aarch64-linux-gnu', [BY_CODE]],
    ['arm-linux-gnueabihf', [BY_CODE, '-mthumb']],
    ['arm-linux-gnueabihf', [BY_CODE, '-marm']],
    ['riscv64-linux-gnu', [BY_CODE]],
    ['i686-linux-gnu', [BY_CODE, '-fno-pie'], ['-no-pie']],
    ['i686-linux-gnu', []],
    ['powerpc-linux-gnu', [BY_CODE], ['-static']],
    ['powerpc-linux-gnu', []],
]) {
    test(`the file without -pg is named: ${[target, ...flags].join(' ')}`, () => {
        const recipe = { both: ['-O2', '-g', ...flags], main: ['-pg'], link: ['-pg', ...link] };
        const { pg, pg_link } = examine(build({ ...recipe, compiler: `${target}-gcc` }));
        assert.equal(pg.finding, '-pg in some of it; not in part.c');
        assert.equal(pg_link.verdict, 'good');
    });
}
