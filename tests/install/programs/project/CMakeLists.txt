# A user's project. get_dwell.cmake is written by the test.
cmake_minimum_required(VERSION 3.21)
project(app C)
include(get_dwell.cmake)

add_executable(app main.c)
dwell_profile(app COUNT_CALLS ARGS 1234 "two words")
target_link_libraries(app parts::outer dwell::runtime)
add_subdirectory(parts)
install(TARGETS app)

add_executable(plain main.c parts/outer.c parts/inner.c)
target_link_libraries(plain PRIVATE dwell::runtime_shared)
dwell_profile(plain ARGS 5 "two words")
