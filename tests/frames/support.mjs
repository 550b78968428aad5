import { Workspace, built } from '../support/index.mjs';

/** A workspace whose dwell.out is of programs/loop.c. */
export function recordLoop() {
    const work = new Workspace();
    const flags = ['-O2', '-g', '-pthread', built('lib/libdwell.a')];
    work.record([work.compile('frames/programs/loop.c', { flags })]);
    return work;
}

/** The name of that program's mark, as JSON gives it. */
export const oddName = '=odd "name"\x1b[2J</script>\ufffd';
