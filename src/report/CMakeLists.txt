pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson)
sonde_library(report sonde_tally sonde_profile PkgConfig::JANSSON m)

# The list finds its sections by __has_include, which no dependency file records.
file(GLOB section_headers CONFIGURE_DEPENDS */*.h)
list(LENGTH section_headers count)
set_source_files_properties(section_list.c PROPERTIES COMPILE_DEFINITIONS SECTION_HEADERS=${count})
