sonde_unit_tests(sonde_base)
# Lets the test play a file system that has no unnamed files.
target_link_options(test_base_output_file PRIVATE -Wl,--wrap=openat)
