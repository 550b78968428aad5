// Each export, in the hands of the tool that it is for.
// needs: go=golang-go /usr/share/gocode/src/github.com/google/pprof=golang-github-google-pprof-dev
// needs: dot=graphviz chromium=chromium
// needs node_modules
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';

import Ajv from 'ajv';

import { Workspace, projectRoot, row } from '../support/index.mjs';
import { launch } from '../viewer/browser.mjs';
import { buildPprof } from './pprof.mjs';
import { ODD, SAMPLES } from './samples.mjs';

const HOSTILE = '"]\\ &lt; </text><script>';
const work = new Workspace();
work.write('odd', `${SAMPLES.folded.text}main;${HOSTILE.replace(';', '')} 4\n`);
work.record([work.compile('viewer/programs/shop.c', { flags: ['-O2', '-g', '-pg'] })]);
const NAMES = [ODD, HOSTILE.replace(';', '')];

function exported(format, input, name = 'out') {
    work.dwell(['export', input, '--to', format, '-o', name]);
    return work.path(name);
}

test('pprof shows the same costs, and dwell reads what pprof writes', () => {
    const pprof = buildPprof(work);
    const top = (...args) =>
        work.run([pprof, '-symbolize=none', ...args], { env: { HOME: work.folder } }).stdout;
    const text = top('-top', '-unit=ns', '-nodefraction=0', exported('pprof', 'dwell.out'));
    for (const name of ['weigh', 'pack', 'ping']) {
        const { self, total } = row(work.report(), name);
        assert.match(text, new RegExp(`^ *${self}ns .* ${total}ns .* ${name}$`, 'm'));
    }
    assert.match(text, /count \(inline\)/);
    top('-proto', '-output=again', 'out');
    assert.equal(work.report('again').total, work.report().total);
    for (const name of NAMES) assert.ok(top('-raw', exported('pprof', 'odd')).includes(name), name);
});

test('dot draws the graph, with names as they are', () => {
    assert.match(work.run(['dot', '-Tplain', exported('dot', 'dwell.out')]).stdout, /30 calls/);
    const { objects } = JSON.parse(work.run(['dot', '-Tjson', exported('dot', 'odd')]).stdout);
    const drawn = objects.map((node) => node._ldraw_.find(({ op }) => op === 'T').text);
    assert.equal(drawn.length, 4);
    assert.ok(
        drawn.some((name) => name.startsWith('größe')) &&
            drawn.some((name) => name.startsWith('"]\\ &lt')),
        drawn.join('\n'),
    );
});

test("speedscope's schema and page take the file, and a browser draws the flame graph", async () => {
    const release = `${projectRoot}node_modules/speedscope/dist/release`;
    const schema = JSON.parse(fs.readFileSync(`${release}/file-format-schema.json`));
    const validate = new Ajv({ strict: false }).compile(schema);
    const file = exported('speedscope', 'dwell.out', 'shop.speedscope.json');
    assert.ok(validate(JSON.parse(fs.readFileSync(file))), JSON.stringify(validate.errors));

    const browser = await launch();
    try {
        const page = await browser.newPage();
        await page.goto(pathToFileURL(`${release}/index.html`).href);
        await page.setInputFiles('input[type=file]', file);
        await page.getByText('Sandwich').click();
        await page.getByText('weigh').waitFor();

        await page.goto(pathToFileURL(exported('svg', 'odd', 'flames.svg')).href);
        assert.equal(await page.locator('parsererror, script').count(), 0);
        const titles = await page.locator('title').allTextContents();
        assert.deepEqual(titles, [
            'main (100.0%)',
            `${NAMES[0]} (50.0%)`,
            'leaf (30.0%)',
            `${NAMES[1]} (40.0%)`,
        ]);
    } finally {
        await browser.close();
    }
});
