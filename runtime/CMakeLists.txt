# libdwell, which runs inside the measured program.
include(CheckSymbolExists)

# The compiler knows its target best: flags such as -m32 change it, and toolchain files spell
# CMAKE_SYSTEM_PROCESSOR in many ways.
foreach(name x86_64 i386 aarch64 arm riscv)
    string(REPLACE "__riscv__" "__riscv" macro "__${name}__")
    set(CMAKE_REQUIRED_QUIET ON)
    set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
    check_symbol_exists(${macro} "" DWELL_IS_${name})
    if(DWELL_IS_${name})
        set(architecture ${name})
        break()
    endif()
endforeach()
if(architecture STREQUAL "riscv" AND CMAKE_SIZEOF_VOID_P EQUAL 8)
    set(architecture riscv64)
endif()

set(sources core/arc_index.c)
set(is_linux_port OFF)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/arch/${architecture}.S")
    set(is_linux_port ON)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS
        core/*.c arch/function_hooks.c arch/${architecture}.S arch/${architecture}_*.c port/linux/*.[cS])
    include_directories(port/linux)
endif()

# Flags meant for the tool or for the program must not instrument the instrument.
string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
foreach(flags CMAKE_C_FLAGS CMAKE_C_FLAGS_${build_type} CMAKE_SHARED_LINKER_FLAGS)
    string(REGEX REPLACE "(^| )(-pg|-fsanitize=[^ ]*|-finstrument-function[^ ]*|-flto[^ ]*)" ""
        ${flags} "${${flags}}")
endforeach()
if(VITA)
    add_subdirectory(port/vita)
    return()
endif()
add_compile_options(-ffreestanding -fno-builtin -fvisibility=hidden -fno-stack-protector)
if(is_linux_port)
    # The x86 hooks save no vector register, and none can afford the loader's lazy binding.
    add_compile_options(-fno-plt)
    if(architecture MATCHES "86")
        add_compile_options(-mgeneral-regs-only)
    endif()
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
    target_compile_definitions(dwell_shared PRIVATE DWELL_SHARED_LIBRARY)
    target_link_options(dwell_shared PRIVATE LINKER:-z,now,-z,nodelete,-z,defs)
    install(TARGETS dwell_shared DESTINATION lib)
endif()
