// What an end-to-end test imports. A typical one, in tests/AREA/NAME.test.mjs:
//
//     import { test } from 'node:test';
//     import { Workspace, assertShare } from '../support/index.mjs';
//
//     test('time goes to the function that spent it', () => {
//         const work = new Workspace();
//         const app = work.compile('support/programs/split.c', { flags: ['-O2', '-g'] });
//         work.record([app]);
//         assertShare(work.report(), 'three_parts', 75);
//     });
export * from './corpus.mjs';
export * from './places.mjs';
export * from './reports.mjs';
export * from './workspace.mjs';
