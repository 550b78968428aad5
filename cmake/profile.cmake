# dwell_profile(TARGET [COUNT_CALLS] [ARGS ARGUMENT...]), for the user's project. See docs/builds.md.
include_guard(GLOBAL)
cmake_policy(VERSION 3.21)

function(dwell_profile target)
    cmake_parse_arguments(PARSE_ARGV 1 given COUNT_CALLS "" ARGS)
    if(DEFINED given_UNPARSED_ARGUMENTS)
        message(FATAL_ERROR "dwell_profile takes TARGET [COUNT_CALLS] [ARGS ...], and not: "
            "${given_UNPARSED_ARGUMENTS}")
    endif()
    set(type "")
    if(TARGET "${target}")
        _dwell_own_target("${target}" target)
        if(target)
            get_target_property(type ${target} TYPE)
        endif()
    endif()
    if(NOT type STREQUAL "EXECUTABLE")
        message(FATAL_ERROR "dwell_profile: ${ARGV0} is not a program that this project builds. "
            "Call it after add_executable.")
    endif()

    set(flags -g)
    if(given_COUNT_CALLS)
        list(APPEND flags -pg)
        # A static program can preload nothing. target_link_libraries would bind the project to
        # one of its two signatures.
        set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES dwell::runtime)
    endif()
    _dwell_add_profile_target(${target} "${given_ARGS}")

    # Libraries may be linked, and even defined, after this call.
    cmake_language(EVAL CODE "cmake_language(DEFER DIRECTORY [[${CMAKE_SOURCE_DIR}]]
        CALL _dwell_set_flags ${target} [[${flags}]])")
endfunction()

# The target behind `name` if the user's project builds it, and otherwise "".
function(_dwell_own_target name result)
    set(${result} "" PARENT_SCOPE)
    if(NOT TARGET "${name}")
        return()
    endif()
    get_target_property(imported ${name} IMPORTED)
    get_target_property(real ${name} NAME)
    if(NOT imported AND NOT real MATCHES "^dwell_(static|shared)$")
        set(${result} ${real} PARENT_SCOPE)
    endif()
endfunction()

function(_dwell_add_profile_target target arguments)
    set(name profile-${target})
    set(has_viewer ON)
    if(TARGET dwell::dwell)
        set(dwell "$<TARGET_FILE:dwell::dwell>")
        get_target_property(has_viewer dwell::dwell DWELL_HAS_VIEWER)
    else()
        find_program(DWELL_COMMAND dwell)
        set(dwell "${DWELL_COMMAND}")
    endif()
    if(CMAKE_CROSSCOMPILING)
        set(refusal "${target} is built for another machine; run it there with DWELL_OUT set.")
    elseif(NOT dwell)
        set(refusal "There is no dwell command; install it, or set DWELL_COMMAND to its path.")
    else()
        set(refusal "")
    endif()
    if(refusal)
        add_custom_target(${name} VERBATIM
            COMMAND "${CMAKE_COMMAND}" -E echo "${refusal}"
            COMMAND "${CMAKE_COMMAND}" -E false)
        return()
    endif()

    set(capture "${CMAKE_CURRENT_BINARY_DIR}/${target}.dwell")
    set(show report "${capture}")
    if(has_viewer)
        set(show view "${capture}" -I "${CMAKE_SOURCE_DIR}")
    endif()
    set(is_slow "$<IN_LIST:config-$<CONFIG>,$<TARGET_PROPERTY:${name},DWELL_UNOPTIMISED>>")
    add_custom_target(${name} VERBATIM USES_TERMINAL
        COMMAND "${CMAKE_COMMAND}" -E "$<IF:${is_slow},echo,true>"
            "warning: ${target} is not optimised, so its profile will mislead."
        COMMAND "${dwell}" record -o "${capture}" -- "$<TARGET_FILE:${target}>" ${arguments}
        COMMAND "${dwell}" report "${capture}" --format quickfix --limit 10
        COMMAND "${dwell}" ${show}
        COMMENT "Profiling ${target}")
    add_dependencies(${name} ${target})
    if(TARGET dwell::dwell)
        add_dependencies(${name} dwell::dwell)
    endif()
endfunction()

# `target`, and each of the project's libraries that it reaches.
function(_dwell_linked_targets target result)
    set(found "")
    set(waiting ${target})
    while(NOT waiting STREQUAL "")
        list(POP_FRONT waiting name)
        _dwell_own_target("${name}" name)
        if(name STREQUAL "" OR name IN_LIST found)
            continue()
        endif()
        list(APPEND found ${name})
        get_property(private TARGET ${name} PROPERTY LINK_LIBRARIES)
        get_property(public TARGET ${name} PROPERTY INTERFACE_LINK_LIBRARIES)
        get_property(sources TARGET ${name} PROPERTY SOURCES)
        string(REGEX MATCHALL "TARGET_OBJECTS:[^>]+" objects "${sources}")
        # Generator expressions have no value yet, so any word in one may name a library.
        string(REGEX MATCHALL "[^$<>:;,]+(::[^$<>:;,]+)*" words "${private};${public};${objects}")
        list(APPEND waiting ${words})
    endwhile()
    set(${result} ${found} PARENT_SCOPE)
endfunction()

# As with the compiler, the last -O decides. One in a generator expression is taken to apply.
function(_dwell_is_optimised target config result)
    get_target_property(folder ${target} SOURCE_DIR)
    get_property(options TARGET ${target} PROPERTY COMPILE_OPTIONS)
    get_property(old_options TARGET ${target} PROPERTY COMPILE_FLAGS)
    string(TOUPPER "${config}" config)
    set(${result} OFF PARENT_SCOPE)
    foreach(language C CXX)
        get_directory_property(always DIRECTORY "${folder}" DEFINITION CMAKE_${language}_FLAGS)
        get_directory_property(chosen DIRECTORY "${folder}"
            DEFINITION CMAKE_${language}_FLAGS_${config})
        if(" ${always} ${chosen} ${old_options} ${options}" MATCHES ".*[ ;:]-O(.?)"
            AND NOT CMAKE_MATCH_1 STREQUAL "0")
            set(${result} ON PARENT_SCOPE)
        endif()
    endforeach()
endfunction()

function(_dwell_set_flags target flags)
    _dwell_linked_targets(${target} targets)
    list(TRANSFORM flags REPLACE ".+" "$<$<COMPILE_LANGUAGE:C,CXX>:\\0>")
    foreach(name IN LISTS targets)
        set_property(TARGET ${name} APPEND PROPERTY COMPILE_OPTIONS ${flags})
    endforeach()

    # With several configurations, which one is meant is known only when profile-TARGET runs.
    get_property(has_several GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
    if(has_several)
        foreach(config IN LISTS CMAKE_CONFIGURATION_TYPES)
            _dwell_is_optimised(${target} ${config} is_optimised)
            if(NOT is_optimised)
                set_property(TARGET profile-${target} APPEND
                    PROPERTY DWELL_UNOPTIMISED config-${config})
            endif()
        endforeach()
        return()
    endif()
    _dwell_is_optimised(${target} "${CMAKE_BUILD_TYPE}" is_optimised)
    if(NOT is_optimised)
        set_property(TARGET profile-${target} PROPERTY DWELL_UNOPTIMISED config-${CMAKE_BUILD_TYPE})
        message(WARNING "${target} is not optimised, so its profile will mislead. "
            "Configure with -DCMAKE_BUILD_TYPE=RelWithDebInfo.")
    endif()
endfunction()
