// Clang's OpenMP regions are traced to their functions in AArch64 code too. Nothing here is run.
// needs: clang=clang aarch64-linux-gnu-gcc=gcc-aarch64-linux-gnu
// needs: /usr/aarch64-linux-gnu/include/time.h=libc6-dev-arm64-cross
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Workspace } from '../support/index.mjs';
import { chainsAt, functionsOf } from '../symbols/naming.mjs';

for (const build of [['-O2', '-g'], ['-O0', '-g'], ['-O2']]) {
    test(`with ${build.join(' ')}`, () => {
        const work = new Workspace();
        const target = ['--target=aarch64-linux-gnu', '-fopenmp', '-fPIC', '-shared', '-nostdlib'];
        const library = work.compile('tree/programs/regions.c', {
            compiler: 'clang',
            flags: [...target, ...build],
        });
        const regions = functionsOf(work, library).filter((each) => each.name.startsWith('.omp'));
        const addresses = regions.map((each) => each.address).sort((a, b) => a - b);
        const names = chainsAt(work, library, addresses).map((chain) => chain.at(-1).name);
        assert.match(names.join(' '), /^(relax ){2,}(scatter ?){2,}$/);
    });
}
