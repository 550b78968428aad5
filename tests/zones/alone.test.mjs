// What the macros write, as seen in the capture of a program that records itself.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { captures, compileLinked, linkings, runAlone } from '../alone/support.mjs';
import { Workspace, built } from '../support/index.mjs';
import { decode } from './events.mjs';

function record(work, command, env = {}) {
    const result = runAlone(work, command, { env: { DWELL_RATE: '0', ...env } });
    return { ...result, ...decode(work.read('out')) };
}

const count = (story, text) => story.filter((each) => each === text).length;

// prettier-ignore
const afterFineZones = [
    '(made 1', '(valued', '=-7', ')', ')',
    '(made 2', 'submit submit 41', ')',
    '(job', '=9223372036854775807', 'runs 41', ')',
    'mark mark -9223372036854775808', 'counter counter 12', 'frame frame 0',
    '(last', ')', ')',
];
const everything = ['(outer', '(fine', '(finer than usual', 'mark inside 0', ')', ')'].concat(
    afterFineZones,
);

for (const linking of Object.keys(linkings)) {
    test(`every macro is recorded in a program linked ${linking}`, () => {
        const work = new Workspace();
        const app = compileLinked(work, 'zones/programs/every_macro.c', [], linking);
        const { story, labels, threads, stdout, lost } = record(work, [app]);
        assert.deepEqual(story, everything);
        assert.deepEqual([stdout, lost], ['2\n', 0]);
        assert.deepEqual([...threads.values()], ['a name longer than the kernel keeps']);
        const fine = [...labels.values()].find((label) => label.name === 'fine');
        assert.deepEqual([fine.line, fine.level], [26, 2]);
        assert.match(fine.file, /every_macro\.c$/);
        assert.doesNotMatch(work.dwell(['info', 'out']).stderr, /damaged|cut short|lost/);
    });
}

test('settings', async (t) => {
    const work = new Workspace();
    const app = compileLinked(work, 'zones/programs/every_macro.c', []);

    await t.test('a level leaves out the finer zones, and keeps what is in them', () => {
        const { story } = record(work, [app], { DWELL_ZONE_LEVEL: '0' });
        assert.deepEqual(story, ['(outer', 'mark inside 0', ...afterFineZones]);
    });

    await t.test('one that makes no sense is named, and ignored', () => {
        for (const name of ['DWELL_ZONE_LEVEL', 'DWELL_ZONE_BUFFER', 'DWELL_ZONE_WAIT']) {
            for (const value of ['-1', 'K', '4096M', '18446744073709551617']) {
                const { story, stderr } = record(work, [app], { [name]: value });
                assert.match(stderr, new RegExp(`^dwell: ${name}=${value} is not .*\n$`));
                assert.deepEqual(story, everything);
            }
        }
    });
});

test('hazards', async (t) => {
    const work = new Workspace();
    const app = compileLinked(work, 'zones/programs/hazards.c', []);

    await t.test('a zone is recorded if it begins outside a pause', () => {
        const { story } = record(work, [app, 'pause']);
        assert.deepEqual(story, ['(before', ')', '(resumed', ')', 'mark after 0']);
    });

    await t.test('names outlive their library, and are stored once', () => {
        const flags = ['-shared', '-fPIC', `-L${built('lib')}`, '-ldwell'];
        work.compile('zones/programs/plugin.c', { flags, output: 'plugin.so' });
        const { story, labels } = record(work, [app, 'unload']);
        assert.deepEqual(story, ['(plugged', ')', '(plugged', ')']);
        assert.equal([...labels.values()].filter((label) => label.name === 'plugged').length, 1);
    });

    await t.test('the buffers of dead threads are used again', () => {
        const { story, events, stdout } = record(work, [app, 'churn']);
        assert.equal(count(story, '(zone'), 500);
        assert.equal(new Set(events.map((event) => event.thread)).size, 500);
        assert.ok(parseInt(stdout) < 500 * 1024, `${stdout} of address space`);
    });

    await t.test('a signal handler may have zones, and those lost are counted', () => {
        const { story, lost, stdout } = record(work, [app, 'interrupt'], {
            DWELL_ZONE_BUFFER: '64K',
        });
        const kept = count(story, '(zone') + count(story, '(handler');
        assert.equal(kept + lost, Number(stdout));
        assert.equal(count(story, ')'), kept);
        assert.ok(story.every((text, i) => text !== '(handler' || story[i + 1] === ')'));
        assert.ok(count(story, '(handler') > 0);
    });

    await t.test('a jump out of a signal handler does not end the recording', () => {
        assert.equal(record(work, [app, 'jump']).story.at(-1), 'mark after 0');
    });

    await t.test('either clock gives the times of CLOCK_MONOTONIC', () => {
        for (const env of [{}, { DWELL_ZONE_CLOCK: 'system' }]) {
            const lags = record(work, [app, 'time'], env).events.map((e) =>
                Number(e.time - e.value),
            );
            assert.equal(lags.length, 5);
            assert.ok(Math.abs(Math.min(...lags)) < 50_000, `${lags}`);
        }
    });

    await t.test('names beyond the limit share one label', () => {
        const { story, lost } = record(work, [app, 'names']);
        assert.equal(story[2 * 131_070], '(131070');
        assert.deepEqual([count(story, '([too many names]'), lost], [140_000 - 131_071, 0]);
    });

    await t.test('a forked child has only its own zones, with their names', () => {
        const { story } = record(work, [app, 'fork']);
        assert.deepEqual(story, ['(forking', '(zone', ')', 'mark parent 0', ')']);
        const child = decode(work.read(captures(work)[1]));
        assert.deepEqual(child.story, ['(zone', ')', 'mark child 0']);
    });
});
