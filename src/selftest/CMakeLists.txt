# The programs and their counts are those of the system tests.
set(tests ${PROJECT_SOURCE_DIR}/tests/system)
set(sources ${tests}/programs/hand_counted)
add_custom_command(OUTPUT kernels.s cases.c
    COMMAND Python3::Interpreter -B ${tests}/hand_counts_export.py .
    DEPENDS ${tests}/hand_counts_export.py ${tests}/hand_counts.py VERBATIM)

sonde_library(selftest sonde_base PkgConfig::JANSSON)
target_sources(sonde_selftest PRIVATE cases.c)
if(NOT SONDE_HAS_ENGINE)
    return()
endif()

if(CMAKE_C_COMPILER_ID MATCHES Clang)
    set(gnu_assembler -fno-integrated-as)
endif()

# Not a target of CMake's, since neither the user's flags nor `--strip` may touch these programs.
set(folder ${PROJECT_BINARY_DIR}/selftest)
file(MAKE_DIRECTORY ${folder})
function(selftest_program name)
    cmake_parse_arguments(PARSE_ARGV 1 "" "" "" "SOURCES;FLAGS;DEPENDS")
    list(TRANSFORM _SOURCES PREPEND ${sources}/)
    add_custom_command(OUTPUT ${folder}/${name}
        COMMAND ${CMAKE_C_COMPILER} ${gnu_assembler} -I. ${_SOURCES} ${_FLAGS} -o ${folder}/${name}
        DEPENDS ${_SOURCES} ${_DEPENDS} VERBATIM)
    target_sources(sonde_selftest PRIVATE ${folder}/${name})
    install(PROGRAMS ${folder}/${name} DESTINATION ${SONDE_PRIVATE_DIR}/selftest)
endfunction()

selftest_program(tiny SOURCES tiny.S FLAGS -nostdlib -static)
selftest_program(calls SOURCES calls.S FLAGS -nostdlib -static)
selftest_program(relative SOURCES relative_main.c relative.S FLAGS -fPIE -pie -ldl)
selftest_program(kernels SOURCES kernels.S FLAGS -nostdlib -static
    DEPENDS ${sources}/frame.inc ${CMAKE_CURRENT_BINARY_DIR}/kernels.s)
