add_subdirectory(fixtures)
add_compile_definitions(FIXTURES="${CMAKE_CURRENT_BINARY_DIR}/fixtures"
    FIXTURE_SOURCES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
sonde_unit_tests(sonde_symbols)

get_directory_property(tests BUILDSYSTEM_TARGETS)
foreach(test ${tests})
    add_dependencies(${test} symbols_fixtures)
endforeach()
