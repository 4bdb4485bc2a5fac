add_compile_definitions(HERE="${CMAKE_CURRENT_SOURCE_DIR}")
sonde_unit_tests(test_kit)
