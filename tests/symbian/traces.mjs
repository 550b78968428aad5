// Writes made-up traces of the Symbian Performance Investigator.

export const text = (string) => [string.length, ...Buffer.from(string, 'latin1')];

function number(value, isLast) {
    const bytes = [];
    for (let rest = BigInt(value); ; rest >>= 7n) {
        const group = Number(rest & 0x7fn);
        if (isLast(rest)) return [...bytes, group | 0x80];
        bytes.push(group);
    }
}

export const uint = (value) => number(value, (rest) => rest < 128n);
export const int = (value) => number(value, (rest) => rest >= -64n && rest < 64n);

export function opening({ version = '2.00', cpu, period } = {}) {
    const suffix = cpu === undefined ? '' : `#CPU#${cpu}`;
    const periodBytes = period ? [0, 0, period >> 8, period & 0xff] : [];
    return [...text(`Bappea_GPP_V${version}#Prof#2.2#Samp#2.2${suffix}`), ...periodBytes];
}

/** One CPU's records. A sample is `{pc, thread: {tid, name, pid, process}, count}`. */
export function records(samples) {
    const bytes = [];
    const [tids, pids] = [new Set(), new Set()];
    let last = { pc: 0 };
    for (const sample of samples) {
        const { pc, thread, count = 1 } = sample;
        const step = (pc - last.pc) | 0;
        if (thread === last.thread) {
            bytes.push(...(step ? int(step) : [...int(0), ...uint(1)]));
        } else {
            bytes.push(...int(step + 1), ...uint(thread.tid));
            if (!tids.has(thread.tid)) {
                bytes.push(...uint(thread.pid));
                if (!pids.has(thread.pid)) {
                    bytes.push(...text(`${thread.process}[${thread.pid.toString(16)}]`));
                }
                bytes.push(...text(`${thread.name}[c80a1f30]`));
            }
            tids.add(thread.tid);
            pids.add(thread.pid);
        }
        if (count > 1) bytes.push(...int(0), ...uint(count - 1));
        last = sample;
    }
    return bytes;
}

export function chunk(sampler, payload) {
    const header = Buffer.alloc(4, sampler);
    header.writeUIntLE(payload.length, 0, 3);
    return Buffer.concat([header, Buffer.from(payload)]);
}

/** The CPUs' streams in turn, `size` bytes at a time, among those of another sampler. */
export function chunks(streams, size = 200) {
    const all = [];
    for (let at = 0; streams.some((stream) => at < stream.length); at += size) {
        streams.forEach((stream, cpu) => {
            if (at < stream.length) all.push(chunk(1 + 20 * cpu, stream.slice(at, at + size)));
        });
        all.push(chunk(4, [0x81, 0, 0xff]));
    }
    return all;
}

/** The lines that the debug port prints for these buffers. */
export function logLines(buffers, firstCounter = 0) {
    const rule = '='.repeat(65);
    const linesOf = (buffer) => {
        const digits = buffer.toString('base64');
        const full = digits.match(/.{72}/g) ?? [];
        const counted = full.map((line, i) => line + ((firstCounter + i) % 10));
        return [rule, ...counted, digits.slice(72 * full.length), rule];
    };
    return buffers.flatMap(linesOf).map((line) => `<PIPROF>${line}`);
}
