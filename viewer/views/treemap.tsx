// The callees of the selection as nested boxes, each with the area of its cost.
import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { below, firstFork, type Branch } from '../analysis/branches';
import { sum } from '../analysis/lists';
import { ofFunction, usePage } from '../page';
import { CodeColours, tint } from '../widgets/colours';
import { EstimateBadge, Legend } from '../widgets/controls';
import { Empty, NoCost } from '../widgets/empty';
import { formatBoth, formatShare } from '../widgets/format';
import { useViewport } from '../widgets/viewport';

const TITLE_HEIGHT = 20;
const BORDER = 3;
const LEAST_AREA = 120;
const MOST_LEVELS = 12;

type Rectangle = Record<'left' | 'top' | 'width' | 'height', number>;

/** Cuts a rectangle into parts of these sizes, halving the list across its longer side. */
function divide(area: Rectangle, sizes: number[]): Rectangle[] {
    if (sizes.length < 2) return sizes.map(() => area);
    const whole = sum(sizes);
    let [count, part] = [1, sizes[0]];
    while (count < sizes.length - 1 && part + sizes[count] / 2 < whole / 2) part += sizes[count++];
    const [start, length] =
        area.width > area.height ? (['left', 'width'] as const) : (['top', 'height'] as const);
    const first = { ...area, [length]: (area[length] * part) / whole };
    const second = {
        ...area,
        [start]: area[start] + first[length],
        [length]: area[length] - first[length],
    };
    return [...divide(first, sizes.slice(0, count)), ...divide(second, sizes.slice(count))];
}

interface Tile {
    branch: Branch;
    area: Rectangle;
    level: number;
}

/** Parents come first. What a box's callees leave bare is its own cost. A function that only passes
 * its cost on is skipped, since its title would take room and say nothing. */
function layOut(root: Branch, area: Rectangle): Tile[] {
    const tiles = [{ branch: root, area, level: 0 }];
    for (const { branch, area: outer, level } of tiles) {
        const inner = {
            left: outer.left + BORDER,
            top: outer.top + TITLE_HEIGHT,
            width: outer.width - 2 * BORDER,
            height: outer.height - TITLE_HEIGHT - BORDER,
        };
        if (level === MOST_LEVELS || inner.width < 30 || inner.height < 16) continue;
        const least = (branch.total * LEAST_AREA) / (inner.width * inner.height);
        const callees = branch.children.filter(({ total }) => total >= least);
        const sizes = callees.map(({ total }) => total);
        const bare = branch.total - sum(sizes);
        const areas = divide(inner, bare > 0 ? [...sizes, bare] : sizes);
        callees.forEach((callee, at) =>
            tiles.push({
                branch: level || !root.group ? firstFork(callee, 0.98) : callee,
                area: areas[at],
                level: level + 1,
            }),
        );
    }
    return tiles;
}

function Tiles({ root }: { root: Branch }): JSX.Element {
    const { state, study, functions, isDark, pick, finds } = usePage();
    const [ref, { width, height }] = useViewport();
    const tiles = useMemo(
        () => layOut(root, { left: 8, top: 8, width: width - 16, height: height - 16 }),
        [root, width, height],
    );
    return (
        <div ref={ref} class="treemap" role="group" aria-label="Tiles" tabIndex={-1}>
            {tiles.map(({ branch: { group, total }, area, level }) => {
                const name = group ? functions.name(group) : 'All';
                return (
                    <button
                        class={state.search && !finds(name) ? 'faded' : ''}
                        style={{
                            ...area,
                            background: group
                                ? CodeColours.of(study).fill(group, isDark)
                                : 'var(--hover)',
                        }}
                        tabIndex={level < 3 ? 0 : -1}
                        title={`${name}\n${formatBoth(study.selection.unit, total, study.whole)}`}
                        onClick={() => pick(ofFunction(group))}
                    >
                        {area.width > 40 && area.height > 17 && (
                            <span class="clip">{group ? functions.label(group) : name}</span>
                        )}
                        {area.width > 110 && area.height > 17 && (
                            <small>{formatShare(total, study.whole)}</small>
                        )}
                    </button>
                );
            })}
        </div>
    );
}

export function Treemap(): JSX.Element {
    const { state, study, isDark, go } = usePage();
    const root = useMemo(
        () => (state.function ? below(study.tree, state.function) : study.branches(false, false)),
        [study, state.function],
    );
    if (!study.whole) return <NoCost />;
    return (
        <>
            <div class="toolbar">
                <button disabled={!state.function} onClick={() => go(ofFunction(0))}>
                    Whole program
                </button>
                {study.tree.isEstimated ? (
                    <EstimateBadge />
                ) : (
                    <span class="dim">What a box's callees leave bare is its own cost.</span>
                )}
                <Legend
                    entries={CodeColours.of(study).legend.map(([hue, label]) => [
                        tint(hue, 0.6, isDark),
                        label,
                    ])}
                />
            </div>
            {root.total ? (
                <Tiles root={root} />
            ) : (
                <Empty
                    problem="The selected function has no cost here."
                    cure="Select another, or press `Esc`."
                />
            )}
        </>
    );
}
