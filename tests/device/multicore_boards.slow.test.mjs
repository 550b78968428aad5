// The start-up code of the multi-core boards, and the scheduler, without the profiler.
// needs: arm-none-eabi-gcc=gcc-arm-none-eabi riscv64-linux-gnu-gcc=gcc-riscv64-linux-gnu
// needs: qemu-system-arm=qemu-system-arm qemu-system-riscv32=qemu-system-misc
import assert from 'node:assert/strict';
import path from 'node:path';
import { test } from 'node:test';

import { Workspace, projectRoot } from '../support/index.mjs';

const words = (text) => text.trim().split(/\s+/);
const example = (name) => path.join(projectRoot, 'examples', name);

const cortexA9 = {
    folder: 'smp',
    compiler: 'arm-none-eabi-gcc',
    flags: '-mcpu=cortex-a9 -mthumb -mfloat-abi=hard -mfpu=vfpv3-d16',
    qemu: `qemu-system-arm -M vexpress-a9 -m 128M -semihosting
           -audiodev none,id=n -global pl041.audiodev=n`,
};

const riscv = (bits, abi) => ({
    folder: 'riscv',
    compiler: 'riscv64-linux-gnu-gcc',
    flags: `-march=rv${bits}imac_zicsr -mabi=${abi} -mcmodel=medany -fno-pic -no-pie -static
            -Wl,--build-id=none,--no-relax`,
    qemu: `qemu-system-riscv${bits} -M virt -bios none`,
});

function boot({ folder, compiler, flags, qemu }, sources, { status = 0, inTurns = true } = {}) {
    const work = new Workspace();
    const board = example(`${folder}/board`);
    const elf = work.compile([...sources, `${board}/start.S`, `${board}/board.c`], {
        compiler,
        flags: [
            ...words(`${flags} -O2 -Wall -Wextra -Werror -ffreestanding -nostdlib`),
            ...[`-I${board}`, `-I${example(folder)}`, `-T${board}/link.ld`],
        ],
    });
    const command = words(`${qemu} -smp 4 -nic none -display none -monitor none -serial file:uart`);
    if (inTurns) command.push('-icount', 'shift=3,sleep=off');
    work.run([...command, '-kernel', elf], { status });
    return work.read('uart', 'utf8');
}

const boards = { 'Cortex-A9': cortexA9, RV32: riscv(32, 'ilp32'), RV64: riscv(64, 'lp64') };
for (const [name, board] of Object.entries(boards))
    test(`${name}: each of four CPUs runs its job`, () => {
        assert.equal(boot(board, ['device/programs/each_cpu.c'], { status: 7 }), '0123');
    });

for (const inTurns of [true, false])
    test(`tasks migrate with their registers when cores ${inTurns ? 'take turns' : 'race'}`, () => {
        boot(cortexA9, ['device/programs/scheduled.c', example('smp/scheduler.c')], { inTurns });
    });
