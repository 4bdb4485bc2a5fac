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

file(GLOB a64_sources a64/*.cpp)
add_executable(make-a64-forms ${a64_sources} ../src/isa/a64_decode.c ../src/isa/a64_text.c)
target_compile_options(make-a64-forms PRIVATE -O2 -Wno-missing-field-initializers)
set_source_files_properties(tables/a64_table.cpp PROPERTIES
    COMPILE_DEFINITIONS A64_FORMS="${CMAKE_CURRENT_SOURCE_DIR}/../src/isa/a64.forms")
