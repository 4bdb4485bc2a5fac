/* What compilers and linkers add to a function's symbol. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct symbol_name {
    size_t length; /* without suffixes and version */
    /* Nonzero if a suffix tells this function from others of its name: f.lto_priv.1, f.llvm.7, f.2
     */
    uint64_t serial;
    bool is_clone;       /* any copy or part of a function, the next three included */
    bool is_split;       /* f.part.0 */
    bool is_cold;        /* f.cold */
    bool is_openmp;      /* f._omp_fn.0 */
    bool is_unclaimed;   /* an OpenMP body that does not say whose: .omp_outlined. */
    bool is_old_version; /* f@V1, as against f@@V2 */
};

struct symbol_name symbol_name_parse(const char *symbol);

/* Whether `symbol` is the identifier `name`, as it stands or as a C++ function's own name. */
bool symbol_spells(const char *symbol, const char *name_or_null);
/* Whether a mangled C++ symbol means the same function in every source file. */
bool symbol_is_program_wide(const char *symbol, size_t length);
/* Gives all variants of a C++ constructor or destructor one spelling. Returns whether the symbol
 * may be one; only demangling can make sure. */
bool symbol_unify_variants(char *symbol, size_t length);
