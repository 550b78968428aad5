# What every target shares: the language, the warnings and the layout of the build tree.
if(NOT PROJECT_IS_TOP_LEVEL)
    # The build type is the other project's to choose, but a slow profiler would skew its profiles.
    add_compile_options(-O2)
    set(CMAKE_UNITY_BUILD OFF)
elseif(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "The kind of build" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
add_compile_definitions(_GNU_SOURCE)
include_directories("${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/include")

set(warnings -Wall -Wextra -Wshadow -Wformat=2 -Wundef -Wvla -Wwrite-strings -Wstrict-prototypes
    -Wmissing-prototypes -Wimplicit-fallthrough)
if(CMAKE_C_COMPILER_ID MATCHES Clang) # it objects even to {FIRST_MEMBER}
    list(APPEND warnings -Wno-missing-field-initializers)
endif()
if(DWELL_WERROR)
    list(APPEND warnings -Werror)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C>:${warnings}>")

find_program(DWELL_CCACHE ccache)
if(DWELL_CCACHE AND NOT CMAKE_C_COMPILER_LAUNCHER)
    set(CMAKE_C_COMPILER_LAUNCHER "${DWELL_CCACHE}")
endif()

# dwell looks for its runtime in ../lib, so the build tree is laid out like an installation.
# Targets name these inside $<1:...>, which keeps generators from adding the configuration.
set(DWELL_BIN_DIR "${PROJECT_BINARY_DIR}/bin")
set(DWELL_LIB_DIR "${PROJECT_BINARY_DIR}/lib")
