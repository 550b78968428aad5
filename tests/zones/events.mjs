// The zones of a capture that a program wrote by itself, event by event, as
// docs/capture-format.md lays them out.
import assert from 'node:assert/strict';

const [THREADS, LABELS, EVENTS, TALLIES] = [4, 10, 16, 17];
const LOST_EVENTS = 2n;
const points = { 6: 'mark', 7: 'counter', 8: 'frame', 9: 'submit' };

class Payload {
    at = 0;

    constructor(bytes) {
        this.bytes = bytes;
    }

    byte() {
        return this.bytes[this.at++];
    }

    varint() {
        for (let value = 0n, shift = 0n; ; shift += 7n) {
            const byte = this.byte();
            value |= BigInt(byte & 0x7f) << shift;
            if (byte < 0x80) return value;
        }
    }

    zigzag() {
        const value = this.varint();
        return (value >> 1n) ^ -(value & 1n);
    }

    text() {
        const length = Number(this.varint());
        return this.bytes.toString('utf8', this.at, (this.at += length));
    }

    *records() {
        while (this.at < this.bytes.length) {
            const shape = this.byte();
            const numbers = Array.from({ length: shape >> 3 }, () => this.varint());
            yield [...numbers, ...Array.from({ length: shape & 7 }, () => this.text())];
        }
    }
}

function readEvents(payload, { labels, events }) {
    let [thread, time] = [0n, 0n];
    while (payload.at < payload.bytes.length) {
        const byte = payload.byte();
        if (byte === 0) thread = payload.varint();
        else if (byte === 10) events.push({ thread, text: `=${payload.zigzag()}` });
        else if (byte === 11) events.push({ thread, text: `runs ${payload.varint()}` });
        else {
            assert.ok(byte >= 0x80 || byte === 4 || byte === 5 || points[byte], `event ${byte}`);
            time += payload.zigzag();
            const label = byte >= 0x80 ? BigInt(byte - 0x80) : byte !== 5 && payload.varint();
            const name = label && labels.get(label).name;
            const value = points[byte] && payload.zigzag();
            const text = points[byte] ? `${points[byte]} ${name} ${value}` : `(${name}`;
            events.push({ thread, time, value, text: byte === 5 ? ')' : text });
        }
    }
}

/** For a capture with no samples. `story` has "(NAME" for each begin and ")" for each end. */
export function decode(bytes) {
    const found = { labels: new Map(), threads: new Map(), events: [], lost: 0 };
    for (let at = 0; at < bytes.length; at += 14 + bytes.readUInt16LE(at + 8)) {
        const kind = bytes[at + 4];
        const payload = new Payload(bytes.subarray(at + 10, at + 10 + bytes.readUInt16LE(at + 8)));
        if (kind === EVENTS) readEvents(payload, found);
        if (kind === THREADS)
            for (const [id, , , , name] of payload.records()) found.threads.set(id, name);
        if (kind === LABELS)
            for (const [id, line, level, name, file] of payload.records())
                found.labels.set(id, { name, file, line: Number(line), level: Number(level) });
        if (kind === TALLIES)
            for (const [tally, count] of payload.records())
                found.lost += tally === LOST_EVENTS ? Number(count) : 0;
    }
    return { ...found, story: found.events.map((event) => event.text) };
}
