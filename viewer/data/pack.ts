// Reads what src/export/html/pack.h describes. A column is decoded when it is first asked for.

const STEPS = 1;

interface Column {
    kind: number;
    rows: number;
    cells: Uint8Array;
}

// What would reorder a line, or is not allowed in SVG.
// eslint-disable-next-line no-control-regex
const UNPRINTABLE = /[\x01-\x08\x0b-\x1f\x7f\u202a-\u202e\u2066-\u2069\ufffe\uffff]/g;

function decodeNumbers<T extends Int32Array | Float64Array>(column: Column, into: T): T {
    const { cells, kind } = column;
    for (let row = 0, at = 0, last = 0; row < into.length; row++) {
        // The sign is taken off first, so that all 53 bits of a double are left for the rest.
        let byte = cells[at++];
        const isNegative = byte & 1;
        let size = (byte & 0x7f) >> 1;
        for (let scale = 64; byte >= 0x80; scale *= 128) {
            byte = cells[at++];
            size += (byte & 0x7f) * scale;
        }
        into[row] = last = (isNegative ? -size - 1 : size) + (kind === STEPS ? last : 0);
    }
    return into;
}

function decodeTexts({ cells }: Column): string[] {
    return new TextDecoder('utf-8', { ignoreBOM: true })
        .decode(cells)
        .replace(UNPRINTABLE, (found) => `\\x${found.charCodeAt(0).toString(16).padStart(2, '0')}`)
        .split('\0')
        .slice(0, -1);
}

/** A table that has no rows has no columns either, so one that is missing reads as empty. */
export class Pack {
    private readonly columns = new Map<string, Column>();
    private readonly decoded = new Map<string, unknown>();

    constructor(bytes: Uint8Array) {
        let at = 0;
        const varint = (): number => {
            let number = 0;
            for (let scale = 1, byte = 0x80; byte >= 0x80; scale *= 128) {
                byte = bytes[at++];
                number += (byte & 0x7f) * scale;
            }
            return number;
        };
        while (at < bytes.length) {
            const end = bytes.indexOf(0, at);
            const name = String.fromCharCode(...bytes.subarray(at, end));
            at = end + 1;
            const [kind, rows, size] = [varint(), varint(), varint()];
            this.columns.set(name, { kind, rows, cells: bytes.subarray(at, (at += size)) });
        }
    }

    rows(name: string): number {
        return this.columns.get(name)?.rows ?? 0;
    }

    ids(name: string): Int32Array {
        return this.decode(name, (column) => decodeNumbers(column, new Int32Array(column.rows)));
    }

    numbers(name: string): Float64Array {
        return this.decode(name, (column) => decodeNumbers(column, new Float64Array(column.rows)));
    }

    texts(name: string): string[] {
        return this.decode(name, decodeTexts);
    }

    private decode<T>(name: string, decoder: (column: Column) => T): T {
        if (!this.decoded.has(name)) {
            const column = this.columns.get(name) ?? { kind: 0, rows: 0, cells: new Uint8Array() };
            this.decoded.set(name, decoder(column));
        }
        return this.decoded.get(name) as T;
    }
}

function fromBase64(text: string): Uint8Array<ArrayBuffer> {
    const native = Uint8Array as { fromBase64?: (text: string) => Uint8Array<ArrayBuffer> };
    if (native.fromBase64) return native.fromBase64(text);
    const binary = atob(text);
    const bytes = new Uint8Array(binary.length);
    for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
    return bytes;
}

/** Takes the element with this id out of the page, and reads it. */
export async function loadPack(id: string): Promise<Pack> {
    const element = document.getElementById(id);
    if (!element) throw new Error('a part of it is missing');
    element.remove();
    const inflater = new DecompressionStream('deflate');
    const deflated = new Response(fromBase64(element.textContent)).body;
    const bytes = await new Response(deflated?.pipeThrough(inflater)).arrayBuffer();
    return new Pack(new Uint8Array(bytes));
}
