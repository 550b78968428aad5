// What every view is given.
import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import { byFalling } from './analysis/lists';
import type { Study } from './analysis/study';
import type { Contents } from './data/contents';
import type { Groups } from './data/profile';
import type { Navigation, State } from './state';

/** What a row or a box stands for. */
export type Subject = Pick<State, 'function' | 'file' | 'line'>;

export const ofFunction = (group: number): Subject => ({ function: group, file: '', line: 0 });

export interface Page extends Navigation {
    contents: Contents;
    study: Study;
    functions: Groups;
    isDark: boolean;
    /** Selects it. A second click, wherever that lands, opens its source. */
    pick: (subject: Subject, changes?: Partial<State>) => void;
    /** Whether the search finds this name. An empty search finds all. */
    finds: (name: string) => boolean;
}

export const PageContext = createContext<Page | undefined>(undefined);
export const usePage = (): Page => useContext(PageContext) as Page;

export function hottestFunctions(study: Study): number[] {
    return study.remember('hottest', () => {
        const { rows, self, total, calls } = study.graph('function');
        return rows.sort((a, b) => self[b] - self[a] || total[b] - total[a] || calls[b] - calls[a]);
    });
}

/** The selected function, or else the hottest that suits, or else the hottest; or 0. */
export function centreOf(
    { state, study, functions }: Page,
    suits = (group: number): boolean => !functions.name(group).startsWith('['),
): number {
    return (
        state.function || (hottestFunctions(study).find(suits) ?? hottestFunctions(study)[0] ?? 0)
    );
}

/** The line of a function that costs the most itself, or else in all. */
export function hottestLine(study: Study, group: number): Subject {
    const { function: functions, line: lines } = study.profile.groups;
    const { rows, self, total, grouping } = study.graph('function', 'line');
    const own = rows.filter(
        (row) => grouping.outer[row] === group && lines.line(grouping.inner[row]),
    );
    const [best] = byFalling(byFalling(own, total), self);
    const [groups, id] = best ? [lines, grouping.inner[best]] : [functions, group];
    return { function: group, file: groups.file(id), line: groups.line(id) };
}
