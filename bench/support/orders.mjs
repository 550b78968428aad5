import { inProject } from './bench.mjs';

const LIBRARIES = ['codec', 'search', 'statistics'];

/** Builds bench/programs/orders, whose argument is how many seconds it runs. */
export function buildOrders(bench) {
    const source = (name) => inProject(`bench/programs/orders/${name}.cpp`);
    const flags = ['-std=c++17', '-O2', '-g'];
    const libraries = LIBRARIES.map((name) =>
        bench.compile(source(name), {
            flags: [...flags, '-shared', '-fPIC'],
            output: `lib${name}.so`,
        }),
    );
    return bench.compile(source('main'), {
        flags: [...flags, ...libraries],
        output: 'orders',
    });
}
