import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Workspace, built } from '../support/index.mjs';

const work = new Workspace();

test('every command has help with an example', () => {
    const list = work.dwell(['--help']).stdout.match(/Commands:\n([^]*?)\n\n/)[1];
    const commands = list.split('\n').map((line) => line.trim().split(' ')[0]);
    assert.ok(commands.includes('report'));
    for (const command of commands) {
        const help = work.dwell([command, '--help']).stdout;
        assert.match(help, new RegExp(`Examples:\n +dwell ${command}`));
    }
});

test('a wrong call gets one line, a suggestion and status 2', () => {
    for (const [args, advice] of [
        [['reprot'], /did you mean `dwell report`/],
        [['report', '--fcous', 'f'], /did you mean --focus/],
        [['report', '-focus', 'f'], /did you mean --focus/],
        [['report', '--by', 'lnie'], /did you mean 'line'/],
        [['report', '--by', 'line,line'], /twice/],
        [['report', '--format=markdown'], /text, csv, json or quickfix/],
        [['tree', '--format=quickfix'], /text, csv or json/],
        [['manual', 'reprot'], /did you mean `dwell report`/],
        [['manual', 'report', '--into', '.'], /one command, or --into/],
        [['completions', 'csh'], /bash, zsh or fish/],
        [['report', '--limit'], /needs a value/],
        [['report', '--limit', '-3'], /whole number/],
        [['report', '--time', '2:1'], /does not end after/],
        [['report', '--samples=1'], /takes no value/],
    ]) {
        const { stderr } = work.dwell(args, { status: 2 });
        assert.match(stderr, advice);
        assert.match(stderr, /^dwell: .*\n$/);
    }
});

test('a missing, empty or foreign profile gets one line and status 1', () => {
    work.write('empty', '');
    work.write('letter', 'Dear reader\n');
    for (const [args, advice] of [
        [[], /no dwell\.out.*dwell record/],
        [['absent'], /absent: .*No such file/],
        [['empty'], /empty: it is empty/],
        [['letter'], /letter: not a profile/],
    ]) {
        const { stderr } = work.dwell(['report', ...args], { status: 1 });
        assert.match(stderr, advice);
        assert.match(stderr, /^dwell: .*\n$/);
    }
});

test('a failed write of the result is a failure', () => {
    const full = work.run(['sh', '-c', '"$0" --help >/dev/full', built('bin/dwell')], {
        status: 1,
    });
    assert.match(full.stderr, /cannot write to standard output: No space/);
});

test('an output does not replace the profile or the program that it comes from', () => {
    const app = work.copy('/bin/true', 'app');
    assert.match(work.record([app], { flags: ['-o', 'app'], status: 2 }).stderr, /program itself/);
    work.record([app], { flags: ['-o', 'run.dwell'] });
    const args = ['export', 'run.dwell', '--to', 'callgrind', '-o', './run.dwell'];
    assert.match(work.dwell(args, { status: 2 }).stderr, /being read/);
    work.dwell(['info', 'run.dwell']);
});
