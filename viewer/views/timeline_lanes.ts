// What the timeline has to draw, and at what height.
import { addTo, indices } from '../analysis/lists';
import type { Study } from '../analysis/study';
import {
    loopFramesOf,
    samplesOf,
    seriesOf,
    zonesOf,
    type Range,
    type Series,
    type ZonePath,
} from '../data/times';
import type { Profile } from '../data/profile';

export const HEIGHTS = { activity: 34, zone: 19, marks: 20, counter: 36, gap: 10 };

export interface Lane {
    /** A thread or a CPU. */
    group: number;
    top: number;
    height: number;
    hasSamples: boolean;
    zonesTop: number;
    zones: ZonePath[];
    marksTop: number;
    marks: Series[];
    countersTop: number;
    counters: Series[];
}

/** From the start of the run to the last thing that has a time; empty if nothing has. */
export function extentOf(profile: Profile): Range {
    const zones = zonesOf(profile);
    const frames = loopFramesOf(profile);
    const ends = [
        samplesOf(profile).time.at(-1),
        ...zones.paths.map(({ first, end }) =>
            end > first ? zones.start[end - 1] + zones.length[end - 1] : 0,
        ),
        ...seriesOf(profile).map(({ time }) => time.at(-1)),
        (frames.start.at(-1) ?? 0) + (frames.length.at(-1) ?? 0),
    ];
    return [0, ends.reduce((last: number, end) => Math.max(last, end ?? 0), 0)];
}

/** Zones, marks and counters belong to threads, so the lanes of CPUs have none. */
export function lanesOf(study: Study, key: 'thread' | 'cpu'): Lane[] {
    const { profile, selection } = study;
    const { members, count, ranks } = profile.groups[key];
    const { cost } = study.byContext(key);
    const isShown = ({ context }: ZonePath | Series): unknown =>
        key === 'thread' && selection.keepsThread[context];
    const zonesOfLane = new Map<number, ZonePath[]>();
    const seriesOfLane = new Map<number, Series[]>();
    for (const path of zonesOf(profile).paths.filter(isShown))
        if (path.end > path.first) addTo(zonesOfLane, members[path.context], path);
    for (const series of seriesOf(profile).filter(isShown))
        addTo(seriesOfLane, members[series.context], series);

    const hasTimes = samplesOf(profile).time.length > 0;
    const groups = indices(
        count,
        (group) => (hasTimes && cost[group]) || zonesOfLane.has(group) || seriesOfLane.has(group),
    );
    if (key === 'cpu') groups.sort((a, b) => ranks[a] - ranks[b]);
    let bottom = 0;
    return groups.map((group) => {
        const [zones, series] = [zonesOfLane.get(group) ?? [], seriesOfLane.get(group) ?? []];
        const [marks, counters] = [false, true].map((isCounter) =>
            series.filter((each) => each.isCounter === isCounter),
        );
        const hasSamples = hasTimes && cost[group] > 0;
        const top = bottom;
        const zonesTop = top + HEIGHTS.gap / 2 + (hasSamples ? HEIGHTS.activity : 0);
        const marksTop =
            zonesTop +
            HEIGHTS.zone * zones.reduce((rows, { depth }) => Math.max(rows, depth + 1), 0);
        const countersTop = Math.max(
            marksTop + (marks.length ? HEIGHTS.marks : 0),
            top + HEIGHTS.activity,
        );
        bottom = countersTop + counters.length * HEIGHTS.counter + HEIGHTS.gap / 2;
        return {
            group,
            top,
            height: bottom - top,
            hasSamples,
            zonesTop,
            zones,
            marksTop,
            marks,
            countersTop,
            counters,
        };
    });
}
