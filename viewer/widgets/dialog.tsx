import type { ComponentChildren, JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

interface Props {
    title: string;
    tools?: ComponentChildren;
    children: ComponentChildren;
    onClose: () => void;
}

export function Dialog({ title, tools, children, onClose }: Props): JSX.Element {
    const dialog = useRef<HTMLDialogElement>(null);
    useLayoutEffect(() => dialog.current?.showModal(), []);
    const close = (): void => dialog.current?.close();
    return (
        <dialog
            ref={dialog}
            aria-label={title}
            onClose={onClose}
            onClick={({ target }) => target === dialog.current && close()}
        >
            <div class="toolbar">
                <b class="grow">{title}</b>
                {tools}
                <button onClick={close}>Close</button>
            </div>
            {children}
        </dialog>
    );
}
