// 10,000 samples of C++ that is mostly inlined templates, spread over three shared libraries.
// needs: perf=linux-perf <nlohmann/json.hpp>=nlohmann-json3-dev
import { buildOrders } from './support/orders.mjs';
import { reportingRows } from './support/reporting.mjs';

export default function* (bench) {
    const app = buildOrders(bench);
    yield* reportingRows(bench, {
        name: 'C++ templates',
        command: [app, '10'],
        expected: /nlohmann::/,
    });
}
