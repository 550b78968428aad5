// Many files are read on several threads, which must change nothing.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { recordLoop } from '../frames/support.mjs';

const work = recordLoop();
work.record([work.compile('viewer/programs/shop.c', { flags: ['-O2', '-g', '-pg'] })], {
    flags: ['-o', 'calls'],
});
work.write(
    'cg',
    'events: Dr Ir\nevent: Both = Ir + 2 Dr\nfn=a\n1 3 4\ncfn=b\ncalls=2 1\n1 5 6\nfn=b\n1 5 6\n',
);
const files = [...Array(10).fill(['dwell.out', 'calls']).flat(), ...Array(5).fill('cg')];
const on = (threads, args, options) =>
    work.dwell(args, { env: { DWELL_THREADS: threads }, ...options });

test('every kind of figure is the same on one thread and on three', () => {
    const questions = [
        'report',
        'report --by process,line',
        'report --metric Both',
        'graph --metric Ir',
        'graph',
        'tree --by zone',
        'report --by zone --time :300ms',
        'counters',
    ];
    for (const words of questions) {
        const [one, three] = ['1', '3'].map((threads) =>
            on(threads, [...words.split(' '), ...files, '--format', 'csv'])
                .stdout.split('\n')
                .sort(),
        );
        assert.ok(one.length > 2, words);
        assert.deepEqual(three, one, words);
    }
});

test('of several bad files, the first is named', () => {
    const { stderr } = on('3', ['report', ...files.slice(0, 12), './first', ...files, './second'], {
        status: 1,
    });
    assert.match(stderr, /^dwell: \.\/first: cannot open it[^\n]*\n$/);
});
