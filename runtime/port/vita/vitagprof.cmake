# vitagprof_profile(TARGET) compiles a target with -pg and links it with the installed library.
option(VITAGPROF_TRACK_EXITS "See functions return, for a Vita that refuses to give a thread's PC" OFF)

function(vitagprof_profile target)
    target_compile_options(${target} PRIVATE
        -pg $<$<BOOL:${VITAGPROF_TRACK_EXITS}>:-finstrument-functions>)
    target_link_libraries(${target} vitagprof)
endfunction()
