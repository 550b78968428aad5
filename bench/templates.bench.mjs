// 10,000 samples of C++ that is mostly inlined templates, spread over three shared libraries.
// needs: perf=linux-perf <nlohmann/json.hpp>=nlohmann-json3-dev
import { inProject } from './support/bench.mjs';
import { reportingRows } from './support/reporting.mjs';

const LIBRARIES = ['codec', 'search', 'statistics'];

export default function* (bench) {
    const source = (name) => inProject(`bench/programs/orders/${name}.cpp`);
    const flags = ['-std=c++17', '-O2', '-g'];
    const libraries = LIBRARIES.map((name) =>
        bench.compile(source(name), {
            flags: [...flags, '-shared', '-fPIC'],
            output: `lib${name}.so`,
        }),
    );
    const app = bench.compile(source('main'), {
        flags: [...flags, ...libraries],
        output: 'orders',
    });
    yield* reportingRows(bench, {
        name: 'C++ templates',
        command: [app, '10'],
        expected: /nlohmann::/,
    });
}
