# Goes into users' programs, so it is never sanitized.
add_library(sonde-ir-runtime STATIC all.c)
set_target_properties(sonde-ir-runtime PROPERTIES OUTPUT_NAME sonde-ir C_VISIBILITY_PRESET hidden
    ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# Its own frames are no concern of someone who debugs the program.
target_compile_options(sonde-ir-runtime PRIVATE -g0 -fno-lto)
# Descriptors make thread-local storage all but free in an executable. Older C libraries lose the
# vector registers when they first resolve one. The sanitized build is for clang-tidy, which does
# not know the option.
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 AND NOT SONDE_SANITIZE)
    target_compile_options(sonde-ir-runtime PRIVATE -mtls-dialect=gnu2 -mgeneral-regs-only)
endif()

# Never built: this gives the parts of all.c compile commands of their own, for tools.
file(GLOB parts CONFIGURE_DEPENDS *.c)
list(FILTER parts EXCLUDE REGEX "/all\\.c$")
add_library(sonde-ir-runtime-parts OBJECT EXCLUDE_FROM_ALL ${parts})

# For other targets, `sonde cc` compiles the run time from its source.
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/src ${PROJECT_BINARY_DIR}/ir-source SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/ir-include SYMBOLIC)

if(TARGET LLVM::C)
    install(TARGETS sonde-ir-runtime DESTINATION ${SONDE_PRIVATE_DIR})
    file(GLOB sources RELATIVE ${PROJECT_SOURCE_DIR}/src CONFIGURE_DEPENDS *.c *.h)
    foreach(source ${sources} ir/abi.h isa/flow.h stream/channel.c stream/channel.h stream/ir_link.h
            stream/ir_unit.h stream/marker.h stream/rings.h stream/segment.h stream/trace.h)
        get_filename_component(folder ${source} DIRECTORY)
        install(FILES ${PROJECT_SOURCE_DIR}/src/${source}
            DESTINATION ${SONDE_PRIVATE_DIR}/ir-source/${folder})
    endforeach()
    install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ DESTINATION ${SONDE_PRIVATE_DIR}/ir-include)
endif()
