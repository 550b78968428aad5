// Stands in for Pyroscope's /ingest on loopback. It keeps to the documented rules, but refuses
// what the real one would quietly cut short or file under another name.
import { once } from 'node:events';
import http from 'node:http';
import { buffer } from 'node:stream/consumers';
import zlib from 'node:zlib';

import { decodePprof } from './pprof.mjs';

const MINUTE_MS = 60_000;
const DEFAULT_LIMITS = { bytes: 4 << 20, samples: 16_000, depth: 1000 };

function judge(request, body, { limits, tenant }) {
    const { pathname, searchParams: query } = new URL(request.url, 'http://127.0.0.1');
    if (request.method !== 'POST' || pathname !== '/ingest') return { status: 404 };
    if (tenant && request.headers['x-scope-orgid'] !== tenant) return { status: 401 };
    const name = query.get('name') ?? '';
    const isWellAsked =
        query.get('format') === 'pprof' &&
        /^[\w.-]+(\{[^{}]*\})?$/.test(name) &&
        ['from', 'until'].every((key) => /^\d+$/.test(query.get(key))) &&
        !request.headers['content-type']?.startsWith('multipart/');
    if (!isWellAsked) return { status: 400 };

    const bytes = body[0] === 0x1f ? zlib.gunzipSync(body) : body;
    if (bytes.length > limits.bytes) return { status: 413 };
    const profile = decodePprof(bytes);
    const ageMs = Date.now() - Number(profile.startNs / 1_000_000n);
    const isFit =
        profile.types.includes('cpu/nanoseconds') &&
        profile.periodType === 'cpu/nanoseconds' &&
        profile.isNamed &&
        profile.samples.length <= limits.samples &&
        profile.samples.every(({ depth }) => depth <= limits.depth) &&
        ageMs <= 60 * MINUTE_MS &&
        ageMs >= -10 * MINUTE_MS;
    return isFit
        ? { status: 200, taken: { ...profile, name, size: bytes.length } }
        : { status: 422 };
}

/**
 * Lasts as long as the test. The first requests get the statuses in `troubles`. Returns the `url`,
 * the profiles `taken` and the status of all `replies`.
 */
export async function startStandIn(context, { troubles = [], limits, tenant } = {}) {
    const standIn = { taken: [], replies: [] };
    const rules = { limits: { ...DEFAULT_LIMITS, ...limits }, tenant };
    const server = http.createServer(async (request, response) => {
        const body = await buffer(request);
        const trouble = troubles[standIn.replies.length];
        const { status, taken } = trouble ? { status: trouble } : judge(request, body, rules);
        standIn.replies.push(status);
        if (taken) standIn.taken.push(taken);
        response.writeHead(status).end();
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    context.after(() => server.close());
    return { ...standIn, url: `http://127.0.0.1:${server.address().port}` };
}
