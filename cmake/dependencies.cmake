# dwell_use_library(TARGET HEADER LIBRARY DEBIAN_PACKAGE) links TARGET with a system library. What
# is absent is collected, so that dwell_check_libraries() can name all of it in one message.
function(dwell_use_library target header library package)
    find_path(DWELL_${library}_HEADERS "${header}")
    find_library(DWELL_${library}_LIBRARY "${library}")
    if(DWELL_${library}_HEADERS AND DWELL_${library}_LIBRARY)
        target_include_directories(${target} SYSTEM PUBLIC "${DWELL_${library}_HEADERS}")
        target_link_libraries(${target} PUBLIC "${DWELL_${library}_LIBRARY}")
    else()
        set_property(GLOBAL APPEND PROPERTY DWELL_MISSING_PACKAGES "${package}")
    endif()
endfunction()

function(dwell_check_libraries)
    get_property(missing GLOBAL PROPERTY DWELL_MISSING_PACKAGES)
    if(missing)
        list(JOIN missing " " missing)
        message(FATAL_ERROR "dwell needs libraries that are not installed. On Debian or Ubuntu:\n"
            "  sudo apt-get install ${missing}\n"
            "The runtime alone needs none of them: configure with -DDWELL_TOOL=OFF.")
    endif()
endfunction()
