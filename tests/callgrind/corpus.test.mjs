// Real files give the figures of Valgrind's own tools, or the plain sums where those are wrong.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Workspace, corpusPath, needsCorpus, row } from '../support/index.mjs';

// The metric and its total, then a function and its self cost.
const FIGURES = {
    'bool.callgrind': ['Ir', 309292148, 'g_type_create_instance', 36936491],
    'selinux.callgrind': ['Ir', 95507934985, 'avtab_insert_nonunique', 33928948013],
    'googlecode-issue34.callgrind': ['Ir', 192717159265, 'wmemcmp', 20800536233],
    'empty.callgrind': ['Ir', 0],
    'issue35.callgrind': ['Ir', 9600070538, 'cycfn2', 6399905324],
    'rust-no-entry-point.callgrind': ['Ir', 325259, 'ld-linux-x86-64.so.2+0x9560', 63208],
    'bzr.callgrind': ['Ticks', 1482191, '<built-in method decompress>', 586773],
    'xdebug2-four-events.callgrind': ['Time', 234563, 'Zend_Loader::loadFile', 40572],
    'xdebug-2.6.callgrind': ['Time', 15000300, 'php::sleep', 15000136],
    'go-pprof.callgrind': ['cpu(ms)', 1120, 'line1000', 1100],
    'cfn-reset.callgrind': ['Instructions', 40, 'alpha', 10],
    'concord.cgout': ['Ir', 8201333, 'get_word', 2088935],
    'ann1.cgout': ['Ir', 5229753, 'main', 5000015],
    'ann1b.cgout': ['Ir', 10229753, 'main', 10000015],
    'ann2.cgout': ['A', 100000, 'neg2a', 500000],
    'eclipse-branchsim.cgout': ['Ir', 1273787, '_dl_lookup_symbol_x', 525437],
};

for (const [file, [metric, total, name, self]] of Object.entries(FIGURES)) {
    test(file, needsCorpus, () => {
        const work = new Workspace();
        const folder = file.endsWith('.cgout') ? 'cachegrind' : 'callgrind';
        const report = work.report(work.copy(corpusPath(folder, file), 'unnamed.txt'));
        assert.deepEqual([report.metric, report.total], [metric, total]);
        assert.doesNotMatch(JSON.stringify(report.notes), /cut short|does not know/);
        if (name) assert.deepEqual([row(report, name).self, report.rows[0].self], [self, self]);
        if (file === 'ann2.cgout') assert.equal(row(report, 'neg3').self, -1000000);
        else assert.ok(report.rows.every((each) => each.total <= total));
    });
}
