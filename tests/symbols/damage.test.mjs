import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Workspace, built } from '../support/index.mjs';
import { PIECES, addressesIn, functionsOf, hexLines } from './naming.mjs';

const ROUNDS = Number(process.env.DWELL_ROUNDS ?? 8);

const work = new Workspace();
const app = work.compile(PIECES);
const addresses = addressesIn(functionsOf(work, app));

let seed = 1;
const randomBelow = (limit) => (seed = (seed * 48271) % 0x7fffffff) % limit;

function assertSurvives(bytes) {
    const { status, stdout, stderr } = work.run(
        [built('bin/name_addresses'), work.write('damaged', bytes)],
        { input: hexLines(addresses), status: 'any' },
    );
    if (status === 1) return assert.match(stderr, /damaged: not an ELF/);
    assert.equal(status, 0);
    assert.ok(stdout.split('\n').length > addresses.length);
}

/** The headers, and each section that names depend on. */
function partsOf(binary) {
    const listing = work.run(['readelf', '-SW', binary]).stdout;
    const sections = /(\.(?:debug|symtab|strtab|dyn|rela|plt|eh_frame_)\S*) +\w+ +\w+ (\w+) (\w+)/g;
    const table = parseInt(listing.match(/starting at offset (\w+)/)[1], 16);
    return [
        { start: 0, size: 1024 },
        { start: table, size: work.read(binary).length - table },
        ...[...listing.matchAll(sections)].map(([, , start, size]) => ({
            start: parseInt(start, 16),
            size: parseInt(size, 16),
        })),
    ];
}

test('damage anywhere in the ELF or DWARF is survived', () => {
    const parts = partsOf(app);
    assert.ok(parts.length > 10);
    for (const { start, size } of parts) {
        for (let round = 0; round < ROUNDS; round++) {
            const bytes = work.read(app);
            for (let i = 0; i <= round % 8; i++) {
                bytes[start + randomBelow(size)] = [0, 0xff, randomBelow(256)][randomBelow(3)];
            }
            assertSurvives(bytes);
        }
    }
});

test('a binary cut anywhere is survived', () => {
    const bytes = work.read(app);
    for (let size = 0; size < bytes.length; size = size * 2 + 31) {
        assertSurvives(bytes.subarray(0, size));
    }
    assertSurvives(bytes.subarray(0, -1));
});
