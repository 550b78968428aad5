#!/usr/bin/env bash
# Makes the .deb and the tarball, in build/package.
source scripts/common.sh

[[ $# -eq 0 ]] || die "package takes no arguments; see ./dev help"
need "${BUILD_NEEDS[@]}" dpkg-shlibdeps=dpkg-dev file=file
build release

rm -rf build/package
log=$(cpack --config build/release/CPackConfig.cmake -B build/package 2>&1) || {
    printf '%s\n' "$log" >&2
    die "packaging failed"
}
rm -rf build/package/_CPack_Packages
for file in build/package/*; do
    say "made $file"
done
