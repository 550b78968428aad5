// The encoder, on emulated 32- and 64-bit targets of each byte order.
// needs: clang=clang ld.lld=lld qemu-mips=qemu-user
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Workspace, edge, projectRoot, row } from '../support/index.mjs';

const TARGETS = [
    { emulator: 'arm', triple: 'armv6-linux-gnueabi' },
    { emulator: 'mips', triple: 'mips-linux-gnu', flags: ['-fno-pic', '-mno-abicalls', '-G0'] },
    { emulator: 'x86_64', triple: 'x86_64-linux-gnu', flags: ['-mstackrealign'] },
    { emulator: 'aarch64', triple: 'aarch64-linux-gnu' },
    { emulator: 'aarch64_be', triple: 'aarch64_be-linux-gnu' },
];

// The last block's payload, worked out from docs/capture-format.md.
const ZONE_MARK_AND_COUNTER = [
    '81e0ffffff1f', // label 1 begins at 0xfffffff0
    '06020101', // a mark of -1, a tick later
    '070201ffffffffffffffffff01', // a counter at -2^63, a tick later
    '057c', // end, 62 ticks later
].join('');

for (const { emulator, triple, flags = [] } of TARGETS) {
    test(`a capture from ${emulator} reads like any other`, () => {
        const work = new Workspace();
        const firmware = work.compile('capture/programs/firmware.c', {
            compiler: 'clang',
            flags: [
                ...[`--target=${triple}`, `-I${projectRoot}`, '-Os', '-g', '-Wall', '-Werror'],
                ...['-ffreestanding', '-nostdlib', '-static', '-fuse-ld=lld', '-Wl,-e,_start'],
                ...flags,
            ],
        });
        const capture = work.run([`qemu-${emulator}`, firmware], { binary: true }).stdout;
        assert.ok(capture.subarray(0, -4).toString('hex').endsWith(ZONE_MARK_AND_COUNTER));

        const report = work.json(['report', '-', '--exe', firmware], { input: capture });
        assert.equal(row(report, 'compute').self, 54e6);
        assert.equal(row(report, '_start').total, 54e6);

        const file = work.write('device.dwell', capture);
        const graph = work.graph(file, '--exe', firmware);
        assert.equal(edge(graph, '_start', 'compute').calls, 54 * 2 ** 33);
        assert.equal(work.report(file, '--exe', firmware, '--time', '10ms:30ms').total, 20e6);
    });
}
