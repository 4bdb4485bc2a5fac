sonde_unit_tests(libsonde sanitizers Threads::Threads)
