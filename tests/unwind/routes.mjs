// The routes of programs/save.c, and the stack that each must give.
import assert from 'node:assert/strict';

import { built } from '../support/places.mjs';

// `*` stands for frames of the C library or the kernel.
export const routes = {
    plain: 'trap inner outer main * _start',
    alloca: 'trap grows outer main * _start',
    pointer: 'trap grows outer main * _start',
    realigned: 'trap realigned outer main * _start',
    callback: 'trap inner compare * outer main * _start',
    signal: 'trap inner handler * outer main * _start',
    longjmp: 'trap inner outer main * _start',
    context: 'trap inner coroutine *',
};

/** `known` is "all" registers or "sp" alone. */
export function assertRoute(work, command, route, { known = 'all', root = '/' } = {}) {
    work.run([...command, route]);
    const tool = [built('bin/unwind_saved'), known, root];
    const { stdout } = work.run(['sh', '-c', '"$@" < saved', 'sh', ...tool]);
    const stack = stdout.trim().split('\n').join(' ');
    // After alloca, nothing tells a call through a pointer from the dead frames beneath it.
    if (route === 'pointer' && known === 'sp')
        return assert.equal(stack, 'trap grows [caller unknown]');
    const pattern = routes[route].replaceAll(' *', '( \\S+){1,5}');
    assert.match(stack, new RegExp(`^${pattern}$`), `${route}: ${stack}`);
    assert.doesNotMatch(stack, /\[caller unknown]|\[cut off]/, `${route}: ${stack}`);
}
