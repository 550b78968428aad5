cmake_minimum_required(VERSION 3.16)
project(recipe CXX)

add_library(shapes SHARED shapes.cpp)
add_executable(app main.cpp)
target_link_libraries(app PRIVATE shapes)
