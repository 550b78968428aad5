#!/usr/bin/env bash
# What the launchers for IDEs run: records a program, lists its hot lines, and opens the viewer.
set -euo pipefail

[[ $# -gt 0 ]] || {
    echo "usage: ${0##*/} PROGRAM [ARGUMENT...]" >&2
    exit 2
}
dwell=$(dirname "$(realpath "$0")")/dwell

# A program that fails still leaves a profile, but one that never ran must not show an older one.
before=$(stat -c '%i %y' dwell.out 2>/dev/null) || true
status=0
"$dwell" record -- "$@" || status=$?
[[ -f dwell.out && $(stat -c '%i %y' dwell.out) != "$before" ]] || exit "$status"
"$dwell" report --by line --format quickfix --limit 10
"$dwell" view
exit "$status"
