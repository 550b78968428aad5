// Small jobs on lists of numbers.

export function sum(numbers: Iterable<number>): number {
    let total = 0;
    for (const number of numbers) total += number;
    return total;
}

/** The numbers below `count` that pass. */
export function indices(count: number, passes: (index: number) => unknown): number[] {
    const found: number[] = [];
    for (let index = 0; index < count; index++) if (passes(index)) found.push(index);
    return found;
}

/** A copy, with the ids of the largest figures first. */
export function byFalling(ids: number[], figures: ArrayLike<number>): number[] {
    return [...ids].sort((a, b) => figures[b] - figures[a]);
}

/** Appends to the list under `key`. */
export function addTo<K, V>(lists: Map<K, V[]>, key: K, value: V): void {
    const list = lists.get(key);
    if (list) list.push(value);
    else lists.set(key, [value]);
}

/** Halves go away from zero, as they do in C. */
export const round = (number: number): number =>
    Math.sign(number) * Math.round(Math.abs(number)) || 0;
