// The system's Chromium, on a page's own file.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { pathToFileURL } from 'node:url';

import { chromium } from 'playwright-core';

export const VIEWS = [
    'Summary',
    'Table',
    'Callers',
    'Tree',
    'Call graph',
    'Treemap',
    'Flame graph',
    'Source',
    'Timeline',
    'Diff',
];

export function launch() {
    const executablePath = execFileSync('sh', ['-c', 'command -v chromium'], {
        encoding: 'utf8',
    }).trim();
    return chromium.launch({ executablePath });
}

export class Viewer {
    /** Errors of the console and the script, and requests for anything but the page. */
    faults = [];

    /** `options` are those of a Playwright page. */
    static async open(browser, file, { hash = '', ...options } = {}) {
        const viewer = new Viewer();
        const url = pathToFileURL(file).href;
        const page = (viewer.page = await browser.newPage({
            viewport: { width: 1280, height: 720 },
            ...options,
        }));
        page.on(
            'console',
            (message) =>
                ['error', 'warning'].includes(message.type()) && viewer.faults.push(message.text()),
        );
        page.on('pageerror', (error) => viewer.faults.push(error.stack));
        page.on(
            'request',
            (request) =>
                request.url().startsWith(url) || viewer.faults.push(`asked for ${request.url()}`),
        );
        await page.goto(`${url}#${hash}`);
        await viewer.ready();
        return viewer;
    }

    async ready() {
        await this.page.locator('main[aria-busy=false]').waitFor({ timeout: 120_000 });
        await this.settle();
    }

    /** Waits until what the last action caused has been drawn. */
    settle() {
        return this.page.evaluate(
            () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))),
        );
    }

    async show(view) {
        await this.page.getByRole('tab', { name: view, exact: true }).click();
        await this.settle();
    }

    async click(name) {
        await this.page
            .getByRole('button', { name, exact: typeof name === 'string' })
            .first()
            .click();
        await this.settle();
    }

    async press(...keys) {
        for (const key of keys) {
            await this.page.keyboard.press(key);
            await this.settle();
        }
    }

    async choose(menu, label) {
        await this.page.getByRole('combobox', { name: menu, exact: true }).selectOption({ label });
        await this.settle();
    }

    /** Selects the hottest function whose name holds the text. */
    async select(text) {
        await this.page.getByRole('searchbox').fill(text);
        await this.press('Enter');
        await this.page.getByRole('searchbox').fill('');
        await this.page.getByRole('searchbox').blur();
        await this.settle();
    }

    text(selector = 'main') {
        return this.page.locator(selector).first().innerText();
    }

    get state() {
        return new URLSearchParams(new URL(this.page.url()).hash.slice(1));
    }

    /** The rows in sight, as objects by column title. A figure is its exact value. */
    rows(label) {
        return this.page.getByRole('treegrid', { name: label, exact: true }).evaluate((grid) => {
            const titles = [...grid.querySelectorAll('[role=columnheader]')].map(
                (cell) => cell.textContent,
            );
            return [...grid.querySelectorAll('[role=rowgroup] > *')].map((row) => {
                const cells = [...row.children].map((cell, at) => {
                    const figure = cell.querySelector('data');
                    return [titles[at], figure ? Number(figure.value) : cell.textContent || 0];
                });
                const name = row.querySelector('.name')?.title;
                return {
                    ...Object.fromEntries(cells),
                    name,
                    level: Number(row.ariaLevel),
                    isSelected: row.ariaSelected === 'true',
                };
            });
        });
    }

    /** The bytes that a button saves. */
    async download(button) {
        const [download] = await Promise.all([
            this.page.waitForEvent('download'),
            this.click(button),
        ]);
        return fs.readFileSync(await download.path());
    }

    /** What the tooltip says at a point, or "". */
    async tipAt(x, y) {
        await this.page.mouse.move(x, y);
        await this.settle();
        return (await this.page.getByRole('tooltip').allInnerTexts()).join();
    }

    async close() {
        await this.page.close();
        assert.deepEqual(this.faults, []);
    }
}
