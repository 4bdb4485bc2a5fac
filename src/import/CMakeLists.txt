pkg_check_modules(IMPORT_LIBRARIES REQUIRED IMPORTED_TARGET GLOBAL libarchive zlib)
sonde_library(import sonde_feed PkgConfig::IMPORT_LIBRARIES)
