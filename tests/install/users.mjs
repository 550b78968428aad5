// What a user has: a git URL, a project of their own, a browser, and the recipes in the manual.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

import { projectRoot, row } from '../support/index.mjs';

/** For builds, which read the checkout and the tester's caches. */
export const BUILDER = { privileged: true, timeout: 600_000 };

/** Commits the checkout, as it is now, to a new repository, and returns that one's URL. */
export function publish(work) {
    const list = ['git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard'];
    const files = work.run(list, { ...BUILDER, cwd: projectRoot }).stdout.split('\0');
    for (const file of files) {
        const from = path.join(projectRoot, file);
        if (file && fs.existsSync(from)) fs.cpSync(from, work.path(`origin/${file}`));
    }
    const git = (...args) => work.run(['git', '-C', 'origin', ...args], BUILDER);
    git('init', '--initial-branch', 'main');
    git('add', '.');
    git('-c', 'user.name=test', '-c', 'user.email=test@example.invalid', 'commit', '-m', 'All');
    return `file://${work.path('origin')}`;
}

/** The block of code in docs/builds.md that holds `words`. */
export function recipe(words) {
    const page = fs.readFileSync(path.join(projectRoot, 'docs/builds.md'), 'utf8');
    const blocks = [...page.matchAll(/^```\w*\n([^]*?)^```/gm)].map((match) => match[1]);
    return blocks.find((block) => block.includes(words)) ?? assert.fail(`no recipe has ${words}`);
}

/** Configures programs/project, which gets dwell by the given CMake code, into `build`. */
export function configureProject(work, getDwell, settings, options) {
    work.copy('install/programs/project', 'my project');
    work.write('my project/get_dwell.cmake', getDwell);
    const command = ['cmake', '-S', 'my project', '-B', 'build', ...settings];
    return work.run(command, { ...BUILDER, ...options });
}

export function buildTarget(work, target, { args = [], ...options } = {}) {
    const jobs = String(os.cpus().length);
    const command = ['cmake', '--build', 'build', '-j', jobs, '--target', target, ...args];
    return work.run(command, { ...BUILDER, ...options, env: { BROWSER: 'true', ...options.env } });
}

export function reportOf(work, dwell, ...args) {
    return JSON.parse(work.run([dwell, 'report', ...args, '--format', 'json'], BUILDER).stdout);
}

/** Checks what profile-app recorded: the flags reached both libraries, and the arguments came. */
export function assertProfiled(work, dwell) {
    const report = reportOf(work, dwell, 'build/app.dwell');
    assert.equal(row(report, 'outer').calls, 1234);
    assert.equal(row(report, 'inner').calls, 2468);
    assert.match(row(report, 'inner').file, /parts\/inner\.c$/);
    assert.ok(row(reportOf(work, dwell, 'build/app.dwell', '--by', 'zone'), 'all'));
}
