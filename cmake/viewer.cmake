# Bundles viewer/ into a C file. Its packages are installed in the build folder.
function(dwell_embed_viewer target)
    find_program(DWELL_NODE NAMES node nodejs)
    find_program(DWELL_NPM npm)
    if(DWELL_NODE)
        execute_process(COMMAND "${DWELL_NODE}" -p process.versions.node OUTPUT_VARIABLE version)
    endif()
    if(NOT DWELL_NODE OR NOT DWELL_NPM OR version VERSION_LESS 18)
        message(FATAL_ERROR "The viewer is built with Node.js 18 or later, and npm. Install them "
            "(on Debian: nodejs npm), or build without it: -DDWELL_VIEWER=OFF.")
    endif()

    set(folder "${PROJECT_BINARY_DIR}/viewer")
    foreach(file package.json package-lock.json)
        configure_file("${PROJECT_SOURCE_DIR}/${file}" "${folder}/${file}" COPYONLY)
    endforeach()
    add_custom_command(OUTPUT "${folder}/installed"
        COMMAND "${DWELL_NPM}" ci --omit=dev --ignore-scripts --prefer-offline --no-audit --no-fund
            --loglevel=error
        COMMAND "${CMAKE_COMMAND}" -E touch installed
        DEPENDS "${folder}/package-lock.json"
        WORKING_DIRECTORY "${folder}"
        COMMENT "Installing the viewer's packages")

    file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/viewer/*")
    add_custom_command(OUTPUT "${folder}/page.c"
        COMMAND "${DWELL_NODE}" "${PROJECT_SOURCE_DIR}/viewer/build.mjs" page.c
        DEPENDS "${folder}/installed" ${sources}
        WORKING_DIRECTORY "${folder}"
        COMMENT "Bundling the viewer")
    target_sources(${target} PRIVATE "${folder}/page.c")
endfunction()
