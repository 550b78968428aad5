cmake_minimum_required(VERSION 3.21)
project(dwell VERSION 0.1.0 LANGUAGES C ASM
    DESCRIPTION "A profiler for C and C++, from a microcontroller to a Linux server")

set(DWELL_PORT "" CACHE STRING "Build only dwell::device, for firmware, with this port")
if(DWELL_PORT)
    include(cmake/device.cmake)
    return()
endif()

option(DWELL_TOOL "Build the dwell command. Off builds the runtime alone, for any target." ON)
string(COMPARE EQUAL "${CMAKE_SYSTEM_NAME}" Linux on_linux)
option(DWELL_RECORD "Build record, doctor and their runtime, which need Linux" ${on_linux})
option(DWELL_VIEWER "Build the page of `dwell view`, which needs Node.js" ON)
option(DWELL_TESTS "Build the tests" OFF)
option(DWELL_SANITIZE "Build the command and its tests with ASan and UBSan" OFF)
option(DWELL_WERROR "Treat compiler warnings as errors" OFF)

include(cmake/settings.cmake)

if(DWELL_TESTS AND NOT DWELL_RECORD)
    message(FATAL_ERROR "The tests record programs, so they need Linux and -DDWELL_RECORD=ON.")
endif()

if(DWELL_RECORD OR NOT DWELL_TOOL)
    add_subdirectory(runtime)
    install(DIRECTORY include/ DESTINATION include)
endif()
if(DWELL_TOOL)
    add_subdirectory(src)
    add_subdirectory(share)
    include(cmake/device_ports.cmake)
    if(DWELL_TESTS AND EXISTS "${PROJECT_SOURCE_DIR}/tests/CMakeLists.txt")
        enable_testing()
        add_subdirectory(tests)
    endif()
endif()

install(FILES LICENSE DESTINATION share/doc/dwell)
