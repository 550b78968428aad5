// `dwell gprof` against each processor's own GNU gprof. qemu-user stands in for the processors.
// needs: qemu-arm=qemu-user
// needs: i686-linux-gnu-g++=g++-i686-linux-gnu
// needs: arm-linux-gnueabihf-g++=g++-arm-linux-gnueabihf
// needs: aarch64-linux-gnu-g++=g++-aarch64-linux-gnu
// needs: powerpc-linux-gnu-g++=g++-powerpc-linux-gnu
// needs: powerpc64-linux-gnu-g++=g++-powerpc64-linux-gnu
// needs: mips-linux-gnu-g++=g++-mips-linux-gnu
// needs: riscv64-linux-gnu-g++=g++-riscv64-linux-gnu
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Subject } from './peer.mjs';

const PPC64 = { emulator: 'ppc64', triple: 'powerpc64-linux-gnu' };

for (const machine of [
    { emulator: 'i386', triple: 'i686-linux-gnu' },
    { emulator: 'arm', triple: 'arm-linux-gnueabihf', flags: ['-mthumb'] },
    { emulator: 'arm', triple: 'arm-linux-gnueabihf', flags: ['-marm'] },
    { emulator: 'aarch64', triple: 'aarch64-linux-gnu' },
    { emulator: 'ppc', triple: 'powerpc-linux-gnu' },
    { ...PPC64, flags: ['-DWITHOUT_STATICS'], adjust: (text) => text.replace(/ \.(?=\w)/g, ' ') },
    { emulator: 'mips', triple: 'mips-linux-gnu' },
    { emulator: 'riscv64', triple: 'riscv64-linux-gnu' },
]) {
    test(`the same report: ${[machine.emulator, ...(machine.flags ?? [])].join(' ')}`, () => {
        const subject = new Subject(machine);
        subject.assertSameFigures();
        subject.assertSameReport(1);
    });
}

test("PPC64's static functions keep their calls", () => {
    const text = new Subject(PPC64).ours(['-b', '-p', 'app']);
    assert.match(text, / 47 .* is_odd\n/);
    assert.equal(text.match(/ helper\n/g).length, 2);
});
