// Slow only because the kernel takes seconds to hand out the memory.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Workspace } from '../support/index.mjs';

for (const sampler of ['perf', 'signal']) {
    test(`a process of 2 GB can fork under the ${sampler} sampler at the highest rate`, () => {
        const work = new Workspace();
        const app = work.compile('harmless/programs/large_fork.c');
        const { stdout } = work.record([app], { flags: ['--sampler', sampler, '-F', '20k'] });
        assert.equal(stdout, '111\n');
    });
}
