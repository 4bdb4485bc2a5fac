# The Debian package, which `cpack` makes in the build folder.
set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE
    GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PACKAGE_CONTACT "The Sonde authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "exact workload characterizer")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Sonde runs an unmodified program once and tells what it computes, how it uses
memory, what its phases are and what limits its hot loops. It needs no
hardware counters, no root and no rebuild. This package also holds libsonde
and its headers.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/packaging/deb/triggers)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
# This adds the libraries to the dependencies.
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/packaging/deb/prepare.cmake)

# `sonde loop` runs the assembler.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS binutils)
if(TARGET LLVM::C)
    string(APPEND CPACK_DEBIAN_PACKAGE_RECOMMENDS ", clang-${SONDE_LLVM_VERSION}")
    # Only suggested, since each version of libomp-dev conflicts with the others.
    set(CPACK_DEBIAN_PACKAGE_SUGGESTS
        "flang-${SONDE_LLVM_VERSION}, libomp-${SONDE_LLVM_VERSION}-dev")
endif()
include(CPack)
