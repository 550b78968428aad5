// Plugs `dwell record --serial` into a pseudo-terminal.
import { Workspace } from '../support/index.mjs';

let program;

/** Returns the line's `name`, its `input`, a promise of the `baud` once set, and `unplug()`. */
export async function plugIn(work) {
    program ??= new Workspace().compile('serial/programs/cable.c', { flags: ['-D_GNU_SOURCE'] });
    const cable = work.start([program]);
    const [, name] = await cable.printed(/^(.+)\n/);
    const unplug = () => {
        cable.child.stdin.end();
        return cable.ended;
    };
    const baud = cable.printed(/(\d+) baud/).then((match) => Number(match[1]));
    return { name, input: cable.child.stdin, baud, unplug };
}

/** Starts dwell on the line, and returns it once it has set the line up. */
export async function listen(work, line, flags, options) {
    const dwell = work.startDwell(['record', '--serial', line.name, ...flags], options);
    await Promise.race([line.baud, dwell.ended]);
    return dwell;
}
