import assert from 'node:assert/strict';
import { test } from 'node:test';

import { oddName, recordLoop } from '../frames/support.mjs';

const work = recordLoop();
const frames = work.json(['frames']).rows;
const ns = (microseconds) => Math.round(microseconds * 1000);
const end = (event) => ns(event.ts) + ns(event.dur);
const spans = (outer, inner) => ns(outer.ts) <= ns(inner.ts) && ns(inner.ts) <= end(outer);

function trace(...args) {
    const { stdout, stderr } = work.dwell(['export', '--to', 'chrome', '-o', '-', ...args]);
    const events = JSON.parse(stdout).traceEvents;
    const of = (phase, name = /^/) => events.filter((e) => e.ph === phase && name.test(e.name));
    const threadOf = ({ tid }) => of('M', /^thread_name$/).find((e) => e.tid === tid).args.name;
    return { events, of, threadOf, stderr };
}

const whole = trace();

test('zones keep their threads, values and nesting', () => {
    const updates = whole.of('X', /^update$/);
    assert.deepEqual(
        updates.map((event) => event.args.value),
        frames.map((frame) => frame.frame),
    );
    assert.equal(whole.threadOf(updates[0]), 'main');
    const [load] = whole.of('X', /^load$/);
    const job = whole.of('X', /^job$/).find((event) => event.tid === load.tid);
    assert.ok(load.dur >= 399e3 && spans(job, load) && end(load) <= end(job));
    assert.equal(whole.threadOf(load), 'the "worker"');
    assert.equal(whole.of('M', /^process_name$/).length, 1);
});

test('frames have a track, and the numbers and times of `dwell frames`', () => {
    const slices = whole.of('X', /^Frame /);
    assert.deepEqual(
        slices.map((event) => [event.name, ns(event.ts), ns(event.dur), whole.threadOf(event)]),
        frames.map((frame) => [`Frame ${frame.frame}`, frame.start, frame.duration, 'Frames']),
    );
});

test('counters keep their values, and marks their names', () => {
    assert.deepEqual(
        whole.of('C', /^score$/).map((event) => event.args.value),
        frames.map(({ frame }) => 10 * frame - 50),
    );
    assert.deepEqual(
        whole.of('i', /odd/).map((event) => event.name),
        [oddName, oddName],
    );
});

test('each run of a job is linked to its own submission, though the id is used again', () => {
    const starts = whole.of('s');
    assert.equal(new Set(starts.map((event) => event.id)).size, 20);
    for (const start of starts) {
        const finish = whole.of('f').find((event) => event.id === start.id);
        const update = whole.of('X', /^update$/).find((event) => spans(event, start));
        assert.ok(start.tid === update.tid && spans(update, finish));
        assert.ok(whole.of('X', /^job$/).some((e) => e.tid === finish.tid && spans(e, finish)));
    }
});

test('--time cuts zones at its ends', () => {
    const from = ns(whole.of('X', /^load$/)[0].ts) + 1e6;
    const part = trace('--time', `${from}ns:${from + 5e6}ns`);
    assert.deepEqual(
        part
            .of('X')
            .map((event) => [event.name, ns(event.ts), event.dur])
            .sort(),
        ['job', 'load', 'update'].map((name) => [name, from, 5000]),
    );
});

test('--frame keeps one frame, under its own number', () => {
    const names = trace('--frame', '7')
        .of('X')
        .map((event) => event.name);
    assert.deepEqual(names.sort(), ['Frame 7', 'job', 'load', 'update']);
});

test('--thread leaves out the others, and the links to them', () => {
    const main = trace('--thread', 'main');
    assert.equal(main.of('X', /^update$/).length, 20);
    assert.deepEqual([...main.of('X', /^(job|load)$/), ...main.of('s'), ...main.of('f')], []);
});

test('two runs with the same ids stay apart', () => {
    work.write('again.dwell', work.read('dwell.out'));
    const updates = trace('dwell.out', 'again.dwell').of('X', /^update$/);
    assert.equal(new Set(updates.map((event) => event.pid)).size, 2);
    assert.equal(new Set(updates.map((event) => event.tid)).size, 2);
});

test('it says what it leaves out, and why a trace is empty', () => {
    assert.match(whole.stderr, /leaves out samples/);
    work.record(['true'], { flags: ['-o', 'plain.dwell'] });
    const plain = trace('plain.dwell');
    assert.deepEqual(plain.events, []);
    assert.match(plain.stderr, /trace is empty[^]*DWELL_ZONE/);
});
