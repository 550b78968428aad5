/**
 * The strongly connected component of each node, by Tarjan's method with no recursion. Every link
 * leads to the same or a lower number.
 */
export function findComponents(
    nodes: number,
    from: number[],
    to: number[],
): { of: Int32Array; count: number } {
    const firstLink = new Int32Array(nodes).fill(-1);
    const nextLink = new Int32Array(from.length);
    for (let link = from.length; link--;) {
        nextLink[link] = firstLink[from[link]];
        firstLink[from[link]] = link;
    }
    const of = new Int32Array(nodes).fill(-1);
    const entered = new Int32Array(nodes); // from 1
    const lowest = new Int32Array(nodes);
    const path: number[] = [];
    const unplaced: number[] = [];
    let [count, clock] = [0, 0];
    const enter = (node: number): void => {
        entered[node] = lowest[node] = ++clock;
        path.push(node);
        unplaced.push(node);
    };
    for (let root = 0; root < nodes; root++) {
        if (!entered[root]) enter(root);
        while (path.length) {
            const node = path[path.length - 1];
            const link = firstLink[node];
            if (link >= 0 && !entered[to[link]]) {
                enter(to[link]);
            } else if (link >= 0) {
                if (of[to[link]] < 0) lowest[node] = Math.min(lowest[node], lowest[to[link]]);
                firstLink[node] = nextLink[link];
            } else {
                path.pop();
                if (lowest[node] < entered[node]) continue;
                for (const member of unplaced.splice(unplaced.lastIndexOf(node)))
                    of[member] = count;
                count++;
            }
        }
    }
    return { of, count };
}
