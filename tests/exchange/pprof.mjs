/** Builds pprof from Debian's source package, and returns its path. */
export function buildPprof(work) {
    const env = {
        GO111MODULE: 'off',
        GOPATH: '/usr/share/gocode',
        GOCACHE: work.path('go'),
        CGO_ENABLED: '0',
    };
    work.run(['go', 'build', '-o', 'pprof', 'github.com/google/pprof'], { env, timeout: 600_000 });
    return work.path('pprof');
}
