// Which of the x86-64 calls within one rounding step an arc is traced to. Each call has a function
// to itself here, so the caller in the graph shows the choice.
// needs: as=binutils
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Workspace, assertNote } from '../support/index.mjs';
import { X86_64, arc, tagged } from './files.mjs';

const FROM = 0x10000;
const IN_CALLEE = 0x10025;

/** The graph when `callee` was called six times from the step that holds these instructions. */
function graphFor(first, second) {
    const work = new Workspace();
    const source = `
        first:   ${first}
        second:  ${second}
                 .org 0x20
        callee:  call mcount; ret
        mcount:  ret
        returns: ret
        jumps:   jmp callee
        relays:  jmp jumps
    `;
    const app = work.compile(work.write('calls.s', source), {
        flags: ['-nostdlib', '-static', '-Wl,-e,0,--build-id=none,-Ttext=0x10000'],
    });
    work.write('gmon.out', tagged(X86_64, arc(X86_64, FROM, IN_CALLEE, 6)));
    return work.graph('gmon.out', '--exe', app);
}

const callsBy = (graph) => Object.fromEntries(graph.edges.map((each) => [each.caller, each.calls]));

for (const [worse, better] of [
    ['call jumps', 'call callee'],
    ['call *%rax', 'call jumps'],
    ['call relays', 'call *8(%rsp,%rax,8)'],
    ['call returns', 'call relays'],
    ['call mcount', 'call returns'],
]) {
    test(`\`${better}\` explains an arc better than \`${worse}\``, () => {
        assert.deepEqual(callsBy(graphFor(worse, better)), { second: 6 });
        assert.deepEqual(callsBy(graphFor(better, worse)), { first: 6 });
    });
}

test('two calls that share a count each get half, with a note', () => {
    const graph = graphFor('call callee', 'call callee');
    assert.deepEqual(callsBy(graph), { first: 3, second: 3 });
    assertNote(graph, /one count for neighbouring calls in first and second/);
});
