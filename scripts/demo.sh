#!/usr/bin/env bash
# Runs examples/NAME/demo.sh in build/demo/NAME, with a fresh dwell on the path and the example's
# folder in $example.
source scripts/common.sh

# The start of a name will do, if it fits only one.
name=${1:-duktape}
matches=(examples/"$name"*/)
if [[ ${#matches[@]} == 1 && -d ${matches[0]} ]]; then
    name=$(basename "${matches[0]}")
fi
example=$PWD/examples/$name
if [[ ! -f $example/demo.sh ]]; then
    demos=$(printf '%s\n' examples/*/demo.sh | cut -d / -f 2 | paste -s -d ' ')
    die "there is no demo named $name; choose from: $demos"
fi

# show COMMAND...: prints the command as a user would type it, and runs it.
show() {
    local word line=
    for word in "$@"; do
        [[ $word != *[\ \<\>]* ]] || word="'$word'"
        line+=" $word"
    done
    printf '\n$%s\n' "$line" >&2
    "$@"
}

need "${BUILD_NEEDS[@]}"
build release
PATH=$PWD/build/release/bin:$PATH
mkdir -p "build/demo/$name"
cd "build/demo/$name"
# shellcheck source=/dev/null
source "$example/demo.sh"
