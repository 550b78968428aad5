// The instructions of the selected function, or of those that it was inlined into.
import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { instructionCosts } from '../analysis/sites';
import type { Study } from '../analysis/study';
import type { Code, Instruction } from '../data/code';
import { usePage, type Subject } from '../page';
import { shareColumn } from '../widgets/cells';
import { Prose } from '../widgets/empty';
import { Grid, type Column } from '../widgets/grid';

function instructionsOf({ profile }: Study, code: Code, group: number): Instruction[] {
    const { members } = profile.groups.function;
    const { inlinedInto } = profile.frames;
    const hosts = new Set<number>();
    members.forEach((member, frame) => {
        if (member !== group) return;
        while (inlinedInto[frame]) frame = inlinedInto[frame];
        hosts.add(members[frame]);
    });
    return code.instructions((frame) => hosts.has(members[frame]));
}

export function Assembly({ place }: { place: Subject }): JSX.Element {
    const { study, contents } = usePage();
    const code = contents.code as Code;
    const rows = useMemo(() => instructionsOf(study, code, place.function), [place.function]);
    const costs = study.remember('instructions', () => instructionCosts(study, code.instructionAt));
    if (!rows.length) {
        const why = contents.embedsSource
            ? 'No instructions are embedded for this function. They need addresses in the profile, as `dwell record` or `--dump-instr=yes` gives.'
            : 'This page was made with `--no-source`.';
        return (
            <p class="pane narrow dim" role="note">
                <span>
                    <Prose text={why} />
                </span>
            </p>
        );
    }

    const totalOf = ({ id }: Instruction): number => costs.get(id)?.total ?? 0;
    const isOfLine = ({ file, line }: Instruction): boolean =>
        line === place.line && file === place.file;
    const candidates = rows.some(isOfLine) ? rows.filter(isOfLine) : rows;
    const hottest = candidates.reduce((best, row) => (totalOf(row) > totalOf(best) ? row : best));
    const scale = { whole: study.whole, unit: study.selection.unit };
    const columns: Column<Instruction>[] = [
        shareColumn('Total', (row) => ({
            ...scale,
            cost: totalOf(row),
            isEstimated: costs.get(row.id)?.isEstimated,
        })),
        {
            title: 'Address',
            width: `calc(${Math.max(hottest.address.length, 6) + 1}ch + 28px)`,
            cell: ({ address }) => <span class="code dim">{address}</span>,
        },
        {
            title: 'Instruction',
            width: 'minmax(160px, 1fr)',
            cell: ({ text, target }) => (
                <span class="code" title={`${text} ${target}`}>
                    {text || <span class="dim">the binary was not at hand</span>}{' '}
                    <span class="call">{target}</span>
                </span>
            ),
        },
    ];
    return (
        <div class="pane side">
            <Grid
                key={place.function}
                label="Instructions"
                {...{ rows, columns }}
                isSecondary
                startAt={rows.indexOf(hottest)}
                subject={({ file, line }) =>
                    line ? { function: place.function, file, line } : undefined
                }
                classOf={(row) => (isOfLine(row) ? 'related' : '')}
            />
        </div>
    );
}
