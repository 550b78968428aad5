# Stand-ins for vitasdk's two packing commands. The .self is a copy of the ELF file, and the .vpk a
# zip file that holds it as eboot.bin. No Vita would run either.
function(vita_create_self self program)
    add_custom_command(OUTPUT ${self} DEPENDS ${program}
        COMMAND "${CMAKE_COMMAND}" -E copy $<TARGET_FILE:${program}> ${self} VERBATIM)
endfunction()

function(vita_create_vpk vpk title self)
    add_custom_command(OUTPUT ${vpk} DEPENDS ${self}
        COMMAND "${CMAKE_COMMAND}" -E copy ${self} eboot.bin
        COMMAND "${CMAKE_COMMAND}" -E tar cf ${vpk} --format=zip eboot.bin VERBATIM)
    add_custom_target(${vpk}-vpk ALL DEPENDS ${vpk})
endfunction()
