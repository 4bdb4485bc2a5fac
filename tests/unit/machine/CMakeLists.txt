sonde_unit_tests(sonde_calibrate)

# Only so that it is compiled and linted here too; scripts/fuzz builds the fuzzer.
add_library(fuzz_machine OBJECT ../../fuzz/machine.c)
