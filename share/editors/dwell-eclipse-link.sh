#!/usr/bin/env bash
# Opens eclipse://file/PATH:LINE, as the viewer's links have it. Eclipse has no such scheme itself.
set -euo pipefail

[[ ${1:-} =~ ^eclipse://file(/[^\\]*:[0-9]+)$ ]] || {
    echo "usage: ${0##*/} eclipse://file/PATH:LINE" >&2
    exit 2
}
printf -v place '%b' "${BASH_REMATCH[1]//%/\\x}"
exec "${ECLIPSE:-eclipse}" --launcher.openFile "$place"
