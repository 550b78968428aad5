add_library(inner SHARED inner.c)
add_library(outer STATIC outer.c)
add_library(parts::outer ALIAS outer)
target_link_libraries(outer PRIVATE $<BUILD_INTERFACE:inner> m)
