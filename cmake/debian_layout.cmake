# Run by CPack on the staged files: moves them to where Debian differs from a plain prefix.
if(NOT CPACK_GENERATOR STREQUAL "DEB")
    return()
endif()
set(share "${CPACK_TEMPORARY_DIRECTORY}/usr/share")

file(RENAME "${share}/doc/dwell/LICENSE" "${share}/doc/dwell/copyright")
if(EXISTS "${share}/man")
    file(RENAME "${share}/zsh/site-functions" "${share}/zsh/vendor-completions")
    execute_process(COMMAND gzip -9nr "${share}/man" COMMAND_ERROR_IS_FATAL ANY)
endif()
