sonde_library(driver sonde_base sonde_byfl sonde_symbols)
target_compile_definitions(sonde_driver PRIVATE SONDE_LLVM_VERSION=${SONDE_LLVM_VERSION})

# `sonde` acts as a compiler when it is called by one of these names (cli/cc.c).
foreach(name sonde-cc sonde-c++ sonde-fc bf-clang bf-clang++ bf-flang bf-inst
        bf-mpicc bf-mpicxx bf-mpifort bf-mpif90 bf-mpif77)
    file(CREATE_LINK sonde ${PROJECT_BINARY_DIR}/${name} SYMBOLIC)
    install(FILES ${PROJECT_BINARY_DIR}/${name} TYPE BIN)
endforeach()
