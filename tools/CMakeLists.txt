# The generators of Sonde's data. They are no part of its build; tools/regenerate uses this file.
cmake_minimum_required(VERSION 3.20)
project(sonde_tools LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
find_package(Zydis REQUIRED)
find_program(LLVM_CONFIG llvm-config-22 REQUIRED)
execute_process(COMMAND ${LLVM_CONFIG} --prefix
    OUTPUT_VARIABLE llvm OUTPUT_STRIP_TRAILING_WHITESPACE)
find_library(LLVM_LIBRARY LLVM-22 HINTS ${llvm}/lib REQUIRED)

add_compile_options(-O1 -Wall -Wextra)
include_directories(../src)
include_directories(SYSTEM ${llvm}/include)
link_libraries(${LLVM_LIBRARY})

file(GLOB table_sources tables/*.cpp)
add_executable(make-tables ${table_sources}
    ../src/throughput/model/x86_key.c ../src/throughput/model/x86_access.c)
target_link_libraries(make-tables Zydis::Zydis)
