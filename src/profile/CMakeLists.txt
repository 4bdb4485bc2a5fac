pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET GLOBAL sqlite3)
sonde_library(profile sonde_base PkgConfig::SQLITE)
