// The Vita port on Duktape under qemu-arm, against glibc's runtime there.
// needs: /usr/share/duktape/duktape.c=duktape-dev qemu-arm=qemu-user
// needs: arm-linux-gnueabihf-gcc=gcc-arm-linux-gnueabihf /usr/arm-linux-gnueabihf/lib/libc.a=libc6-dev-armhf-cross
import assert from 'node:assert/strict';
import fs from 'node:fs';

import { installSdk } from '../tests/vita/sdk.mjs';
import { inProject } from './support/bench.mjs';

const ENGINE = '/usr/share/duktape';
const SOURCES = [inProject('examples/duktape/main.c'), `${ENGINE}/duktape.c`];
const CODE = ['-O2', '-mcpu=cortex-a9', '-mthumb', '-mfpu=neon', '-fPIE', `-I${ENGINE}`];
const LINUX = 'arm-linux-gnueabihf-gcc';
const STOP_AT_EXIT = `#include <vitagprof.h>
__attribute__((destructor)) static void stop(void) { gprof_stop("ux0:/data/gmon.out", 1); }\n`;

export default function* (bench) {
    const sdk = installSdk(bench);
    const link = (compiler, output, files, ...flags) =>
        bench.compile(files, { compiler, output, flags: [...flags, '-lm'] });
    const objects = (hooks) =>
        SOURCES.map((source, index) => {
            const flags = [...CODE, hooks, '-c'];
            return bench.compile(source, { compiler: LINUX, flags, output: `${index}${hooks}.o` });
        });
    const stop = bench.write('stop.c', STOP_AT_EXIT);
    const counting = objects('-pg');
    const linux = link(LINUX, 'linux', counting, '-pg');
    const counted = link(sdk.gcc, 'counted', [...counting, stop], '-lvitagprof');
    const tracking = objects('-finstrument-functions');
    const tracked = link(sdk.gcc, 'tracked', [...tracking, stop], '-lvitagprof');

    const script = fs.readFileSync(inProject('examples/duktape/workload.js'), 'utf8');
    const oneDay = script.replace(/DAYS = \d+/, 'DAYS = 1');
    bench.write('workload.js', oneDay.replace(/REQUESTS = \d+/, 'REQUESTS = 1000'));
    const qemu = ['qemu-arm', '-cpu', 'cortex-a9', '-L', '/usr/arm-linux-gnueabihf'];
    const refused = { env: { VITA_REFUSE: 'suspend' } };
    const exits = bench.measure([sdk.run, tracked, 'workload.js'], refused);
    const { glibc, unsuspended, ours } = bench.compare(7, {
        glibc: () => bench.measure([...qemu, linux, 'workload.js']),
        unsuspended: () => bench.measure([sdk.run, counted, 'workload.js'], refused),
        ours: () => bench.measure([sdk.run, counted, 'workload.js']),
    });
    const report = bench.report('ux0/data/gmon.out', '--exe', counted);
    assert.ok(report.total > 0 && report.rows.some((each) => each.calls > 10000));

    const peer = { name: 'glibc', value: glibc.cpuNs };
    yield { work: 'CPU time with -pg', unit: 'ns', dwell: ours.cpuNs, peer, ratioAtMost: 1 };
    yield { work: 'the same, with suspending refused', unit: 'ns', dwell: unsuspended.cpuNs, peer };
    yield {
        work: 'CPU time with exits tracked',
        unit: 'ns',
        dwell: exits.cpuNs,
        peer: { name: 'dwell, -pg', value: ours.cpuNs },
    };

    bench.write('empty.js', '0');
    const { stderr } = bench.run([sdk.run, counted, 'empty.js'], {
        env: { VITA_SHOW_MEMORY: '1' },
    });
    const sizes = [...stderr.matchAll(/ of (\d+) bytes/g)].map((match) => Number(match[1]));
    const ram = sizes.reduce((sum, size) => sum + size);
    yield { work: "RAM, with the sampler's stack", unit: 'B', dwell: ram, atMost: 2 ** 20 };
}
