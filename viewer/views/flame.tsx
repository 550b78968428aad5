// The call tree as boxes, each as wide as its cost.
import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import type { Branch } from '../analysis/branches';
import type { Tree } from '../analysis/tree';
import { ofFunction, usePage } from '../page';
import { CodeColours, GREY, hueOfName, tint } from '../widgets/colours';
import { Choice, EstimateBadge, Legend } from '../widgets/controls';
import { NoCost } from '../widgets/empty';
import { Flames } from '../widgets/flames';
import { formatBoth } from '../widgets/format';
import { ForestChoice, forestOf } from './forest';

const SHAPES: [string, string][] = [
    ['upright', 'Upright'],
    ['hanging', 'Icicle'],
    ['inverted', 'Inverted'],
];

/** The groups that match, and the cost of the stacks that have any of them. */
function searchTree(
    tree: Tree,
    matches: (group: number) => boolean,
): { isFound: boolean[]; cost: number } {
    const isFound: boolean[] = [];
    let [cost, depth] = [0, 0];
    tree.walk((node, step) => {
        const group = tree.group(node);
        if ((isFound[group] ??= matches(group)) && (depth += step) === 1 && step > 0)
            cost += tree.total[node];
    });
    return { isFound, cost };
}

export function FlameView(): JSX.Element {
    const page = usePage();
    const { state, study, isDark, go, pick, finds } = page;
    const forest = forestOf(page);
    const isInverted = state.flame === 'inverted';
    const root = study.branches(forest.isOfZones, isInverted);
    const search = useMemo(
        () =>
            state.search
                ? searchTree(forest.tree, (group) => finds(forest.name(group)))
                : undefined,
        [forest.tree, state.search],
    );
    if (!root.children.length) return <NoCost />;

    const colours = forest.isOfZones ? undefined : CodeColours.of(study);
    const fill = ({ group }: Branch): string => {
        if (search && !search.isFound[group]) return tint(GREY, 0.14, isDark);
        return colours
            ? colours.fill(group, isDark)
            : tint(hueOfName(forest.name(group)), 0.55, isDark);
    };
    const share = (cost: number): string =>
        (forest.tree.isEstimated ? '~' : '') + formatBoth(forest.unit, cost, root.total);
    const describe = ({ group, total, self }: Branch): string[] => {
        if (!group) return ['All', formatBoth(forest.unit, total, total)];
        return [
            forest.name(group),
            `Total ${share(total)}`,
            ...(isInverted ? [] : [`Self ${share(self)}`]),
            forest.place(group),
        ];
    };
    const zoomed = root.follow(state.zoom);
    return (
        <>
            <div class="toolbar">
                <Choice
                    label="Shape"
                    value={state.flame}
                    options={SHAPES}
                    onChange={(flame) =>
                        go({ flame, zoom: (flame === 'inverted') === isInverted ? state.zoom : [] })
                    }
                />
                <ForestChoice />
                {forest.tree.isEstimated && <EstimateBadge />}
                {zoomed !== root && <button onClick={() => go({ zoom: [] })}>Zoom out</button>}
                {search && <span role="status">Matches: {share(search.cost)}</span>}
                {colours && (
                    <Legend
                        entries={colours.legend.map(([hue, label]) => [
                            tint(hue, 0.6, isDark),
                            label,
                        ])}
                    />
                )}
            </div>
            <Flames
                {...{ zoomed, fill, describe }}
                title="Flames"
                isUpright={state.flame === 'upright'}
                label={({ group }) => forest.label(group)}
                isSelected={({ group }) => !forest.isOfZones && group === state.function}
                onZoom={({ group, path }) =>
                    pick(group ? forest.subject(group) : ofFunction(0), { zoom: path })
                }
            />
        </>
    );
}
