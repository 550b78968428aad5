#!/usr/bin/env bash
# What a double click on a profile runs. It works in the profile's folder, where the program and its
# sources are likely to be, and has no terminal to show an error in.
set -euo pipefail

[[ $# -eq 1 ]] || {
    echo "usage: ${0##*/} PROFILE" >&2
    exit 2
}
dwell=$(dirname "$(realpath "$0")")/dwell
profile=$(realpath -- "$1")
cd "$(dirname "$profile")"

if ! said=$("$dwell" view "$profile" 2>&1); then
    echo "$said" >&2
    # A notification's body is markup, and its summary is plain text.
    ! command -v notify-send >/dev/null || notify-send -- "${said##*$'\n'}"
    exit 1
fi
echo "$said"
