# What find_package(dwell) reads.
include("${CMAKE_CURRENT_LIST_DIR}/dwell-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/profile.cmake")
