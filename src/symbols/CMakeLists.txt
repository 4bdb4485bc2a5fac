pkg_check_modules(SYMBOLS_LIBRARIES REQUIRED IMPORTED_TARGET GLOBAL libdw libelf libdeflate libzstd)

# Only the demangler is wanted of libstdc++. Taking it from the archive spares every run the
# loading of the whole shared library.
find_library(SONDE_DEMANGLER NAMES libstdc++.a stdc++ HINTS ${CMAKE_C_IMPLICIT_LINK_DIRECTORIES}
    REQUIRED)

sonde_library(symbols sonde_base sonde_isa PkgConfig::SYMBOLS_LIBRARIES ${SONDE_DEMANGLER})
