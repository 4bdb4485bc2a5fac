if(NOT TARGET LLVM::C)
    return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(sonde-ir ${sources})
target_link_libraries(sonde-ir PRIVATE sonde_isa sonde_stream sonde_symbols)
install(TARGETS sonde-ir DESTINATION ${SONDE_PRIVATE_DIR})

# sonde-ir starts once for each compilation, and loading libLLVM takes a quarter as long as
# compiling a small file. So it takes what it needs from LLVM's archives, where there are any.
option(SONDE_LLVM_STATIC "Link sonde-ir with LLVM's static libraries, if they are installed" ON)
if(SONDE_LLVM_STATIC AND NOT SONDE_SANITIZE)
    execute_process(COMMAND ${SONDE_LLVM_CONFIG_${SONDE_LLVM_VERSION}} --link-static --libfiles
        irreader bitwriter passes OUTPUT_VARIABLE archives RESULT_VARIABLE is_missing ERROR_QUIET)
    separate_arguments(archives UNIX_COMMAND "${archives}")
endif()
target_link_options(sonde-ir PRIVATE LINKER:--as-needed,--gc-sections)
if(archives AND NOT is_missing)
    target_include_directories(sonde-ir SYSTEM PRIVATE
        $<TARGET_PROPERTY:LLVM::C,INTERFACE_INCLUDE_DIRECTORIES>)
    target_link_options(sonde-ir PRIVATE -no-pie) # or all their tables are relocated at each start
    target_link_libraries(sonde-ir PRIVATE ${archives} z zstd ${SONDE_DEMANGLER} m)
else()
    target_link_libraries(sonde-ir PRIVATE LLVM::C)
endif()
