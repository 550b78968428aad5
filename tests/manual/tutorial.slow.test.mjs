// Follows the manual's worked examples, as they are written.
// needs: g++=g++ <nlohmann/json.hpp>=nlohmann-json3-dev
import assert from 'node:assert/strict';
import path from 'node:path';
import { test } from 'node:test';

import { Workspace, built, row } from '../support/index.mjs';
import { shellBlocksOf } from './pages.mjs';

const env = { PATH: `${path.dirname(built('bin/dwell'))}:${process.env.PATH}`, LC_ALL: 'C.UTF-8' };

/** Runs the blocks in one shell, and returns what each printed. */
function follow(work, example, blocks) {
    work.copy(`../examples/${example}`, `examples/${example}`);
    const script = ['mkdir build\n', ...blocks].join("printf '\\f'\n");
    return work.run(['bash', '-ec', script], { env, timeout: 300_000 }).stdout.split('\f').slice(1);
}

test('the tutorial finds the copy, and proves the gain', () => {
    const work = new Workspace();
    const [sums, report, own, source, , diff] = follow(
        work,
        'tutorial',
        shellBlocksOf('docs/tutorial.md'),
    );
    assert.match(sums, /^Chile 25987401\n/);
    assert.match(report, /--hide-libraries gives it to your code/);
    assert.match(own, /Function +Where\n.* sales_by_country +orders\.cpp:45\n/);
    assert.match(source, / 49 .*price_of\(order, catalog\);\n(.*→.*\n)*.*→ .*::basic_json\b/);
    assert.match(work.read('build/tutorial/before.html', 'utf8'), /^<!doctype html>/i);
    assert.ok(diff.startsWith(sums), 'the fix keeps the sums');
    assert.ok(Number(diff.match(/The total shrank by ([\d.]+)%/)[1]) > 60, diff);
    assert.match(diff, /Function +Where\n *-.* sales_by_country /);
});

test("the server's workers wait for the lock, and add sleeps", () => {
    const work = new Workspace();
    const blocks = shellBlocksOf('docs/waiting.md').filter((block) => block.includes('server.c'));
    const [report] = follow(work, 'server', blocks);
    assert.match(report, / lock +(look_up|add) +server\.c:\d+ +pthread_mutex_lock/);
    assert.match(report, / sleep +sync_journal +server\.c:\d+ +usleep/);
    assert.ok(row(work.report('--state', 'sleep'), 'add').total > 0);
});
