// A small log analyser: it writes a web server's log, parses it, finds each page's latencies and
// the routes between pages, and passes the result through JSON. That takes the engine through
// strings, regular expressions, objects, sorting, calls and garbage collection.
var REQUESTS = 6000;
var PAGES = 120;
var DAYS = 6;

var seed = 1;
function random(limit) {
    seed = (seed * 48271) % 2147483647;
    return seed % limit;
}

function writeLog() {
    var lines = [];
    for (var i = 0; i < REQUESTS; i++) {
        var page = '/docs/page-' + random(1 + random(PAGES));
        var status = random(50) ? 200 : 404;
        lines.push(['visitor-' + random(400), 'GET', page, status, random(900) + 'ms'].join(' '));
    }
    return lines.join('\n');
}

function parseLog(text) {
    return text.split('\n').map(function (line) {
        var fields = /^(\S+) [A-Z]+ (\S+) (\d{3}) (\d+)ms$/.exec(line);
        return { visitor: fields[1], page: fields[2], ok: fields[3] === '200', ms: +fields[4] };
    });
}

function groupBy(requests, key) {
    return requests.reduce(function (groups, request) {
        (groups[request[key]] = groups[request[key]] || []).push(request);
        return groups;
    }, {});
}

function latencies(requests) {
    var byPage = groupBy(requests, 'page');
    return Object.keys(byPage).map(function (page) {
        var sorted = byPage[page].sort(function (a, b) {
            return a.ms - b.ms;
        });
        return { page: page, hits: sorted.length, median: sorted[sorted.length >> 1].ms };
    });
}

// For each page, the pages that a visitor asked for next.
function links(requests) {
    var next = {};
    var last = {};
    requests.forEach(function (request) {
        var from = last[request.visitor];
        next[request.page] = next[request.page] || {};
        if (from && request.ok) next[from][request.page] = true;
        last[request.visitor] = request.page;
    });
    return next;
}

// How many clicks the farthest page is from this one.
function depthFrom(start, next) {
    var clicks = {};
    var queue = [start];
    clicks[start] = 0;
    for (var i = 0; i < queue.length; i++) {
        for (var page in next[queue[i]]) {
            if (page in clicks) continue;
            clicks[page] = clicks[queue[i]] + 1;
            queue.push(page);
        }
    }
    return clicks[queue[queue.length - 1]];
}

function analyseDay() {
    var requests = JSON.parse(JSON.stringify(parseLog(writeLog())));
    var next = links(requests);
    var pages = latencies(requests).sort(function (a, b) {
        return b.hits - a.hits;
    });
    pages.forEach(function (entry) {
        entry.depth = depthFrom(entry.page, next);
    });
    return pages[0];
}

var busiest;
for (var day = 0; day < DAYS; day++) busiest = analyseDay();
print(
    'analysed',
    DAYS * REQUESTS,
    "requests; the last day's busiest page:",
    JSON.stringify(busiest)
);
