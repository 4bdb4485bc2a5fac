cmake_minimum_required(VERSION 3.20)
project(shapes C CXX)

add_library(geometry SHARED geometry.cpp)
add_library(scaling STATIC scaling.c)
add_executable(shapes main.cpp)
target_link_libraries(shapes geometry scaling)
