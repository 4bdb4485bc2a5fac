pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson)
sonde_library(report sonde_byfl sonde_verdict sonde_tally sonde_symbols sonde_profile PkgConfig::JANSSON m)
add_subdirectory(html)
