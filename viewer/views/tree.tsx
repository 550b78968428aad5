// The call tree, from the top down or from the bottom up.
import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { hottestPath, type Branch } from '../analysis/branches';
import { usePage } from '../page';
import { costColumn, Name, placeColumn } from '../widgets/cells';
import { Choice, EstimateBadge } from '../widgets/controls';
import { NoCost } from '../widgets/empty';
import { Grid, type Column } from '../widgets/grid';
import { ForestChoice, forestOf, type Forest } from './forest';

function listRows(root: Branch, opened: Set<Branch>): Branch[] {
    const rows: Branch[] = [];
    const waiting = [...root.children].reverse();
    for (let branch = waiting.pop(); branch; branch = waiting.pop()) {
        rows.push(branch);
        if (opened.has(branch))
            for (const child of [...branch.children].reverse()) waiting.push(child);
    }
    return rows;
}

// Enough to reach a hotspot, and little enough to answer a keystroke.
const MOST_SEARCHED = 20_000;

/** The branches above the first matches, breadth first. */
function pathsTo(root: Branch, isSought: (branch: Branch) => boolean): Set<Branch> {
    const above = new Set<Branch>();
    const queue = [...root.children];
    for (const branch of queue) {
        if (isSought(branch))
            for (let at = branch.parent; at && !above.has(at); at = at.parent) above.add(at);
        else if (queue.length < MOST_SEARCHED)
            for (const child of branch.children) queue.push(child);
    }
    return above;
}

function Branches({ forest, root }: { forest: Forest; root: Branch }): JSX.Element {
    const { state, finds } = usePage();
    const isFound = ({ group }: Branch): boolean =>
        Boolean(state.search) && finds(forest.name(group));
    const opened = useMemo(() => {
        if (state.search) return pathsTo(root, isFound);
        return new Set(state.bottomUp ? root.children.slice(0, 1) : hottestPath(root));
    }, [root, state.search]);
    const [changes, setChanges] = useState(0);
    const rows = useMemo(() => listRows(root, opened), [opened, changes]);
    const startAt = useMemo(
        () =>
            rows.findIndex(
                state.search
                    ? isFound
                    : ({ group }): boolean => !forest.isOfZones && group === state.function,
            ),
        [opened],
    );

    const scale = { whole: root.total, unit: forest.unit };
    const { isEstimated } = forest.tree;
    const columns: Column<Branch>[] = [
        costColumn('Total', scale, ({ total, depth }) => ({
            ...scale,
            cost: total,
            isEstimated: isEstimated && !(state.bottomUp && depth === 1),
        })),
        costColumn('Self', scale, ({ self }) => ({
            ...scale,
            cost: self,
            isEstimated: isEstimated && !state.bottomUp,
        })),
        {
            title: state.bottomUp
                ? 'Where the cost is, and under each its callers'
                : 'Callers, and under each its callees',
            width: 'minmax(620px, 4fr)',
            isOutline: true,
            cell: ({ group }) => <Name label={forest.label(group)} name={forest.name(group)} />,
        },
        placeColumn(({ group }) => forest.place(group)),
    ];
    const outline = {
        depth: ({ depth }: Branch): number => depth - 1,
        isOpen: (branch: Branch): boolean | undefined =>
            branch.children.length ? opened.has(branch) : undefined,
        toggle(branch: Branch): void {
            if (!opened.delete(branch)) opened.add(branch);
            setChanges(changes + 1);
        },
        openHottest(branch: Branch): void {
            for (let at: Branch | undefined = branch; at; at = at.children[0]) opened.add(at);
            setChanges(changes + 1);
        },
    };
    return (
        <Grid
            label="Tree"
            {...{ rows, columns, outline, startAt }}
            subject={({ group }) => forest.subject(group)}
            classOf={(branch) => (isFound(branch) ? 'found' : '')}
        />
    );
}

export function TreeView(): JSX.Element {
    const page = usePage();
    const { state, study, go } = page;
    const forest = forestOf(page);
    const root = study.branches(forest.isOfZones, state.bottomUp);
    if (!root.children.length) return <NoCost />;
    const directions: [boolean, string][] = [
        [false, 'Top down'],
        [true, 'Bottom up'],
    ];
    return (
        <>
            <div class="toolbar">
                <Choice
                    label="Direction"
                    value={state.bottomUp}
                    options={directions}
                    onChange={(bottomUp) => go({ bottomUp })}
                />
                <ForestChoice />
                {forest.tree.isEstimated && <EstimateBadge />}
            </div>
            <Branches forest={forest} root={root} />
        </>
    );
}
