# Lays out share/dwell: the dwell.c and dwell.h of each port, and the GDB command.
set(share "${PROJECT_BINARY_DIR}/share/dwell")
file(GLOB ports RELATIVE "${PROJECT_SOURCE_DIR}/runtime/port" runtime/port/*/dwell_port.h)
list(TRANSFORM ports REPLACE "/.*" "")
file(GLOB_RECURSE sources format/* include/* runtime/device/* runtime/port/*)

foreach(port IN LISTS ports)
    set(pair "${share}/ports/${port}/dwell.c" "${share}/ports/${port}/dwell.h")
    add_custom_command(OUTPUT ${pair} DEPENDS ${sources} cmake/device_pair.cmake VERBATIM
        COMMAND "${CMAKE_COMMAND}" -DPORT=${port} "-DOUT=${share}/ports/${port}"
            -P "${CMAKE_CURRENT_LIST_DIR}/device_pair.cmake")
    list(APPEND pairs ${pair})
endforeach()
add_custom_target(dwell_ports ALL DEPENDS ${pairs})
configure_file(runtime/device/dwell.gdb "${share}/dwell.gdb" COPYONLY)
install(DIRECTORY "${share}" DESTINATION share)
