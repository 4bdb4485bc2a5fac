sonde_unit_tests(test_kit sonde_byfl)
