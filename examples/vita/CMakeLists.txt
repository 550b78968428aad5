# A Vita program that profiles itself. Install dwell into the SDK first: see docs/vita.md.
cmake_minimum_required(VERSION 3.21)
project(fractal C)
include("${VITASDK}/share/vita.cmake")
include("${VITASDK}/arm-vita-eabi/share/dwell/vitagprof.cmake")

add_executable(fractal main.c)
target_compile_options(fractal PRIVATE -O2 -g)
vitagprof_profile(fractal)

vita_create_self(fractal.self fractal)
vita_create_vpk(fractal.vpk DWEL00001 fractal.self VERSION 01.00 NAME "dwell example")
