// The usual CMake recipe for gprof, with -pg among the compiler's flags and both linkers'.
// needs: cmake=cmake ninja=ninja-build g++=g++
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Workspace, edge, row } from '../support/index.mjs';
import { flatRows, graphArcs } from './gprof.mjs';

const work = new Workspace();
const kinds = ['CXX', 'EXE_LINKER', 'SHARED_LINKER'];
const flags = kinds.map((kind) => `-DCMAKE_${kind}_FLAGS=-pg`);
work.run(['cmake', '-GNinja', '-S', work.copy('export/programs/recipe'), '-B', 'build', ...flags]);
work.run(['cmake', '--build', 'build']);

test('through dwell gprof', () => {
    work.run([work.path('build/app')]);
    const flat = flatRows(work.dwell(['gprof', '-p', 'build/app']).stdout);
    assert.equal(flat.get('survey(int)').calls, 2);
    assert.ok(flat.get('think()').self > 0);
    assert.deepEqual(graphArcs(work.dwell(['gprof', '-b', '-q', 'build/app']).stdout), [
        'main -> survey(int): 2',
        'survey(int) -> think(): 2',
    ]);
});

test("through dwell record, with the shared library's calls", () => {
    work.record([work.path('build/app')]);
    const graph = work.graph();
    assert.equal(edge(graph, /^survey/, /^shapes::area/).calls, 30);
    assert.equal(edge(graph, /^shapes::area/, /^square/).calls, 30);
    assert.equal(row(work.report(), /^square/).module, 'libshapes.so');
});
