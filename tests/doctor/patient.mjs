// A program of two files, each with flags of its own, and what the doctor says of it.
import { Workspace } from '../support/index.mjs';

export const work = new Workspace();
const sources = {
    main: work.write('main.c', 'int part(int); int main(int n, char **v) { return part(n) + !v; }'),
    part: work.write('part.c', 'int puts(const char *); int part(int n) { return puts("") + n; }'),
};

export function build({ both = ['-O2', '-g'], main = [], part = [], link = [], compiler }) {
    const objects = Object.entries({ main, part }).map(([name, flags]) =>
        work.compile(sources[name], {
            compiler,
            flags: ['-c', ...both, ...flags],
            output: `${name}.o`,
        }),
    );
    return work.compile(objects, { compiler, flags: link, output: 'app' });
}

export const byKey = ({ checks }) => Object.fromEntries(checks.map((each) => [each.check, each]));
export const examine = (...args) => byKey(work.json(['doctor', ...args]));
