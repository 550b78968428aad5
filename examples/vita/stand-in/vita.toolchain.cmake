# A stand-in for vitasdk's toolchain file.
get_filename_component(VITASDK "${CMAKE_CURRENT_LIST_DIR}" DIRECTORY)
set(VITA TRUE)
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_SYSTEM_PROCESSOR armv7-a)
set(CMAKE_C_COMPILER "${VITASDK}/bin/arm-vita-eabi-gcc")
set(CMAKE_AR "${VITASDK}/bin/arm-vita-eabi-ar" CACHE FILEPATH "")
set(CMAKE_RANLIB "${VITASDK}/bin/arm-vita-eabi-ranlib" CACHE FILEPATH "")
set(CMAKE_INSTALL_PREFIX "${VITASDK}/arm-vita-eabi" CACHE PATH "")
