if(NOT TARGET LLVM::C)
    return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(sonde-ir ${sources})
target_link_libraries(sonde-ir PRIVATE sonde_isa sonde_stream sonde_symbols LLVM::C)
# It starts once for each compilation, so it loads no library that it does not call.
target_link_options(sonde-ir PRIVATE LINKER:--as-needed)
install(TARGETS sonde-ir DESTINATION ${SONDE_PRIVATE_DIR})
