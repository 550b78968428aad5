// Reads gprof's text.

/** A map from each name in the flat profile to its `self` seconds and its `calls`. */
export function flatRows(text) {
    const line = /^ *[\d.]+ +[\d.]+ +([\d.]+) +(?:(\d+) +[\d.]+ +[\d.]+ +)?([a-z_].*)$/gim;
    const entry = ([, self, calls = 0, name]) => [name, { self: +self, calls: +calls }];
    return new Map([...text.matchAll(line)].map(entry));
}

/** Each arc of the call graph, as "caller -> callee: calls", sorted. */
export function graphArcs(text) {
    const arcsOf = (entry) => {
        const primary = entry.match(/^\[\d+\][ \d.+]+([a-z]\S*) .*\n([^]*)/m);
        const callees = primary?.[2].matchAll(/ (\d+)(?:\/\d+)? +([a-z]\S*) /g) ?? [];
        return [...callees].map(([, calls, name]) => `${primary[1]} -> ${name}: ${calls}`);
    };
    return text.split(/^-+$/m).flatMap(arcsOf).sort();
}
