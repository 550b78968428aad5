// Small jobs on lists of numbers.
import { firstFrom } from '../data/times';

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

/** Appends to the list under `key`. */
export function addTo<K, V>(lists: Map<K, V[]>, key: K, value: V): void {
    const list = lists.get(key);
    if (list) list.push(value);
    else lists.set(key, [value]);
}

/** Halves go away from zero, as they do in C. */
export const round = (number: number): number =>
    Math.sign(number) * Math.round(Math.abs(number)) || 0;

/**
 * A copy, by rising `sign * figures[id]`; ties keep their order, and unknown figures come last.
 * Sorting bare numbers is several times quicker than sorting with a comparison function.
 */
export function orderedBy(ids: number[], figures: ArrayLike<number>, sign: 1 | -1): number[] {
    const keys = new Float64Array(ids.length);
    let isInOrder = true;
    for (let at = 0; at < ids.length; at++) {
        const key = sign * figures[ids[at]];
        keys[at] = Number.isNaN(key) ? Infinity : key;
        isInOrder &&= at === 0 || keys[at - 1] <= keys[at];
    }
    if (isInOrder) return [...ids];

    const [sorted, taken, ordered] = [keys.slice().sort(), new Uint32Array(ids.length), [...ids]];
    for (let at = 0; at < ids.length; at++) {
        const first = firstFrom(sorted, keys[at]);
        ordered[first + taken[first]++] = ids[at];
    }
    return ordered;
}

/** A copy, with the ids of the largest figures first. */
export const byFalling = (ids: number[], figures: ArrayLike<number>): number[] =>
    orderedBy(ids, figures, -1);
