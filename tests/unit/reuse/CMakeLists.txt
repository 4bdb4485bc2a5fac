sonde_unit_tests(test_kit sonde_report m)
