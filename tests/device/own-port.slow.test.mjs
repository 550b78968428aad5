// examples/own-port, in QEMU. ports.slow.test.mjs also holds it to what every port must do.
// needs: aarch64-linux-gnu-gcc=gcc-aarch64-linux-gnu qemu-system-aarch64=qemu-system-arm
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { assertNear, assertShare, edge, row } from '../support/index.mjs';
import { Firmware, boards, example } from './boards.mjs';

const boot = (...flags) =>
    new Firmware(boards.A53, example('own-port/main.c'), { flags: ['-O2', ...flags] }).boot();

for (const hooks of ['-pg', '-finstrument-functions'])
    test(`the example gives its known answer with ${hooks}`, () => {
        const firmware = boot(hooks);
        const report = firmware.ask('report');
        assertShare(report, 'three_parts', 75);
        assertShare(report, 'one_part', 25);
        assert.deepEqual(report.notes, []);
        const graph = firmware.ask('graph');
        for (const each of ['three_parts', 'one_part'])
            assert.equal(edge(graph, 'main', each).calls, 500);
        const zone = row(firmware.ask('report', '--by', 'zone'), 'long');
        assertNear(zone.total / row(report, 'three_parts').self, 1, 0.05);
    });

test('a handler that calls dwell_sample() still links with samples compiled out', () => {
    const report = boot('-pg', '-DDWELL_SAMPLES=0').ask('report');
    assert.equal(report.total, 0);
    assert.equal(row(report, 'three_parts').calls, 500);
});
