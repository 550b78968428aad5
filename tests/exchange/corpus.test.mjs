// Other projects' real profiles, under a name that tells nothing. The figures are those of perf
// and pprof, or direct counts for the formats that no tool reads.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Workspace, assertNote, corpusPath, needsCorpus, row } from '../support/index.mjs';

const BY_MODULE = ['--by', 'module'];
const VECTOR = 'vector_static_gcc_v9.1.0';

// A file, the arguments, the total, and the top row with its self cost.
const FIGURES = [
    ['perf-data/eclipse-multievent.data', BY_MODULE, 917, 'hellotest', 917],
    ['perf-data/probe-pipe.data', BY_MODULE, 1, 'untitled1', 1],
    ['perf-data/vector-gcc.data', BY_MODULE, 11975357, VECTOR, 10068984],
    ['perf-data/vector-gcc.data', [...BY_MODULE, '--samples'], 45, VECTOR, 35],
    ['perf-data/vector-gcc-zstd.data', BY_MODULE, 14945761, VECTOR, 13792701],
    ['perf-data/vector-gcc-zstd.data', [...BY_MODULE, '--samples'], 34, VECTOR, 23],
    ['perf-data/vector-gcc-lbr.data', BY_MODULE, 15087311, VECTOR, 11930197],
    ['perf-data/vector-gcc-lbr.data', [...BY_MODULE, '--samples'], 29, VECTOR, 17],
    ['perf-script/cycles-instructions-01.txt', ['--samples'], 333, 'main', 274],
    [
        'perf-script/cycles-instructions-01.txt',
        ['--samples', '--metric', 'cycles'],
        111,
        'main',
        68,
    ],
    ['perf-script/dd-stacks-01.txt', [], 11 * 10101010, '__srcu_read_unlock', 3 * 10101010],
    ['perf-script/iperf-stacks-pidtid-01.txt', [], 201, 'xen_hypercall_xen_version', 67],
    ['perf-script/java-stacks-01.txt', [], 46, 'native_write_msr_safe', 16],
    ['perf-script/rust-Yamakaky-dcpu.txt', ['--samples'], 58, '_start', 6],
    ['perf-script/rust-Yamakaky-dcpu.txt', [], 6850637, /PartialOrd.*usize\$GT\$::lt/, 596862],
    ['perf-script/with-header.txt', ['--samples'], 136, 'beta()', 47],
    ['pprof/simple.prof', [], 1500e6, 'main.alpha', 480e6],
    ['pprof/large.cpu', [], 240290e6, 'time.Now', 205170e6],
    ['pprof/cppbench-legacy.cpu', BY_MODULE, 7120e6, 'cppbench_server_main', 7080e6],
    ['pprof/go-crc32.cpu', [], 2110e6, /^0x/, 850e6],
    ['folded/vertx.folded', [], 285, 'hypercall_page_[k]', 23],
    ['folded/recursion.folded', [], 10, 'b', 5],
    ['folded/simple-crlf.folded', [], 14, /^[bc]$/, 5],
    ['folded/simple-with-invalids.folded', [], 14, /^[bc]$/, 5],
];

const work = new Workspace();

for (const [file, args, total, name, self] of FIGURES)
    test(`${file} ${args.join(' ')}`, needsCorpus, () => {
        const report = work.report(work.copy(corpusPath(file), 'profile'), args);
        assert.deepEqual(
            [report.total, report.rows[0].self, row(report, name).self],
            [total, self, self],
        );
        if (file.includes('invalids')) assertNote(report, /3 lines .* skipped, from line 1/);
    });

test("an old perf's several events have 1,846 samples in all", needsCorpus, () => {
    const file = work.copy(corpusPath('perf-data/eclipse-multievent.data'), 'profile');
    const counts = work
        .json(['info', file])
        .metrics.map(({ name }) => work.report(file, '--metric', name).samples);
    assert.equal(
        counts.reduce((sum, count) => sum + count),
        1846,
    );
});
