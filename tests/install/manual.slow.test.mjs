// Man pages and completions, in the programs that they are written for.
// needs: man=man-db groff=groff-base zsh=zsh fish=fish script=bsdutils
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { Workspace } from '../support/index.mjs';

const work = new Workspace();
const commands = work
    .dwell(['--help'])
    .stdout.match(/Commands:\n([^]*?)\n\n/)[1]
    .match(/(?<=^ {2})\S+/gm);
const helpOf = (command) => work.dwell([command, '--help']).stdout;
const optionsOf = (command) => helpOf(command).match(/(?<=^ {2}(-\w,| {3}) )--[\w-]+/gm) ?? [];
const squeezed = (text) => text.replace(/\s+/g, ' ').trim();

test('each man page has no warning, and says what the help says', () => {
    work.run(['mkdir', '-p', 'man/man1']);
    work.dwell(['manual', '--into', 'man/man1']);
    const man = (page) => {
        const env = { LC_ALL: 'C.UTF-8', MANWIDTH: '400' };
        const shown = work.run(['man', '--warnings=w', '-M', work.path('man'), page], { env });
        assert.equal(shown.stderr, '');
        return squeezed(shown.stdout);
    };
    const overview = man('dwell');
    for (const command of commands) {
        assert.ok(overview.includes(`dwell-${command}(1)`), command);
        const page = man(`dwell-${command}`);
        for (const line of helpOf(command).replace('usage: ', '').split('\n')) {
            if (/^\S.*:$/.test(line)) continue;
            assert.ok(page.includes(squeezed(line)), `dwell-${command} lacks: ${line}`);
        }
    }
    assert.equal(work.dwell(['manual', 'diff']).stdout, work.read('man/man1/dwell-diff.1', 'utf8'));
    assert.match(work.dwell(['manual', '--into', 'absent'], { status: 1 }).stderr, /absent/);
});

// What is typed before a tab, and the line after it.
const COMPLETIONS = [
    ['dwell rep', 'dwell report'],
    ['dwell help ann', 'dwell help annotate'],
    ['dwell report --foc', 'dwell report --focus'],
    ['dwell report --format q', 'dwell report --format quickfix'],
    ['dwell diff --format=m', 'dwell diff --format=markdown'],
    ['dwell tree --format q', 'dwell tree --format q'],
    ['dwell report --by thread,fu', 'dwell report --by thread,function'],
    ['dwell report --exe uni', 'dwell report --exe unique.dwell'],
    ['dwell report --limit uni', 'dwell report --limit uni'],
    ['dwell report --samples uni', 'dwell report --samples unique.dwell'],
    ['dwell record -o uni', 'dwell record -o unique.dwell'],
    ['dwell record -F 100 --samp', 'dwell record -F 100 --sampler'],
    ['dwell record -- sha256s', 'dwell record -- sha256sum'],
    ['dwell record -- cat --samp', 'dwell record -- cat --samp'],
    ['dwell record -- cat uni', 'dwell record -- cat unique.dwell'],
    ['dwell completions z', 'dwell completions zsh'],
    ['dwell gprof --brie', 'dwell gprof --brief'],
    ['dwell-gprof --brie', 'dwell-gprof --brief'],
];

work.write('unique.dwell', '');
for (const shell of ['bash', 'zsh', 'fish']) {
    work.write(`scripts/${shell}/_dwell`, work.dwell(['completions', shell]).stdout);
}

// Types at a terminal. Each line is run by a stand-in, which writes it down.
function assertCompletes(shell, setup) {
    const standIns = ['dwell', 'dwell-gprof'].map(
        (name) => `${name}() { echo ${name} "$@" >>lines; }`,
    );
    work.write('setup', [setup, ...standIns, ': >lines'].join('\n'));
    const input = `source ./setup\n${COMPLETIONS.map(([typed]) => `${typed}\t\n`).join('')}exit\n`;
    work.run(['script', '-qc', shell, '/dev/null'], { input, env: { TERM: 'xterm', SHELL: 'sh' } });
    assert.deepEqual(
        work.read('lines', 'utf8').trim().replace(/=$/gm, '').split('\n'),
        COMPLETIONS.map(([, line]) => line),
    );
}

test('bash completes', () => assertCompletes('bash --norc', 'source scripts/bash/_dwell'));

test('zsh completes, from its fpath or when sourced', () => {
    const start = 'autoload compinit; compinit -u -D';
    assertCompletes('zsh -f', `fpath=($PWD/scripts/zsh $fpath); ${start}`);
    assertCompletes('zsh -f', `${start}; source scripts/zsh/_dwell`);
});

function fishOffers(typed) {
    const script = 'source scripts/fish/_dwell; complete -C $argv[1]';
    const { stdout, stderr } = work.run(['fish', '--no-config', '-c', script, typed]);
    assert.equal(stderr, '');
    return stdout.match(/^[^\t\n]+/gm) ?? [];
}

test('fish completes', () => {
    for (const [typed, line] of COMPLETIONS) {
        const word = typed.split(' ').at(-1);
        // It also offers what merely holds the letters.
        const offers = fishOffers(typed).filter((offer) => offer.startsWith(word));
        assert.deepEqual(offers, line === typed ? [] : [line.split(' ').at(-1)], typed);
    }
});

test('every option in the help is offered', () => {
    assert.ok(optionsOf('report').includes('--limit'));
    for (const command of commands) {
        const offers = fishOffers(`dwell ${command} --`);
        assert.deepEqual(new Set(offers), new Set(['--help', ...optionsOf(command)]));
    }
});
