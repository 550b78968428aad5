// Exact stacks from saved threads: with few registers known, and with no unwind tables.
// needs: clang=clang
import { test } from 'node:test';

import { Workspace } from '../support/index.mjs';
import { assertRoute, routes } from './routes.mjs';

const skip = process.arch !== 'x64';

for (const compiler of ['gcc', 'clang']) {
    for (const [known, flags] of [
        ['sp', '-O2'],
        ['sp', '-O0'],
        ['sp', '-O2 -pg'],
        ['sp', '-O2 -fno-omit-frame-pointer -fstack-clash-protection -fcf-protection'],
        ['all', '-O2 -fno-asynchronous-unwind-tables'],
        ['all', '-O0 -fno-asynchronous-unwind-tables'],
    ]) {
        const from = known === 'sp' ? 'sp and pc alone' : 'all registers';
        test(`stacks are exact from ${from}: ${compiler} ${flags}`, { skip }, () => {
            const work = new Workspace();
            const options = { compiler, flags: flags.split(' ') };
            const app = work.compile('unwind/programs/save.c', options);
            for (const route of Object.keys(routes)) assertRoute(work, [app], route, { known });
        });
    }
}
