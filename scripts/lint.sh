#!/usr/bin/env bash
# Checks the given files and folders, or the whole project. --fix first rewrites what the
# formatters and ESLint can. Every check runs, even after one has failed.
source scripts/common.sh

fix=false
paths=()
for argument in "$@"; do
    case "$argument" in
    --fix) fix=true ;;
    -*) die "lint has no option $argument; see ./dev help" ;;
    *)
        [[ -e $argument ]] || die "$argument does not exist; name it from the project's root"
        paths+=("$(realpath --relative-to=. "$argument")")
        ;;
    esac
done

need "${BUILD_NEEDS[@]}" "${CMOCKA_NEEDS[@]}" git=git \
    clang-format=clang-format clang-tidy=clang-tidy shellcheck=shellcheck
need_node_modules

c_files=()
c_sources=()
shell_files=()
js_files=()
ts_files=()
style_files=()
while IFS= read -r -d '' file; do
    [[ -f $file ]] || continue
    case "$file" in
    *.c | *.cc | *.cpp) c_files+=("$file") c_sources+=("$file") ;;
    *.h | *.hpp) c_files+=("$file") ;;
    *.sh | dev | .ci/run) shell_files+=("$file") ;;
    *.js | *.mjs) js_files+=("$file") ;;
    *.ts | *.tsx) js_files+=("$file") ts_files+=("$file") ;;
    *.css | *.html) style_files+=("$file") ;;
    esac
done < <(git ls-files -z --cached --others --exclude-standard -- "${paths[@]}")

clang_format() {
    if $fix; then clang-format -i "$@"; else clang-format --dry-run --Werror "$@"; fi
}

prettier() {
    local mode=--check
    ! $fix || mode=--write
    node_modules/.bin/prettier --log-level warn "$mode" "$@"
}

eslint() {
    ! $fix || set -- --fix "$@"
    node_modules/.bin/eslint --max-warnings 0 "$@"
}

# The viewer is one program, so it is checked whole.
typescript() {
    node_modules/.bin/tsc --strict --project viewer
}

layers() {
    node scripts/lint/layers.mjs "$@"
}

portability() {
    node scripts/lint/portability.mjs "$@"
}

shell_check() {
    shellcheck --external-sources "$@"
}

# Optimised, because GCC finds some faults only then. Ninja reads "FILE^" as FILE's object.
warnings() {
    local file log targets=()
    log=$(cmake --preset release -B build/lint -DDWELL_WERROR=ON -DDWELL_TESTS=ON \
        -DCMAKE_C_FLAGS_RELWITHDEBINFO=-O2 2>&1) || { echo "$log" && return 1; }
    if [[ ${#paths[@]} -gt 0 ]]; then
        for file in "$@"; do
            ! grep -qF "\"$PWD/$file\"" build/lint/compile_commands.json || targets+=("$PWD/$file^")
        done
        targets+=(dwell_ports) # the headers of firmware
    fi
    log=$(ninja -C build/lint -j "$(nproc)" -k 0 "${targets[@]}") ||
        { grep -v '^\[[0-9]*/\| -Werror ' <<<"$log" && return 1; }
}

clang_tidy() {
    need_for "$@"
    printf '%s\0' "$@" | xargs -0 -n 1 -P "$(nproc)" bash scripts/lint/tidy.sh
}

failed=()

# check FUNCTION FILE...
check() {
    [[ $# -gt 1 ]] || return 0
    say "${1/_/-}: $(($# - 1)) files"
    "$@" || failed+=("${1/_/-}")
}

check clang_format "${c_files[@]}"
check layers "${c_files[@]}"
check portability "${c_files[@]}"
check shell_check "${shell_files[@]}"
check prettier "${js_files[@]}" "${style_files[@]}"
check eslint "${js_files[@]}"
check typescript "${ts_files[@]}"
check warnings "${c_sources[@]}"
check clang_tidy "${c_sources[@]}"

[[ ${#failed[@]} -eq 0 ]] || die "lint failed: ${failed[*]} (./dev lint --fix mends formatting)"
say "lint is clean"
