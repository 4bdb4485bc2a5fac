pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET GLOBAL sqlite3)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET GLOBAL libzstd)
sonde_library(profile sonde_base PkgConfig::SQLITE PkgConfig::ZSTD)
