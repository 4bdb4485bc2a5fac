sonde_unit_tests(libsonde sanitizers Threads::Threads)
target_compile_definitions(test_library_ir PRIVATE SAMPLES="${PROJECT_SOURCE_DIR}/tests/samples")
