pkg_check_modules(THROUGHPUT_NEEDS REQUIRED IMPORTED_TARGET libelf jansson yaml-0.1)
sonde_library(throughput sonde_base sonde_isa sonde_symbols Zydis::Zydis PkgConfig::THROUGHPUT_NEEDS m)

# The assembler copies the models' data into the library.
file(GLOB model_data CONFIGURE_DEPENDS model/data/*)
set_source_files_properties(model/embedded.c PROPERTIES
    OBJECT_DEPENDS "${model_data}"
    COMPILE_DEFINITIONS MODEL_DATA="${CMAKE_CURRENT_SOURCE_DIR}/model/data")
install(FILES model/data/LICENSE-LLVM TYPE DOC)
