sonde_unit_tests(sonde_feed)

# scripts/fuzz builds the fuzz targets with clang. This keeps them compiling, and linted.
add_library(fuzz_readers OBJECT ../../fuzz/readers.c)
