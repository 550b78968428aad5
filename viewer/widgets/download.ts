// Saving what the page shows.

function save(name: string, blob: Blob): void {
    const link = document.createElement('a');
    link.href = URL.createObjectURL(blob);
    link.download = name;
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

// A spreadsheet would run a name that starts like a formula, quoted or not.
function csvField(field: string | number): string {
    if (typeof field === 'number') return Number.isNaN(field) ? '' : String(field);
    const inert = /^\s*[=+\-@]|^[\t\r]/.test(field) ? `'${field}` : field;
    return /[",;\t\r\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

/** The byte-order mark tells Excel that it is UTF-8. */
export function saveCsv(name: string, rows: (string | number)[][]): void {
    const lines = rows.map((row) => `${row.map(csvField).join(',')}\r\n`);
    save(name, new Blob(['\ufeff', ...lines], { type: 'text/csv' }));
}

const markupOf = (svg: SVGSVGElement): string => new XMLSerializer().serializeToString(svg);

export function saveSvg(name: string, svg: SVGSVGElement): void {
    save(name, new Blob([markupOf(svg)], { type: 'image/svg+xml' }));
}

export async function savePng(name: string, svg: SVGSVGElement): Promise<void> {
    const image = new Image();
    image.src = `data:image/svg+xml,${encodeURIComponent(markupOf(svg))}`;
    await image.decode();
    const canvas = document.createElement('canvas');
    [canvas.width, canvas.height] = [2 * image.width, 2 * image.height];
    canvas.getContext('2d')?.drawImage(image, 0, 0, canvas.width, canvas.height);
    canvas.toBlob((blob) => blob && save(name, blob));
}
