cmake_minimum_required(VERSION 3.20)
project(sonde VERSION 0.1.0 LANGUAGES C ASM)

option(SONDE_TESTS "Build the unit tests" OFF)
option(SONDE_SANITIZE "Build everything but the engine with ASan and UBSan" OFF)
option(SONDE_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# An installation still finds the libraries that lie outside the system's folders.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

add_compile_definitions(_GNU_SOURCE SONDE_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra $<$<BOOL:${SONDE_WERROR}>:-Werror>)
include_directories(src include)

include(GNUInstallDirs)
# For the files that only `sonde` opens. base/own_files.c finds them there.
set(SONDE_PRIVATE_DIR ${CMAKE_INSTALL_BINDIR}/../lib/sonde)
cmake_path(NORMAL_PATH SONDE_PRIVATE_DIR)

include(cmake/Llvm.cmake)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Zydis REQUIRED)
# Writes the selftest's cases and the man page. Nothing needs it at run time.
find_package(Python3 3.6 REQUIRED)

string(COMPARE EQUAL "${CMAKE_SYSTEM_PROCESSOR}" x86_64 SONDE_HAS_ENGINE)

add_library(sanitizers INTERFACE)
if(SONDE_SANITIZE)
    target_compile_options(sanitizers INTERFACE
        -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
    target_link_options(sanitizers INTERFACE -fsanitize=address,undefined)
endif()

# Makes the library sonde_NAME of the C files under the calling folder. The other arguments are
# what it may use.
function(sonde_library name)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
    add_library(sonde_${name} STATIC ${sources})
    target_link_libraries(sonde_${name} PUBLIC sanitizers ${ARGN})
endfunction()

# Makes a cmocka program of each test_*.c in the calling folder, with the folder's other C files.
# The arguments are the libraries under test.
function(sonde_unit_tests)
    file(GLOB tests CONFIGURE_DEPENDS test_*.c)
    file(GLOB support CONFIGURE_DEPENDS *.c)
    list(REMOVE_ITEM support ${tests})
    foreach(source ${tests})
        get_filename_component(name ${source} NAME_WE)
        add_executable(${name} ${source} ${support})
        set_target_properties(${name} PROPERTIES
            RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
        target_link_libraries(${name} PRIVATE PkgConfig::CMOCKA ${ARGN})
        add_test(NAME ${name} COMMAND ${name})
    endforeach()
endfunction()

file(GLOB parts CONFIGURE_DEPENDS src/*/CMakeLists.txt)
if(NOT SONDE_HAS_ENGINE)
    list(FILTER parts EXCLUDE REGEX "/engine/CMakeLists.txt$")
endif()
if(SONDE_TESTS)
    enable_testing()
    pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
    file(GLOB test_parts CONFIGURE_DEPENDS tests/unit/*/CMakeLists.txt)
endif()
foreach(part ${parts} ${test_parts})
    get_filename_component(folder ${part} DIRECTORY)
    add_subdirectory(${folder})
endforeach()

# `sonde` looks for the engine in its own folder.
install(TARGETS sonde)
if(SONDE_HAS_ENGINE)
    add_dependencies(sonde sonde-engine)
    install(TARGETS sonde-engine)
endif()
install(DIRECTORY include/sonde TYPE INCLUDE)
include(cmake/Manual.cmake)
include(cmake/Deb.cmake)
