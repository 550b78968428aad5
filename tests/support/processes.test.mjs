// The harness must not let a fault pass for success.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Workspace } from './index.mjs';

const work = new Workspace();

test('commands run without privileges, in a folder that they can write to', () => {
    assert.notEqual(work.run(['sh', '-c', 'touch file && id -u']).stdout, '0\n');
});

test('an ending that the test did not name fails it', () => {
    assert.throws(() => work.run(['false']), /ended with 1, not 0/);
    assert.throws(() => work.run(['sleep', '60'], { timeout: 50, status: 'any' }), /timed out/);
});

test("a sanitiser's finding does not pass for exit status 1", () => {
    const flags = ['-g', '-fsanitize=address,undefined'];
    const app = work.compile('support/programs/faults.c', { flags });
    work.run([app, 'none'], { status: 1 });
    for (const fault of ['leak', 'overflow', 'shift']) {
        assert.throws(() => work.run([app, fault], { status: 1 }), /a sanitiser found a fault/);
    }
});
