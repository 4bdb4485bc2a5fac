# SOVERSION changes only if a program that was linked with the library could break.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(libsonde SHARED ${sources})
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(libsonde PROPERTIES
    OUTPUT_NAME sonde EXPORT_NAME sonde VERSION ${PROJECT_VERSION} SOVERSION 0
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} LINK_DEPENDS ${exports})
target_include_directories(libsonde INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(libsonde PRIVATE sonde_feed sonde_report sonde_supervise sonde_throughput)
target_link_options(libsonde PRIVATE LINKER:--version-script=${exports} LINKER:--as-needed
    $<$<NOT:$<BOOL:${SONDE_SANITIZE}>>:LINKER:-z,defs>)

# Both package files find the tree from where they lie, so it can be moved.
set(pc_folder ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
file(RELATIVE_PATH prefix_from_pc ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
string(REGEX REPLACE "/$" "" prefix_from_pc ${prefix_from_pc})
file(RELATIVE_PATH libdir_from_prefix ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH includedir_from_prefix ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(sonde.pc.in sonde.pc @ONLY)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(sonde-config-version.cmake COMPATIBILITY SameMajorVersion)

set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/sonde)
install(TARGETS libsonde EXPORT sonde)
install(EXPORT sonde NAMESPACE sonde:: FILE sonde-config.cmake DESTINATION ${cmake_folder})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/sonde-config-version.cmake DESTINATION ${cmake_folder})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/sonde.pc DESTINATION ${pc_folder})
