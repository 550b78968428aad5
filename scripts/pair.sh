#!/usr/bin/env bash
# Writes the two files that firmware needs into a folder.
source scripts/common.sh

need cmake=cmake
script=$PWD/cmake/device_pair.cmake
cd "$DEV_CALLED_FROM"
cmake "-DPORT=${1:-}" "-DOUT=${2:-}" -P "$script"
say "wrote $2/dwell.c and $2/dwell.h"
