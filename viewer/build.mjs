// Bundles the viewer into the C file named on the command line. It takes its packages from the
// current folder, so that a build leaves the source tree alone.
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

const here = path.dirname(fileURLToPath(import.meta.url));
const packages = path.resolve('node_modules');
const esbuild = createRequire(`${packages}/`)('esbuild');

function bundle(entry) {
    const { outputFiles } = esbuild.buildSync({
        entryPoints: [path.join(here, entry)],
        nodePaths: [packages],
        target: ['chrome103', 'firefox113', 'safari16.4'], // the first with DecompressionStream
        bundle: true,
        minify: true,
        write: false,
        legalComments: 'none',
    });
    return outputFiles[0].text;
}

/** A page is a copy of these libraries, so it bears their licences. */
function licences() {
    const texts = ['preact', '@dagrejs/dagre', '@dagrejs/graphlib'].map(
        (name) => `${name}\n\n${fs.readFileSync(path.join(packages, name, 'LICENSE'), 'utf8')}`,
    );
    return `/*\n${texts.join('\n')}*/\n`;
}

function cArray(name, text) {
    const bytes = [...new Int8Array(Buffer.from(`${text}\0`))].join(',');
    return `const char ${name}[] = {\n${bytes.replace(/.{80}\d*,/g, '$&\n')}};\n`;
}

const page = fs.readFileSync(path.join(here, 'page.html'), 'utf8');
const head = page
    .slice(0, page.indexOf('</body>'))
    .replace('<style></style>', () => `<style>${bundle('styles/all.css')}</style>`);
const script = licences() + bundle('main.tsx');
if (/<\/script|<!--/i.test(script)) throw new Error('the script would end its own element');
fs.writeFileSync(process.argv[2], cArray('viewer_head', head) + cArray('viewer_script', script));
