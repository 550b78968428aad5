import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { projectRoot } from '../support/index.mjs';
import { PAGES, proseOf } from './pages.mjs';

function linksOf(page) {
    const prose = proseOf(page).replace(/`[^`]+`/g, 'code');
    const targets = [...prose.matchAll(/\]\(([^)\s]+)\)/g)].map((match) => match[1]);
    return targets
        .filter((target) => !/^\w+:/.test(target))
        .map((target) => {
            const [file, anchor] = target.split('#');
            return { target, anchor, file: file ? path.join(path.dirname(page), file) : page };
        });
}

function anchorsOf(page) {
    return (proseOf(page).match(/(?<=^#+ ).*/gm) ?? []).map((heading) =>
        heading
            .toLowerCase()
            .replace(/[^\w -]/g, '')
            .replaceAll(' ', '-'),
    );
}

const resolves = ({ file, anchor }) =>
    fs.existsSync(path.join(projectRoot, file)) && (!anchor || anchorsOf(file).includes(anchor));

test('every relative link leads to a file, and to a heading if it names one', () => {
    const broken = PAGES.flatMap((page) =>
        linksOf(page)
            .filter((link) => !resolves(link))
            .map((link) => `${page}: ${link.target}`),
    );
    assert.deepEqual(broken, []);
});

test('the index lists every page', () => {
    const listed = linksOf('docs/README.md').map((link) => link.file);
    assert.deepEqual(
        PAGES.filter((page) => !listed.includes(page)),
        ['README.md', 'docs/README.md'],
    );
});
