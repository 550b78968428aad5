// Photographs every view of each page in the folder that it is given, in both themes.
import fs from 'node:fs';
import path from 'node:path';

import { VIEWS, Viewer, launch } from '../tests/viewer/browser.mjs';

const folder = path.resolve(process.argv[2]);
const browser = await launch();
for (const name of fs.readdirSync(folder).filter((file) => file.endsWith('.html'))) {
    for (const colorScheme of ['light', 'dark']) {
        const viewer = await Viewer.open(browser, path.join(folder, name), { colorScheme });
        for (const view of VIEWS) {
            await viewer.show(view);
            if (view === 'Timeline') await viewer.press('n');
            const title = [
                path.parse(name).name,
                ...view.toLowerCase().split(' '),
                colorScheme,
            ].join('-');
            await viewer.page.screenshot({ path: path.join(folder, `${title}.png`) });
        }
        await viewer.close();
    }
}
await browser.close();
