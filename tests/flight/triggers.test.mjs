// What the program does makes the flight recorder save: slow frames and zones, and dwell_snapshot().
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { describe, test } from 'node:test';

import { Workspace, assertNear, assertNote, built, findRow, row } from '../support/index.mjs';

const library = built('lib');
const app = new Workspace().compile('flight/programs/hitch.c', {
    flags: ['-O2', '-g', `-L${library}`, `-Wl,-rpath,${library}`, '-ldwell'],
});

async function fly(what, ...flags) {
    const work = new Workspace();
    const command = ['record', '--stack-size', '8K', '--last', '3s', ...flags, app, what];
    const { stderr } = await work.startDwell(command).ended;
    return {
        work,
        stderr,
        files: fs.readdirSync(work.folder).sort(),
        zones: (file) => work.report(file, '--by', 'zone'),
    };
}

describe('the flight recorder', { concurrency: true }, () => {
    for (const [trigger, reason] of [
        ['frame>1s', /a frame took \d/],
        ['zone:stall>1s', /the zone stall took \d/],
    ]) {
        test(`on ${trigger} saves the slow frame and the seconds before it, and not the rest`, async () => {
            const flags = ['--trigger', 'zone:before>1m', '--trigger', trigger];
            const { work, stderr, files, zones } = await fly('hitch', ...flags);
            assert.deepEqual(files, ['dwell.1.out', 'dwell.out']);
            assert.match(stderr, new RegExp(`saved dwell\\.1\\.out: ${reason.source}`));

            const saved = zones('dwell.1.out');
            assertNote(saved, reason);
            assert.equal(
                saved.notes.filter((note) => /no begin|still open/.test(JSON.stringify(note)))
                    .length,
                0,
            );
            assert.equal(row(saved, 'stall').calls, 1);
            assert.ok(row(saved, 'stall').total > 1e9);
            assert.equal(row(saved, 'before').calls, 5);
            assert.ok(row(saved, 'filler').calls <= 50);
            assert.equal(row(saved, 'everything').total, 3e9);
            assert.equal(findRow(saved, 'ancient'), undefined);
            assert.equal(findRow(saved, 'after'), undefined);

            const samples = work.report('dwell.1.out');
            assertNear(row(samples, 'culprit').self / 1e6, 60, 20, "the culprit's milliseconds");
            assert.equal(findRow(samples, 'aftermath'), undefined);
            assert.equal(row(zones('dwell.out'), 'after').calls, 5);
        });
    }

    test('saves a frame that is longer than the window whole', async () => {
        const { zones } = await fly('hitch', '--last', '100ms', '--trigger', 'frame>1s');
        assert.ok(row(zones('dwell.1.out'), 'stall').total > 1e9);
    });

    test('saves at each dwell_snapshot()', async () => {
        const { stderr, files, zones } = await fly('snapshots');
        assert.deepEqual(files, ['dwell.1.out', 'dwell.2.out', 'dwell.out']);
        assert.match(stderr, /saved dwell\.2\.out: the program called dwell_snapshot\(\)/);
        const calls = (file) =>
            ['first', 'second', 'third'].map((name) => findRow(zones(file), name)?.calls ?? 0);
        assert.deepEqual(files.map(calls), [
            [3, 0, 0],
            [3, 4, 0],
            [3, 4, 5],
        ]);
    });

    test('makes few captures of a storm of triggers', async () => {
        const flags = ['--trigger', 'frame>1ms', '--max-saves', '2'];
        const { stderr, files, zones } = await fly('storm', ...flags);
        assert.deepEqual(files, ['dwell.1.out', 'dwell.2.out', 'dwell.out']);
        assert.match(stderr, /and triggers fired [\d,]+ more time/);
        assertNote(zones('dwell.out'), /After 2 captures, [\d,]+ more triggers/);
    });

    test('keeps the newest zones, and says so, when memory is short', async () => {
        const saved = (await fly('flood', '--last', '1m', '--last-memory', '1M')).zones(
            'dwell.out',
        );
        assertNote(saved, /of memory held only/);
        assert.ok(row(saved, 'tiny').calls > 50000 && row(saved, 'tiny').calls < 300000);
        assert.equal(row(saved, 'last').calls, 3);
        assert.equal(row(saved, 'everything').calls, 1);
    });

    test('says when a trigger names no zone that ran', async () => {
        const { stderr } = await fly('snapshots', '--trigger', 'zone:frist>1ms');
        assert.match(stderr, /'zone:frist>1ms' could not fire/);
    });
});
