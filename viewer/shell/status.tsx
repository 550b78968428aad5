// The selected function, and what can be done with it.
import type { JSX } from 'preact';
import { usePage } from '../page';
import { describeFunction, describeWhole } from '../widgets/format';
import { toggleFilter, type Verb } from './filters';

const ACTIONS: [Verb, string, string][] = [
    ['focus', 'Focus', 'Keep only the stacks that pass through it (f)'],
    ['ignore', 'Ignore', 'Drop the stacks that pass through it (i)'],
    ['hide', 'Hide', 'Give its cost to its callers (h)'],
];

export function StatusBar(): JSX.Element {
    const page = usePage();
    const { state, study, functions, go } = page;
    if (!state.function)
        return (
            <footer>
                <span role="status">{describeWhole(study)}</span>
                <span class="dim right">
                    A click selects a function. A double click opens its source.
                </span>
            </footer>
        );
    return (
        <footer>
            <span role="status" class="selected">
                <b class="clip" title={functions.name(state.function)}>
                    {functions.name(state.function)}
                </b>
                <span class="dim">{describeFunction(study, state.function).join('  ·  ')}</span>
            </span>
            {ACTIONS.map(([verb, title, hint]) => (
                <button
                    title={hint}
                    aria-pressed={state[verb].includes(state.function)}
                    onClick={() => toggleFilter(page, verb)}
                >
                    {title}
                </button>
            ))}
            <button title="Open its source (Enter)" onClick={() => go({ view: 'source' })}>
                Source
            </button>
        </footer>
    );
}
