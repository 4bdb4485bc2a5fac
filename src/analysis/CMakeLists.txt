pkg_check_modules(ARCHIVE REQUIRED IMPORTED_TARGET GLOBAL libarchive)
sonde_library(analysis sonde_stream sonde_isa sonde_symbols sonde_profile Threads::Threads
    PkgConfig::ARCHIVE m)
