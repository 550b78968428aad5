// Light or dark: the system's choice, until the user makes one.
import { useEffect, useState } from 'preact/hooks';

const SYSTEM_IS_DARK = matchMedia('(prefers-color-scheme: dark)');

// A page in a mail program or a sandboxed frame is refused any storage.
function withStorage<T>(use: (storage: Storage) => T): T | null {
    try {
        return use(localStorage);
    } catch {
        return null;
    }
}

export function useTheme(): [isDark: boolean, toggle: () => void] {
    const [chosen, choose] = useState(() =>
        withStorage((storage) => storage.getItem('dwell-theme')),
    );
    const [systemIsDark, setSystemIsDark] = useState(SYSTEM_IS_DARK.matches);
    useEffect(
        () => SYSTEM_IS_DARK.addEventListener('change', ({ matches }) => setSystemIsDark(matches)),
        [],
    );
    const isDark = chosen ? chosen === 'dark' : systemIsDark;
    document.documentElement.dataset.theme = isDark ? 'dark' : 'light';
    const toggle = (): void => {
        const theme = isDark ? 'light' : 'dark';
        choose(theme);
        withStorage((storage) => storage.setItem('dwell-theme', theme));
    };
    return [isDark, toggle];
}
