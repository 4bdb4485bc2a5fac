pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET GLOBAL hwloc)
sonde_library(supervise sonde_analysis sonde_stream sonde_byfl PkgConfig::HWLOC)
