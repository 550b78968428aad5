// AArch64 stacks, saved under an emulator and unwound here.
// needs: aarch64-linux-gnu-gcc=gcc-aarch64-linux-gnu qemu-aarch64=qemu-user
// needs: /usr/aarch64-linux-gnu/include/stdio.h=libc6-dev-arm64-cross
import { test } from 'node:test';

import { Workspace } from '../support/index.mjs';
import { assertRoute, routes } from './routes.mjs';

const root = '/usr/aarch64-linux-gnu';

for (const flags of [
    '-O2',
    '-O0',
    '-O2 -static',
    '-O2 -fomit-frame-pointer',
    '-O2 -mbranch-protection=standard',
    '-O2 -mbranch-protection=pac-ret+leaf+b-key',
    '-O2 -mbranch-protection=standard -fno-asynchronous-unwind-tables -fno-unwind-tables',
]) {
    test(`AArch64 stacks are exact with ${flags}`, () => {
        const work = new Workspace();
        const options = { compiler: 'aarch64-linux-gnu-gcc', flags: flags.split(' ') };
        const app = work.compile('unwind/programs/save.c', options);
        const command = ['qemu-aarch64', '-cpu', 'max', '-L', root, app];
        for (const route of Object.keys(routes)) assertRoute(work, command, route, { root });
    });
}
