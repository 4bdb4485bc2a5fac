sonde_library(isa sonde_base Zydis::Zydis)

# The assembler copies the AArch64 forms into the library.
set_source_files_properties(a64_embedded.c PROPERTIES
    OBJECT_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/a64.forms
    COMPILE_DEFINITIONS A64_FORMS="${CMAKE_CURRENT_SOURCE_DIR}/a64.forms")
