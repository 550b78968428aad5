// How many stacks reach their thread's first function. Python's row is in python.bench.mjs.
// needs: /usr/share/duktape/duktape.c=duktape-dev /usr/src/googletest=googletest
import { findRow } from '../tests/support/index.mjs';
import { inProject } from './support/bench.mjs';

function wholeStacks(bench, name, command) {
    bench.record(command);
    const report = bench.report();
    const broken = ['[cut off]', '[caller unknown]']
        .map((ending) => findRow(report, ending)?.total ?? 0)
        .reduce((sum, total) => sum + total);
    const dwell = 100 * (1 - broken / report.total);
    return { work: `${name}: whole stacks`, unit: '%', dwell, atLeast: 99 };
}

export default function* (bench) {
    const duktape = bench.compile(
        [inProject('examples/duktape/main.c'), '/usr/share/duktape/duktape.c'],
        { flags: ['-O2', '-I/usr/share/duktape', '-lm'] },
    );
    const script = bench.copy(inProject('examples/duktape/workload.js'));
    yield wholeStacks(bench, 'Duktape', [duktape, script]);

    const root = '/usr/src/googletest/googletest';
    const build = ['g++', '-c', `-I${root}`, `-I${root}/include`, `${root}/src/gtest-all.cc`];
    yield wholeStacks(bench, "googletest's compiler processes", build);
}
