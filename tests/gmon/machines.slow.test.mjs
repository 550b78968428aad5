// glibc's gmon.out from other processors, which qemu-user stands in for.
// needs: qemu-arm=qemu-user
// needs: i686-linux-gnu-gcc=gcc-i686-linux-gnu /usr/i686-linux-gnu/lib/gcrt1.o=libc6-dev-i386-cross
// needs: aarch64-linux-gnu-gcc=gcc-aarch64-linux-gnu
// needs: /usr/aarch64-linux-gnu/lib/gcrt1.o=libc6-dev-arm64-cross
// needs: arm-linux-gnueabihf-gcc=gcc-arm-linux-gnueabihf
// needs: /usr/arm-linux-gnueabihf/lib/gcrt1.o=libc6-dev-armhf-cross
// needs: riscv64-linux-gnu-gcc=gcc-riscv64-linux-gnu
// needs: /usr/riscv64-linux-gnu/lib/gcrt1.o=libc6-dev-riscv64-cross
// needs: powerpc-linux-gnu-gcc=gcc-powerpc-linux-gnu
// needs: /usr/powerpc-linux-gnu/lib/gcrt1.o=libc6-dev-powerpc-cross
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Workspace, edge } from '../support/index.mjs';

for (const [emulator, triple, ...flags] of [
    ['i386', 'i686-linux-gnu'],
    ['aarch64', 'aarch64-linux-gnu'],
    ['arm', 'arm-linux-gnueabihf', '-mthumb'],
    ['arm', 'arm-linux-gnueabihf', '-marm'],
    ['riscv64', 'riscv64-linux-gnu'],
    ['riscv64', 'riscv64-linux-gnu', '-mno-relax'],
    ['ppc', 'powerpc-linux-gnu'],
]) {
    test(`each call finds its function: ${[emulator, ...flags].join(' ')}`, () => {
        const work = new Workspace();
        const app = work.compile('gmon/programs/neighbours.c', {
            compiler: `${triple}-gcc`,
            flags: ['-Os', '-g', '-pg', ...flags],
        });
        work.run([`qemu-${emulator}`, '-L', `/usr/${triple}`, app]);
        const graph = work.graph('gmon.out', '--exe', app);
        for (let n = 2; n <= 17; n++) {
            assert.equal(edge(graph, `caller_${n}`, 'target').calls, n);
            assert.equal(edge(graph, 'main', `caller_${n}`).calls, n);
        }
        assert.doesNotMatch(JSON.stringify(graph.notes), /does not seem/);
    });
}
