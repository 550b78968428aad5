# Cross-compiles for Linux with the GCC that DWELL_TARGET names, such as aarch64-linux-gnu.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES DWELL_TARGET)
if(NOT DWELL_TARGET)
    message(FATAL_ERROR "Name the target, as in -DDWELL_TARGET=aarch64-linux-gnu.")
endif()
string(REGEX MATCH "^[^-]+" CMAKE_SYSTEM_PROCESSOR "${DWELL_TARGET}")
set(CMAKE_C_COMPILER "${DWELL_TARGET}-gcc")

# This compiler's default is ARMv5, which lacks the atomics that the runtime needs.
if(DWELL_TARGET STREQUAL "arm-linux-gnueabi")
    set(CMAKE_C_FLAGS_INIT -march=armv7-a)
    set(CMAKE_ASM_FLAGS_INIT -march=armv7-a)
endif()
