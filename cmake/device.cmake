# dwell::device, the runtime for firmware, built with the firmware's own toolchain and flags.
set(pair "${PROJECT_BINARY_DIR}/pair")
execute_process(COMMAND "${CMAKE_COMMAND}" "-DPORT=${DWELL_PORT}" "-DOUT=${pair}"
    -P "${CMAKE_CURRENT_LIST_DIR}/device_pair.cmake" COMMAND_ERROR_IS_FATAL ANY)
file(GLOB_RECURSE sources format/* include/* runtime/device/* runtime/port/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})

add_library(dwell_device STATIC "${pair}/dwell.c")
add_library(dwell::device ALIAS dwell_device)
target_include_directories(dwell_device PUBLIC "${pair}")
target_compile_features(dwell_device PRIVATE c_std_11)

# With -pg on the link line, GCC asks for a libc_p.a that no embedded toolchain has.
file(WRITE "${PROJECT_BINARY_DIR}/lib/libc_p.a" "INPUT(-lc)\n")
target_link_directories(dwell_device INTERFACE "${PROJECT_BINARY_DIR}/lib")
