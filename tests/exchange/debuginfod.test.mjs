// Debug files from a stand-in for a debuginfod server, on loopback.
// needs: /usr/lib/*/libdebuginfod.so.1=libdebuginfod1
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import http from 'node:http';
import { test } from 'node:test';
import { promisify } from 'node:util';

import { Workspace, built, findRow, row } from '../support/index.mjs';

test('a stripped program gets its names from the server, and only when that is named', async () => {
    const work = new Workspace();
    const flags = ['-O2', '-g', '-pg', '-Wl,--build-id=0xd3e11d3e11d3e11d'];
    const whole = work.compile('support/programs/split.c', { flags });
    work.run(['strip', whole, '-o', 'app']);
    const asked = [];
    const server = http.createServer(({ url }, response) => {
        asked.push(url);
        if (url === '/buildid/d3e11d3e11d3e11d/debuginfo') response.end(work.read(whole));
        else response.writeHead(404).end();
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');

    const recordWith = async (variables) => {
        const env = {
            PATH: process.env.PATH,
            DEBUGINFOD_CACHE_PATH: work.path('cache'),
            ...variables,
        };
        await promisify(execFile)(built('bin/dwell'), ['record', '-o', 'out', '--', './app'], {
            cwd: work.folder,
            env,
        });
        return work.json(['report', 'out'], { privileged: true });
    };
    try {
        assert.ok(!findRow(await recordWith({}), 'three_parts'));
        assert.deepEqual(asked, []);
        const named = await recordWith({
            DEBUGINFOD_URLS: `http://127.0.0.1:${server.address().port}`,
        });
        assert.match(row(named, 'three_parts').file, /split\.c$/);
    } finally {
        server.close();
    }
});
