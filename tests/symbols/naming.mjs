// Asks dwell, and independent tools, about every address of a binary.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';

import { built, projectRoot } from '../support/index.mjs';

export const PIECES = ['symbols/programs/pieces.c', 'symbols/programs/twin.c'];
export const TEMPLATES = 'symbols/programs/templates.cpp';

export const hexLines = (addresses) => addresses.map((each) => `0x${each.toString(16)}\n`).join('');

/** The number of the line that ends in "// line: MARK". */
export function markedLine(program, mark) {
    const source = fs.readFileSync(path.join(projectRoot, 'tests/symbols/programs', program));
    const lines = String(source).split('\n');
    return lines.findIndex((line) => line.endsWith(`// line: ${mark}`)) + 1;
}

/** `{name, address, size}` of each function, by nm. */
export function functionsOf(work, binary) {
    const { stdout } = work.run(['nm', '--defined-only', '-S', binary]);
    return [...stdout.matchAll(/^(\w+) (\w+) [tTW] (.*)$/gm)].map(([, address, size, name]) => ({
        name,
        address: parseInt(address, 16),
        size: parseInt(size, 16),
    }));
}

export function addressesIn(functions) {
    return functions.flatMap(({ address, size }) =>
        Array.from({ length: size }, (_, offset) => address + offset),
    );
}

/** For each address, its `{id, file, line, name}` frames, innermost first. */
export function chainsAt(work, binary, addresses) {
    const { stdout } = work.run([built('bin/name_addresses'), binary], {
        input: hexLines(addresses),
    });
    const parse = (frame) => {
        const [, id, file, line, name] = frame.match(/^(\d+)\|(.*?):(\d+)\|(.*)$/);
        return { id, file: path.basename(file), line: Number(line), name };
    };
    const chains = stdout.split('\n').slice(0, -1);
    assert.equal(chains.length, addresses.length);
    return chains.map((chain) => chain.split('\t').map(parse));
}

/** The same from llvm-symbolizer, without ids. */
export function chainsByLlvm(work, binary, addresses) {
    const input = hexLines(addresses);
    const mangled = work.run(['llvm-symbolizer', '--no-demangle', '-e', binary], { input }).stdout;
    const { stdout } = work.run(['c++filt', '--no-verbose'], { input: mangled });
    const parse = ([, name, file, line]) => ({
        file: path.basename(file),
        line: Number(line),
        name: name.replace(/( \[clone |\.(isra|constprop|part|cold|lto_priv|llvm)\b).*/, ''),
    });
    const chains = stdout.trimEnd().split('\n\n');
    return chains.map((chain) => [...chain.matchAll(/^(.*)\n(.*):(\d+):\d+$/gm)].map(parse));
}
