// What a row of code stands for, under one key or several that nest.
import { HIDDEN, type CodeKey, type Profile } from '../data/profile';
import { Pairs } from './pairs';

export interface Grouping {
    keys: CodeKey[];
    count: number;
    ofFrame: Int32Array;
    /** By group: the group under all keys but the last, and that under the last alone. */
    outer: ArrayLike<number>;
    inner: ArrayLike<number>;
}

export function groupBy(profile: Profile, keys: CodeKey[]): Grouping {
    const { members, count } = profile.groups[keys[keys.length - 1]];
    if (keys.length === 1) {
        const inner = new Int32Array(count).map((_, group) => group);
        return { keys, count, ofFrame: members, outer: new Int32Array(count), inner };
    }
    const around = groupBy(profile, keys.slice(0, -1));
    const pairs = new Pairs(count);
    pairs.number(0, 0);
    pairs.number(HIDDEN, HIDDEN);
    const ofFrame = members.map((group, frame) => pairs.number(around.ofFrame[frame], group));
    return { keys, count: pairs.count, ofFrame, outer: pairs.firsts, inner: pairs.seconds };
}
