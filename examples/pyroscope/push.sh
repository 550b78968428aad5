#!/bin/sh
# push.sh CAPTURE: sends a capture to Grafana Pyroscope, and removes it once the server has it.
# For `dwell record --every 10s --on-capture push.sh`. docs/fleets.md lists the settings.
set -eu

fail() {
    printf 'push.sh: %s\n' "$*" >&2
    exit 1
}

[ $# -eq 1 ] || fail "give it one capture"
[ -n "${PYROSCOPE_URL:-}" ] || fail "set PYROSCOPE_URL to the server's address"
[ -n "${PYROSCOPE_APP:-}" ] || fail "set PYROSCOPE_APP to the service's name, as in 'shop{env=prod}'"
capture=$1
dwell=${DWELL:-dwell}
tries=${PYROSCOPE_TRIES:-6}
pause=${PYROSCOPE_PAUSE:-1}

# The server's default limits.
most_bytes=${PYROSCOPE_MAX_BYTES:-4194304}
stacks=${PYROSCOPE_MAX_STACKS:-16000}
depth=${PYROSCOPE_MAX_DEPTH:-1000}

for number in "$tries" "$pause" "$most_bytes" "$stacks" "$depth"; do
    case $number in *[!0-9]*) fail "a setting is '$number', and must be a whole number" ;; esac
done

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'exit 1' HUP INT TERM

# Folding the cheapest stacks into their callers keeps the total.
while :; do
    "$dwell" export "$capture" --to pprof --max-stacks "$stacks" --max-depth "$depth" \
        -o "$scratch/profile" 2>"$scratch/notes" || fail "$(cat "$scratch/notes")"
    [ "$(gzip -dc <"$scratch/profile" | wc -c)" -gt "$most_bytes" ] || break
    stacks=$((stacks / 2))
    [ "$stacks" -gt 0 ] || fail "$capture does not fit in $most_bytes bytes"
done

encode() {
    printf %s "$1" | od -An -v -tx1 | tr -d '\n' | tr ' ' %
}

# The server takes the time from the profile, but wants these too.
now=$(date +%s)
url="${PYROSCOPE_URL%/}/ingest?format=pprof&spyName=dwell&from=$now&until=$now"
url="$url&name=$(encode "$PYROSCOPE_APP")"

set -- --silent --show-error --max-time 30 --output "$scratch/reply" --write-out '%{http_code}' \
    --header 'Content-Type: application/octet-stream' --data-binary "@$scratch/profile"
[ -z "${PYROSCOPE_TENANT:-}" ] || set -- "$@" --header "X-Scope-OrgID: $PYROSCOPE_TENANT"
# A password in a file stays out of the list of processes.
[ -z "${PYROSCOPE_NETRC:-}" ] || set -- "$@" --netrc-file "$PYROSCOPE_NETRC"

while :; do
    : >"$scratch/reply"
    status=$(curl "$@" --url "$url") || status=none
    case $status in
    200) break ;;
    429 | 5?? | none) tries=$((tries - 1)) ;;
    *) tries=0 ;;
    esac
    [ "$tries" -gt 0 ] ||
        fail "$capture was not taken (status $status) $(head -c 300 "$scratch/reply" | tr -cd ' -~')"
    sleep "$pause"
    pause=$((pause * 2))
done

[ -n "${PYROSCOPE_KEEP:-}" ] || rm -- "$capture"
