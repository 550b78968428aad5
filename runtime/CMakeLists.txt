# libdwell, which runs inside the measured program.
set(architecture "${CMAKE_CURRENT_SOURCE_DIR}/arch/${CMAKE_SYSTEM_PROCESSOR}.S")
file(GLOB sources CONFIGURE_DEPENDS core/*.c)
set(is_linux_port OFF)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND EXISTS "${architecture}")
    set(is_linux_port ON)
    file(GLOB port CONFIGURE_DEPENDS port/linux/*.c port/linux/alone/*.c)
    list(APPEND sources ${port} "${architecture}")
endif()

# Flags meant for the tool or for the program must not instrument the instrument.
string(REGEX REPLACE "(^| )(-pg|-fsanitize=[^ ]*|-finstrument-functions|-flto[^ ]*)" ""
    CMAKE_C_FLAGS "${CMAKE_C_FLAGS}")
add_compile_options(-ffreestanding -fno-builtin -fvisibility=hidden -fno-stack-protector)
if(is_linux_port)
    # The hook saves no vector register, and cannot afford the loader's lazy binding.
    add_compile_options(-mgeneral-regs-only -fno-plt)
    set(CMAKE_POSITION_INDEPENDENT_CODE ON)
endif()
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY "${DWELL_LIB_DIR}")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${DWELL_LIB_DIR}")

add_library(dwell_static STATIC ${sources})
set_target_properties(dwell_static PROPERTIES OUTPUT_NAME dwell)
install(TARGETS dwell_static DESTINATION lib)

if(is_linux_port)
    # Linked into a program, the runtime's code is told from the program's by its section.
    foreach(section .text .text.startup .text.unlikely .text.unlikely. .text.hot .text.exit)
        list(APPEND renames --rename-section ${section}=dwell_text)
    endforeach()
    add_custom_command(TARGET dwell_static POST_BUILD
        COMMAND "${CMAKE_OBJCOPY}" ${renames} $<TARGET_FILE:dwell_static> VERBATIM)

    add_library(dwell_shared SHARED ${sources})
    set_target_properties(dwell_shared PROPERTIES OUTPUT_NAME dwell)
    target_link_options(dwell_shared PRIVATE LINKER:-z,now,-z,nodelete)
    install(TARGETS dwell_shared DESTINATION lib)
endif()
