#!/usr/bin/env bash
# Runs clang-tidy on one source file, unless it has passed since it or its headers last changed.
set -euo pipefail
file=$1

includes=(-I. -Iinclude -Isrc -Itests -Itests/support)
if grep -qF "\"$PWD/$file\"" build/lint/compile_commands.json; then
    options=(-p build/lint)
else
    # The programs that tests and benchmarks record crash, leak and waste time on purpose.
    language=(-std=gnu11 -D_GNU_SOURCE)
    [[ $file == *.c ]] || language=(-std=gnu++17)
    # One for another machine says so in lines such as "// lint: --target=arm-none-eabi".
    read -r -a target <<<"$(sed -n 's|^// lint: ||p' "$file" | paste -s -d ' ')"
    [[ ${#target[@]} -gt 0 || $(uname -m) != x86_64 ]] || target=(-mavx2)
    options=('--checks=-clang-analyzer-*,-*-exception-escape,-misc-no-recursion,-readability-*,-performance-*'
        -- "${language[@]}" "${target[@]}" "${includes[@]}")
fi

fingerprint() {
    clang-tidy --version
    echo "$file ${options[*]}"
    cc -MM -MG -D_GNU_SOURCE "${includes[@]}" "$file" 2>&1 | tr -s ' \134' '\n' |
        xargs -d '\n' cat "$0" .clang-tidy 2>&1 || true
}

passed=build/lint/tidy/$(fingerprint | sha256sum | cut -d ' ' -f 1)
[[ ! -e $passed ]] || exit 0

if ! findings=$(clang-tidy --quiet "$file" "${options[@]}" 2>&1); then
    # The analyser's notes trace each path step by step; run clang-tidy itself to see them.
    grep -A 2 --no-group-separator ': error: ' <<<"$findings" || echo "$findings"
    exit 1
fi
mkdir -p build/lint/tidy
touch "$passed"
