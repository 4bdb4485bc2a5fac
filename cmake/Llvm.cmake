# Looks for the LLVM of `sonde cc`. Where it is found, the target LLVM::C carries its C API, and
# SONDE_LLVM_BINDIR names the folder of its clang and flang.
option(SONDE_LLVM "Build `sonde cc` if LLVM is found" ON)
set(SONDE_LLVM_VERSION 19 CACHE STRING "The major version of LLVM for `sonde cc`")

function(sonde_find_llvm)
    # A variable for each version, so that a change of version is not answered from the cache.
    set(version ${SONDE_LLVM_VERSION})
    find_program(SONDE_LLVM_CONFIG_${version} NAMES llvm-config-${version} llvm-config)
    set(config ${SONDE_LLVM_CONFIG_${version}})
    if(config)
        execute_process(COMMAND ${config} --version --includedir --libdir --bindir
            OUTPUT_VARIABLE answers OUTPUT_STRIP_TRAILING_WHITESPACE)
        string(REPLACE "\n" ";" answers "${answers}")
        list(POP_FRONT answers found_version headers libraries programs)
    endif()
    if(NOT found_version MATCHES "^${version}\\." OR NOT EXISTS "${headers}/llvm-c/Core.h"
            OR NOT EXISTS "${libraries}/libLLVM.so")
        unset(SONDE_LLVM_CONFIG_${version} CACHE)
        message(NOTICE "LLVM ${version} was not found, so `sonde cc` is left out.")
        return()
    endif()
    add_library(LLVM::C SHARED IMPORTED GLOBAL)
    set_target_properties(LLVM::C PROPERTIES
        IMPORTED_LOCATION ${libraries}/libLLVM.so INTERFACE_INCLUDE_DIRECTORIES ${headers})
    set(SONDE_LLVM_BINDIR ${programs} PARENT_SCOPE)
endfunction()

if(SONDE_LLVM)
    sonde_find_llvm()
endif()
