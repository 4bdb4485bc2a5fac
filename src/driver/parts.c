#include "driver/parts.h"

#include "base/own_files.h"

#define TEXT_OF(number) #number
#define VERSIONED(name, version) name "-" TEXT_OF(version)

static const struct compiler {
    const char *variable, *byfl_variable, *name;
} compilers[] = {
    [LANGUAGE_C] = {"SONDE_CC", "BF_CLANG", VERSIONED("clang", SONDE_LLVM_VERSION)},
    [LANGUAGE_CXX] = {"SONDE_CXX", "BF_CLANGXX", VERSIONED("clang++", SONDE_LLVM_VERSION)},
    [LANGUAGE_FORTRAN] = {"SONDE_FC", "BF_FLANG",
                          SONDE_LLVM_VERSION < 20 ? VERSIONED("flang-new", SONDE_LLVM_VERSION)
                                                  : VERSIONED("flang", SONDE_LLVM_VERSION)},
};

static const char *compiler_for(enum language language, bool is_byfl)
{
    const struct compiler *compiler = &compilers[language];
    const char *chosen = is_byfl ? getenv(compiler->byfl_variable) : NULL;
    if (!chosen || !*chosen)
        chosen = getenv(compiler->variable);
    return chosen && *chosen ? chosen : compiler->name;
}

const char *cc_compiler(const struct cc_request *request)
{
    return compiler_for(request->language, request->is_byfl);
}

int cc_check_version(const struct cc_parts *parts, int llvm_version, struct error *error)
{
    if (llvm_version == 0)
        return error_set(error, "%s is neither clang nor flang", parts->compiler);
    if (llvm_version != SONDE_LLVM_VERSION)
        return error_set(error,
                         "%s is of LLVM %d, but this Sonde instruments the bitcode of LLVM %d; use "
                         "that compiler, or build Sonde with -DSONDE_LLVM_VERSION=%d",
                         parts->compiler, llvm_version, SONDE_LLVM_VERSION, llvm_version);
    return 0;
}

int cc_parts_find(const struct cc_request *request, struct cc_parts *parts, struct error *error)
{
    parts->compiler = cc_compiler(request);
    parts->clang = request->language == LANGUAGE_FORTRAN
                       ? compiler_for(LANGUAGE_C, request->is_byfl)
                       : parts->compiler;
    if (own_file_find("sonde-ir", parts->instrumenter, error))
        return error_set(
            error,
            "this Sonde was built without LLVM, so it cannot compile programs; install "
            "llvm-%d-dev and clang-%d, and build it again",
            SONDE_LLVM_VERSION, SONDE_LLVM_VERSION);
    if (own_program_path(parts->sonde, error) ||
        own_file_find("libsonde-ir.a", parts->runtime, error) ||
        own_file_find("ir-source", parts->runtime_source, error))
        return -1;
    return own_file_find("ir-include", parts->headers, error);
}
