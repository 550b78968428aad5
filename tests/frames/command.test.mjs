import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Workspace, built } from '../support/index.mjs';
import { oddName, recordLoop } from './support.mjs';

const work = recordLoop();
const frames = work.json(['frames']);
const causes = (report, frame, kind) =>
    report.causes.filter((cause) => cause.frame === frame && cause.kind === kind);

test('frames are numbered from 1, and each ends where the next starts', () => {
    assert.equal(frames.frames, 20);
    frames.rows.forEach((row, i) => {
        assert.equal(row.frame, i + 1);
        if (i) assert.equal(row.start, frames.rows[i - 1].start + frames.rows[i - 1].duration);
    });
    const csv = work.dwell(['frames', '--format', 'csv']).stdout.trimEnd().split('\n');
    assert.equal(csv[0], 'frame,start,duration,slow,process,pid');
    assert.equal(csv.length, 21);
});

test("a slow frame is traced to another thread's zone and function", () => {
    const load = causes(frames, 7, 'zone').find((cause) => cause.name === 'load');
    assert.ok(load.value >= 399e6);
    assert.equal(load.typical, 0);
    assert.equal(causes(frames, 7, 'function')[0].name, 'load_level');
    assert.equal(causes(frames, 7, 'mark')[0].name, oddName);
});

test('a frame that slept is said to have waited', () => {
    assert.equal(causes(frames, 15, 'zone')[0].name, '[outside zones]');
    assert.deepEqual(causes(frames, 15, 'function'), []);
    const text = work.dwell(['frames', '--limit', '0']).stdout;
    const paragraph = (frame) => text.split('\n\n').find((p) => p.startsWith(`Frame ${frame},`));
    assert.match(paragraph(15), /mostly waiting.*--wall/);
    assert.ok(!text.includes('\x1b'));
});

test('--thread keeps the frames, and narrows their causes', () => {
    const main = work.json(['frames', '--thread', 'main']);
    assert.equal(main.frames, 20);
    const names = causes(main, 7, 'zone').map((cause) => cause.name);
    assert.equal(names[0], 'update');
    assert.ok(!names.includes('load'));
});

test('frames keep their numbers under --time', () => {
    const range = `${frames.rows[3].start - 1}ns:${frames.rows[10].start}ns`;
    const times = (rows) => rows.map((row) => [row.frame, row.duration]);
    assert.deepEqual(
        times(work.json(['frames', '--time', range]).rows),
        times(frames.rows.slice(3, 10)),
    );
});

test('the command that it suggests shows the frame, of one file or of several', () => {
    work.write('again.dwell', work.read('dwell.out'));
    for (const files of [[], ['again.dwell'], ['again.dwell', 'dwell.out']]) {
        const text = work.dwell([
            'frames',
            '--time',
            `:${frames.rows[10].start}ns`,
            ...files,
        ]).stdout;
        const command = text.match(/dwell (report .*)/)[1].split(' ');
        assert.equal(work.json(command).rows[0].name, 'load_level');
    }
});

test('counters and marks are summed', () => {
    const [score, mark, ...rest] = work.json(['counters']).rows;
    assert.deepEqual(rest, []);
    assert.deepEqual(
        [score.kind, score.name, score.count, score.min, score.mean, score.max, score.last],
        ['counter', 'score', 20, -40, 55, 150, 150],
    );
    assert.deepEqual([mark.kind, mark.name, mark.count, mark.min], ['mark', oddName, 2, undefined]);
    const frameAt = (ns) => frames.rows.findLast((row) => row.start <= ns).frame;
    assert.deepEqual([frameAt(mark.first_at), frameAt(mark.last_at)], [7, 14]);

    const text = work.dwell(['counters']).stdout;
    assert.match(text, /^score +20 +-40 +55 +150 +150$/m);
    assert.ok(!text.includes('\x1b'));
    assert.match(work.dwell(['counters', '--format', 'csv']).stdout, /^mark,"'=odd ""name""/m);
});

test('a profile with neither says what to add', () => {
    work.record(['true'], { flags: ['-o', 'plain.dwell'] });
    assert.match(work.dwell(['frames', 'plain.dwell']).stderr, /no frames[^]*DWELL_FRAME\(\)/);
    assert.match(work.dwell(['counters', 'plain.dwell']).stderr, /DWELL_COUNTER/);
    const empty = work.json(['frames', 'plain.dwell']);
    assert.deepEqual([empty.frames, empty.rows, empty.notes.length], [0, [], 1]);
});

test("the example's hitch is traced to its cause", () => {
    const game = new Workspace();
    const sources = ['main', 'jobs', 'world'].map((name) => `../examples/game-loop/${name}.c`);
    const flags = ['-O2', '-g', '-pthread', built('lib/libdwell.a'), '-lm'];
    game.record([game.compile(sources, { flags })]);
    const report = game.json(['frames']);
    const names = (kind) => causes(report, 230, kind).map((cause) => cause.name);
    assert.deepEqual(names('mark'), ['explosion']);
    assert.deepEqual(names('counter'), ['fullest cell']);
    assert.ok(names('zone').includes('collide'));
    assert.equal(names('function')[0], 'push_apart');
});
