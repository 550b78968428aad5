// Small labelled controls.
import type { JSX } from 'preact';

interface Options<T> {
    label: string;
    value: T;
    options: (readonly [value: T, title: string])[];
    onChange: (value: T) => void;
}

/** Buttons, of which one is down. */
export function Choice<T>({ label, value, options, onChange }: Options<T>): JSX.Element {
    return (
        <div class="choice" role="group" aria-label={label}>
            {options.map(([option, title]) => (
                <button aria-pressed={option === value} onClick={() => onChange(option)}>
                    {title}
                </button>
            ))}
        </div>
    );
}

export function Menu<T>({ label, value, options, onChange }: Options<T>): JSX.Element {
    return (
        <label class="menu">
            <span class="dim">{label}</span>
            <select
                aria-label={label}
                onChange={({ currentTarget }) => onChange(options[currentTarget.selectedIndex][0])}
            >
                {options.map(([option, title]) => (
                    <option selected={option === value}>{title}</option>
                ))}
            </select>
        </label>
    );
}

export function ZoomButtons({
    onZoom,
    onFit,
}: {
    onZoom: (factor: number) => void;
    onFit: () => void;
}): JSX.Element {
    return (
        <div class="choice">
            <button aria-label="Zoom out" onClick={() => onZoom(1 / 1.5)}>
                −
            </button>
            <button aria-label="Zoom in" onClick={() => onZoom(1.5)}>
                +
            </button>
            <button onClick={onFit}>Fit</button>
        </div>
    );
}

export function Legend({
    entries,
}: {
    entries: (readonly [colour: string, label: string])[];
}): JSX.Element {
    return (
        <ul class="legend right" aria-label="Colours">
            {entries.map(([colour, label]) => (
                <li title={label}>
                    <i style={{ background: colour }} />
                    <span class="clip">{label}</span>
                </li>
            ))}
        </ul>
    );
}

export function EstimateBadge(): JSX.Element {
    const why =
        'There are no stacks, so the cost of a function is shared among its callers in proportion to their calls.';
    return (
        <span class="badge" title={why}>
            Estimate: paths inferred from arcs
        </span>
    );
}

type Actions<E> = Record<string, ((event: E) => unknown) | undefined>;

/** A handler that runs the action of a key, and keeps the key from the browser. */
export function onKeys(actions: Actions<KeyboardEvent>): (event: KeyboardEvent) => void {
    return (event) => {
        const action =
            event.altKey || event.ctrlKey || event.metaKey ? undefined : actions[event.key];
        if (action) event.preventDefault();
        action?.(event);
    };
}
