// The runtime, built for other processors, counts exactly under qemu-user.
// needs: qemu-aarch64=qemu-user clang=clang
// needs: aarch64-linux-gnu-gcc=gcc-aarch64-linux-gnu /usr/aarch64-linux-gnu/lib/libc.a=libc6-dev-arm64-cross
// needs: arm-linux-gnueabihf-gcc=gcc-arm-linux-gnueabihf /usr/arm-linux-gnueabihf/lib/libc.a=libc6-dev-armhf-cross
// needs: arm-linux-gnueabi-gcc=gcc-arm-linux-gnueabi /usr/arm-linux-gnueabi/lib/libc.a=libc6-dev-armel-cross
// needs: riscv64-linux-gnu-gcc=gcc-riscv64-linux-gnu /usr/riscv64-linux-gnu/lib/libc.a=libc6-dev-riscv64-cross
// needs: i686-linux-gnu-gcc=gcc-i686-linux-gnu /usr/i686-linux-gnu/lib/libc.a=libc6-dev-i386-cross
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { describe, test } from 'node:test';

import { Workspace, projectRoot } from '../support/index.mjs';
import { assertCalls, assertEdges, inlinedTruth } from './support.mjs';

// Each build is a compiler and its flags. The first gets the most tests.
const targets = {
    'aarch64-linux-gnu': {
        qemu: 'aarch64',
        builds: ['gcc', 'gcc -mbranch-protection=standard', 'clang -mbranch-protection=pac-ret'],
    },
    'arm-linux-gnueabihf': {
        qemu: 'arm',
        builds: ['gcc -mthumb -mfpu=neon', 'gcc -marm', 'clang -mthumb', 'clang -marm -meabi gnu'],
    },
    'arm-linux-gnueabi': { qemu: 'arm', builds: ['gcc -marm', 'gcc -mthumb', 'clang -marm'] },
    'riscv64-linux-gnu': { qemu: 'riscv64', builds: ['gcc', 'clang', 'clang -march=rv64g'] },
    'i686-linux-gnu': {
        qemu: 'i386',
        builds: [
            'gcc -fPIC -msse2',
            'gcc -mfentry -fno-PIC -msse2',
            'clang -fPIC -msse2',
            'clang -mfentry -fno-PIC -msse2',
        ],
    },
};

const I386 = 'i686-linux-gnu';

class Target extends Workspace {
    constructor(triple) {
        super();
        this.triple = triple;
    }

    // With flags that are meant for the program, and must not reach the runtime.
    buildRuntime() {
        const options = { privileged: true, env: { CFLAGS: '-pg -finstrument-functions' } };
        const toolchain = ['--toolchain', `${projectRoot}/cmake/toolchains/linux.cmake`];
        const settings = ['-DDWELL_TOOL=OFF', '-DDWELL_WERROR=ON', `-DDWELL_TARGET=${this.triple}`];
        this.run(['cmake', '-GNinja', projectRoot, ...toolchain, ...settings], options);
        this.run(['cmake', '--build', '.'], options);
    }

    // GCC links for both compilers, since it knows where the target's libraries are.
    build(file, build, flags, linking = ['-static']) {
        const gcc = `${this.triple}-gcc`;
        const [name, ...own] = build.split(' ');
        const target = name === 'gcc' ? [] : [`--target=${this.triple}`];
        const object = this.compile(`calls/programs/${file}`, {
            compiler: name === 'gcc' ? gcc : name,
            flags: ['-c', ...target, ...own, ...flags],
            output: 'app.o',
        });
        const hook = flags.filter((flag) => flag === '-pg');
        // qemu 7.2 lists code as not executable if it follows data of the same file.
        const libraries = [
            '-Wl,-z,noseparate-code',
            '-pthread',
            `-L${this.path('lib')}`,
            '-ldwell',
        ];
        return this.compile(object, { compiler: gcc, flags: [...hook, ...linking, ...libraries] });
    }

    emulate(app) {
        fs.rmSync(this.path('dwell.out'), { force: true });
        const qemu = [`qemu-${targets[this.triple].qemu}`, '-L', `/usr/${this.triple}`];
        const folders = `/usr/${this.triple}/lib:${this.path('lib')}`; // not the host's 32-bit libc
        const env = ['DWELL_OUT=dwell.out', `LD_LIBRARY_PATH=${folders}`];
        return this.run([...qemu, ...env.flatMap((each) => ['-E', each]), app]);
    }

    // After any signal, qemu-i386 7.2 gives a thread the newest thread's local storage. So these
    // programs run on the processor itself.
    runThreaded(app) {
        if (this.triple !== I386) return this.emulate(app);
        fs.rmSync(this.path('dwell.out'), { force: true });
        const LD_LIBRARY_PATH = `/usr/${I386}/lib:${this.path('lib')}`;
        return this.run([app], { env: { DWELL_OUT: 'dwell.out', LD_LIBRARY_PATH } });
    }
}

for (const [triple, { builds }] of Object.entries(targets)) {
    describe(triple, () => {
        const work = new Target(triple);

        test('the runtime builds, and calls no hook', () => {
            work.buildRuntime();
            const { stdout } = work.run([`${triple}-nm`, '-u', 'lib/libdwell.a']);
            assert.doesNotMatch(stdout, /mcount|__cyg_profile/);
        });

        for (const build of builds) {
            test(`${build} -pg: counts and callers`, () => {
                work.emulate(work.build('inlined.c', build, ['-O2', '-g', '-pg']));
                assertCalls(work.report(), { main: 1, holder: 11, leaf: 57 });
                assertEdges(work.graph(), [
                    ['main', 'holder', 11],
                    ['inner', 'leaf', 35],
                ]);
            });

            test(`${build} -pg: arguments and errno, while the tables grow`, () => {
                work.runThreaded(work.build('arguments.c', build, ['-O0', '-pg', '-DFEW_SITES']));
                const callees = ['take_vectors', 'take_scalars', 'take_variadic'];
                const edges = callees.map((callee) => ['call_from_many_sites', callee, 128]);
                assertEdges(work.graph(), edges);
            });
        }

        for (const build of [builds[0], builds.find((each) => each.startsWith('clang'))]) {
            test(`${build} -finstrument-functions`, () => {
                const flags = ['-O2', '-g', '-finstrument-functions'];
                work.emulate(work.build('inlined.c', build, flags));
                assertCalls(work.report(), inlinedTruth.calls);
                assertEdges(work.graph(), inlinedTruth.edges);
            });
        }

        test('threads, with libdwell.so', () => {
            const loader = `-Wl,--dynamic-linker=/usr/${triple}/lib/ld-linux.so.2`;
            const linking = triple === I386 ? ['-pie', loader] : ['-pie'];
            work.runThreaded(work.build('threads.c', builds[0], ['-O2', '-pg', '-fPIE'], linking));
            assertEdges(work.graph(), [['worker', 'leaf', 4_000_000]]);
        });
    });
}
