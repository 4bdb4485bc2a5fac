sonde_unit_tests(libsonde Threads::Threads)
