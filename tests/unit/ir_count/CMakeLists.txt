sonde_unit_tests(sonde_isa)
