// dwell.h as compilers see it, and what it leaves in a program that is not recorded.
// needs: gcc=gcc g++=g++ clang=clang nm=binutils
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';

import { compileLinked } from '../alone/support.mjs';
import { Workspace } from '../support/index.mjs';

const program = 'zones/programs/every_macro.c';
const strict = ['-Wall', '-Wextra', '-Wpedantic', '-Wshadow', '-Wconversion', '-Werror'];

for (const family of ['gcc', 'clang']) {
    test(`the header gives ${family} nothing to warn of`, () => {
        const work = new Workspace();
        for (const standard of ['c99', 'c11', 'c++11', 'c++14', 'c++17', 'c++20']) {
            const language = standard.includes('++') ? 'cc' : 'c';
            const source = work.copy(program, `program.${language}`);
            for (const setting of ['-DNDEBUG', '-DDWELL_DISABLE', '-DDWELL_MAX_LEVEL=0']) {
                const flags = ['-c', `-std=${standard}`, setting, ...strict];
                work.compile(source, { compiler: family, flags });
            }
        }
    });
}

test('DWELL_DISABLE leaves no symbol, no name and no evaluation, even unoptimised', () => {
    const work = new Workspace();
    const app = work.compile(program, { flags: ['-O0', '-DDWELL_DISABLE'] });
    assert.doesNotMatch(work.run(['nm', 'every_macro']).stdout, /dwell/);
    assert.ok(!work.read(app).includes('finer than usual'));
    assert.equal(work.run([app]).stdout, '0\n');
});

test('DWELL_MAX_LEVEL leaves the finer zones out of the binary', () => {
    const work = new Workspace();
    const binary = work.read(compileLinked(work, program, ['-DDWELL_MAX_LEVEL=0']));
    assert.ok(binary.includes('valued'));
    assert.ok(!binary.includes('finer than usual'));
});

test('a program that is not recorded evaluates no argument and writes nothing', () => {
    const work = new Workspace();
    const { stdout, stderr } = work.run([compileLinked(work, program, [])]);
    assert.deepEqual([stdout, stderr], ['0\n', '']);
    assert.deepEqual(fs.readdirSync(work.folder), ['every_macro']);
});
