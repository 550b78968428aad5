// `dwell gprof` against GNU gprof, on this machine.
// needs: gprof=binutils nm=binutils g++=g++
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { X86_64, histogram, tagged } from '../gmon/files.mjs';
import { inventProgram } from './invent.mjs';
import { Subject } from './peer.mjs';

const subject = new Subject();
const files = ['app', subject.season('seasoned.gmon', 1)];

test('a run has the same calls and times', () => subject.assertSameFigures());

test('the whole report is the same', () => {
    for (const seed of [2, 3, 4]) subject.assertSameReport(seed);
});

test('optimised code at a fixed address has the same report, by function and by line', () => {
    // With -l, GNU gprof gives up on C++ that has inlined a static function.
    const optimised = new Subject({ flags: ['-O1', '-finline', '-no-pie', '-DWITHOUT_STATICS'] });
    optimised.season('seasoned.gmon', 5);
    optimised.assertSameText(['-b', ...files]);
    optimised.assertSameText(['-b', '-l', ...files]);
});

for (const shape of ['acyclic', 'cyclic']) {
    test(`a thousand functions with many tied callers have the same report: ${shape}`, () => {
        subject.assertSameText(['-b', ...inventProgram(subject, shape, 1000, shape === 'cyclic')]);
    });
}

for (const options of [
    '-p',
    '-q',
    '-P',
    '-Q',
    '-a',
    '-D',
    '-l',
    '-l -a',
    '-L -l -p',
    '-T',
    '--no-demangle',
    '--inline-file-names',
    '-pleaf',
    '-pparser.c',
    '-pparser.c:helper',
    '-Pleaf',
    '-qparse',
    '-qis_even',
    '-Qparse',
    '-e parse',
    '-E parse',
    '-E leaf',
    '-f parse',
    '-F parse',
    '-f parse -e sum',
    '-nparse',
    '-Nleaf',
    '-k main/parse',
    '-k factor/sum',
    '-m 10',
]) {
    test(`the same with ${options}`, () => {
        assert.match(subject.assertSameText(['-b', ...options.split(' '), ...files]), /\d\.\d\d/);
    });
}

test('the same symbols are chosen, dropped and hidden', () => {
    const flags = ['-nostdlib', '-static', '-Wl,-emain,-Ttext=401000'];
    const program = subject.compile('gprof/programs/symbols.s', { flags });
    const bins = Array.from({ length: 53 }, (_, bin) => 100 + bin);
    const samples = histogram(X86_64, { low: 0x401000, high: 0x401000 + 10 * 32, bins });
    const args = [program, subject.write('symbols.gmon', tagged(X86_64, samples))];
    const statics = (...options) =>
        subject.assertSameText(['-b', ...options, ...args]).match(/static_\w+|mcount/g);
    assert.deepEqual(statics(), ['static_label', 'static_function']);
    assert.deepEqual(statics('-D'), ['static_function']);
    assert.equal(statics('-a'), null);
});

test('-z adds the same functions', () => {
    const args = ['-b', '-z', '-p', ...files];
    const expected = subject.gnu(args).replace(/^.* data_start\n/m, ''); // it is no function
    assert.match(expected, /never_called[^]*_start/);
    assert.equal(subject.ours(args), expected);
});

for (const options of ['-A', '-A -l', '-A -x', '-Aparser.c', '-A -t 3', '-C']) {
    test(`the same counts with ${options}`, () => {
        assert.match(subject.assertSameText([...options.split(' '), ...files]), /\d/);
    });
}

test('several files add up alike', () => {
    subject.assertSameText(['-b', ...files, subject.season('second.gmon', 6)]);
});

test('-s writes a sum that reads the same', () => {
    const inputs = [...files, subject.season('third.gmon', 7)];
    const reportsOfSum = () =>
        [['-b'], ['-b', '-l']].map((options) => subject.gnu([...options, 'app', 'gmon.sum']));
    subject.gnu(['-s', ...inputs]);
    const expected = reportsOfSum();
    subject.assertSameText(['-b', 'app', 'gmon.sum']);
    subject.run(['rm', 'gmon.sum']);
    assert.equal(subject.ours(['-s', ...inputs]), '');
    assert.deepEqual(reportsOfSum(), expected);
});

test('-S takes the same names from a listing', () => {
    // GNU gprof would lose the weak symbols.
    const listing = subject.run(['nm', '--defined-only', 'app']).stdout;
    const code = listing.split('\n').filter((line) => / [tTW] (?!data_start)/.test(line));
    subject.write('names', `${code.join('\n').replace(/ W /g, ' T ').replace(/leaf/, 'twig')}\n`);
    assert.match(subject.assertSameText(['-b', '-S', 'names', ...files]), /twig/);
});
