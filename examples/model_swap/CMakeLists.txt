cmake_minimum_required(VERSION 3.16)
project(model_swap C)

find_package(sonde 0.1 REQUIRED)
add_executable(model_swap model_swap.c)
target_link_libraries(model_swap PRIVATE sonde::sonde)
