#!/usr/bin/env bash
source scripts/common.sh

need "${BUILD_NEEDS[@]}"
build release
say "dwell is build/release/bin/dwell"
