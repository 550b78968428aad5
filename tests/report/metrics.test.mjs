import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Workspace, row } from '../support/index.mjs';

const work = new Workspace();
const file = work.write(
    'callgrind.out.1',
    `# callgrind format
event: Traffic = Dr + 2 Dw : bus traffic
events: Ir Dr Dw D1mr D1mw DLmr Bc Bcm
fl=a.c
fn=main
1 100 10 10 0 0 0 20 1
cfn=walk
calls=2 5
2 900 300 100 150 50 3 80 4
fn=walk
5 900 300 100 150 50 3 80 4
fn=prefetched
9 0 0 0 0 0 7
`,
);

test('further metrics and rates stand beside the first', () => {
    const report = work.report(file, '--metric', 'Ir,D1m,D1m%,CEst,Traffic');
    const walk = row(report, 'walk');
    assert.deepEqual([report.metric, report.total, report['D1m.total']], ['Ir', 1000, 200]);
    assert.deepEqual([walk['D1m.self'], walk['D1m%'], walk['Traffic.self']], [200, 50, 500]);
    assert.equal(walk['CEst.self'], 900 + 10 * (200 + 4) + 100 * 3);
    assert.equal(row(report, 'main')['CEst.total'], walk['CEst.self'] + 110);
    assert.equal(row(report, 'prefetched')['CEst.self'], 700);
});

test('a derived metric can lead, with measured totals', () => {
    const main = row(work.report(file, '--metric', 'D1m'), 'main');
    assert.deepEqual([main.self, main.total, main.estimated], [0, 200, false]);
});

test('text shows the usual columns unasked, and says what they mean', () => {
    const { stdout } = work.dwell(['report', file]);
    assert.match(
        stdout,
        /CEst +D1m +D1m% +LLm +Bm +Function\b.*\n.* 3,240 +200 +50\.0% +3 +4 +walk/,
    );
    assert.match(stdout, /D1m% +47\.6% +level 1 data cache misses, as a share of data reads/);
    assert.doesNotMatch(work.dwell(['report', file, '--metric', 'Ir']).stdout, /CEst/);
});

test('an unknown metric is refused with the list of those that there are', () => {
    const { stderr } = work.dwell(['report', file, '--metric', 'Ir,I1m%'], { status: 1 });
    assert.match(stderr, /no metric 'I1m%'; it has Ir, .*Traffic, .*CEst, D1m%/);
});
