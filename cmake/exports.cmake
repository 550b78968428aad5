# How other builds find the runtime: a CMake package and a pkg-config file. Both work out their
# paths from where they lie, so the installation may be moved.
include(CMakePackageConfigHelpers)

set(package lib/cmake/dwell)
install(EXPORT dwell NAMESPACE dwell:: FILE dwell-targets.cmake DESTINATION ${package})
write_basic_package_version_file("${PROJECT_BINARY_DIR}/dwell-config-version.cmake"
    COMPATIBILITY SameMinorVersion)
install(FILES cmake/dwell-config.cmake cmake/profile.cmake
    "${PROJECT_BINARY_DIR}/dwell-config-version.cmake" DESTINATION ${package})

configure_file(cmake/dwell.pc.in dwell.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/dwell.pc" DESTINATION lib/pkgconfig)
