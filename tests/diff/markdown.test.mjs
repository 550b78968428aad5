// The Markdown, as GitHub's own parser reads it.
// needs: cmark-gfm=cmark-gfm
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Workspace } from '../support/index.mjs';

const work = new Workspace();

function profile(file, costs) {
    const rows = costs.map(([name, cost]) => `fn=${name}\n1 ${cost}\n`);
    work.write(file, `events: Ir\nfl=a.c\n${rows.join('')}`);
}

function render(args, options) {
    const { stdout } = work.dwell(['diff', ...args, '--format', 'markdown'], options);
    const parser = ['cmark-gfm', '--unsafe', '-e', 'table', '-e', 'autolink'];
    return work.run(parser, { input: stdout }).stdout;
}

const escaped = (text) => text.replaceAll('<', '&lt;').replaceAll('>', '&gt;');

test('the verdict leads, a table follows, and the gate still fails', () => {
    profile('old', [['parse', 1000]]);
    profile('new', [['parse', 1500]]);
    const html = render(['old', 'new', '--fail-above', '1'], { status: 3 });
    assert.match(html, /^<p><strong>The total grew by 50\.0%, from 1,000 to 1,500<\/strong>/);
    const cells = [...html.matchAll(/<td.*?>(.*)<\/td>/g)].map((match) => match[1]);
    assert.deepEqual(cells.slice(0, 5), ['+500', '+50.0%', '1,000', '1,500', '<code>parse</code>']);
    assert.match(render(['old', 'old']), /is unchanged[^]*No row differs/);
});

test('names stay text', () => {
    const names = ['operator||', '<img src=x>', '`a`` b', '[x](y) @all #1', '__init__', 'a\\|b'];
    profile('none', [['main', 1]]);
    profile('<b>.out', [['main', 1], ...names.map((name) => [name, 100])]);
    const html = render(['none', '<b>.out', '--full-names']);
    for (const name of [...names, '<b>.out']) {
        const cell = `<td><code>${escaped(name.replace('\\', '\\x5c'))}</code></td>`;
        assert.ok(html.includes(cell), `no ${cell} in ${html}`);
    }
});

test('notes are in the comment, and noise is folded away', () => {
    const app = work.compile('support/programs/split.c');
    work.record([app], { flags: ['-F', '50'] });
    const files = ['dwell.out', 'dwell.out', '--function', 'one_part'];
    const html = render(files);
    assert.match(html, /<summary>Within the noise<\/summary>\n<table>[^]*<code>one_part</);
    const { notes } = work.json(['diff', ...files]);
    assert.ok(notes.length > 0);
    assert.equal(html.match(/<strong>Note:/g).length, notes.length);
});
