// A thread that was asked to wait for room does not wait for ever.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { compileLinked } from '../alone/support.mjs';
import { Workspace, assertNote, row } from '../support/index.mjs';

test('a recorder that stops reading holds the program up once, and then zones are dropped', () => {
    const work = new Workspace();
    const app = compileLinked(work, 'zones/programs/hazards.c', []);
    const env = { DWELL_ZONE_WAIT: '1', DWELL_ZONE_BUFFER: '1K' };
    assert.ok(Number(work.record([app, 'outlast'], { env }).stdout) >= 5);
    const report = work.report('--by', 'zone');
    const dropped = (10_000 - row(report, 'zone').calls).toLocaleString('en-US');
    assertNote(report, new RegExp(`^${dropped} .*(lost|dropped)`));
});
