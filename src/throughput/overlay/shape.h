/*
 * Forms as OSACA's models and the benchmark tools name them: a mnemonic and classes of operand, in
 * AT&T's order on x86. One type serves for an instruction and for a pattern that may match it.
 */
#pragma once

#include "base/intern.h"
#include "throughput/kernel.h"

enum {
    SHAPE_MAX_OPERANDS = 8,
    SHAPE_MAX_SPELLINGS = 12,
    SHAPE_MNEMONIC_SIZE = 32,
    SHAPE_KIND_SIZE = 6,
    SHAPE_NAME_SIZE = 128,
};

enum shape_class { SHAPE_ANY, SHAPE_REGISTER, SHAPE_MEMORY, SHAPE_IMMEDIATE, SHAPE_WORD };

/* In the order of their letters in a benchmark's name: "boisrp". */
enum shape_feature {
    SHAPE_BASE = 1 << 0,
    SHAPE_OFFSET = 1 << 1,
    SHAPE_INDEX = 1 << 2,
    SHAPE_SCALED = 1 << 3,
    SHAPE_PRE_INDEXED = 1 << 4,
    SHAPE_POST_INDEXED = 1 << 5,
    SHAPE_MASKED = 1 << 6,
    SHAPE_ADDRESS_FEATURES = SHAPE_MASKED - 1,
};

/* In a pattern, a field that is zero matches anything. It has no padding. */
struct shape_operand {
    uint16_t bits;              /* of an x86 integer register or access, or of a NEON vector */
    uint8_t class;              /* enum shape_class; a word is a label, a condition or the like */
    char kind[SHAPE_KIND_SIZE]; /* of the register, or an address's index: "gpr", "ymm", "x", "v" */
    char lane;                  /* AArch64's b h s d q; of a predicate also m or z */
    uint8_t has, lacks;         /* enum shape_feature; only a pattern has `lacks` */
};

struct shape {
    char mnemonic[SHAPE_MNEMONIC_SIZE]; /* in lower case, and filled up with zeros */
    uint16_t count;
    struct shape_operand operands[SHAPE_MAX_OPERANDS];
};

/* The ways to write one instruction. The first is the disassembler's. */
struct spellings {
    unsigned count;
    struct shape items[SHAPE_MAX_SPELLINGS];
};

void shape_spell(enum uarch_isa isa, const struct kernel_instruction *instruction,
                 struct spellings *spellings);
/* `address` has the features of the memory operand, which a key does not give. */
void shape_spell_x86_key(const char *key, unsigned address, struct spellings *spellings);
void shape_spell_x86(const struct kernel_instruction *instruction, struct spellings *spellings);
void shape_spell_a64(uint32_t word, struct spellings *spellings);
/* Adds `shape` under the mnemonic `stem` + `ending`. */
void shape_add_spelling(struct spellings *spellings, struct shape shape, const char *stem,
                        const char *ending);

/* Each is false if the text is too long. */
bool shape_set_mnemonic(struct shape *shape, const char *text, size_t length);
bool shape_set_kind(struct shape_operand *operand, const char *text, size_t length);
void shape_reverse(struct shape *shape);

bool shape_operand_matches(const struct shape_operand *pattern, const struct shape_operand *actual);
bool shape_matches(const struct shape *pattern, const struct shape *actual);

/* From and to a benchmark's name, such as "vaddpd-ymm_ymm_mem" or "fadd-vd_vd_vd". */
int shape_parse_name(enum uarch_isa isa, const char *name, struct shape *pattern,
                     struct error *error);
void shape_name(enum uarch_isa isa, const struct shape *shape, char name[SHAPE_NAME_SIZE]);

/* Numbers distinct patterns from 0, and finds those that fit an instruction. Zeros are empty. */
struct shape_index {
    struct intern patterns, mnemonics;
    ARRAY(int32_t) latest;  /* for each mnemonic, its last pattern */
    ARRAY(int32_t) earlier; /* for each pattern, the one before it with its mnemonic, or -1 */
};

/* The pattern's number, which is the old count if it is new; -1 if memory ran out. */
int32_t shape_index_add(struct shape_index *index, const struct shape *pattern);
/* The first pattern that matches, but one for masked forms before any other; or -1. */
int32_t shape_index_find(const struct shape_index *index, const struct spellings *spellings);
/* The same with a register for the x86 memory operand, of the kind that `kind` receives. */
int32_t shape_index_find_twin(const struct shape_index *index, const struct spellings *spellings,
                              const char **kind);
void shape_index_free(struct shape_index *index);

static inline const struct shape *shape_index_at(const struct shape_index *index, int32_t number)
{
    return intern_key(&index->patterns, number, NULL);
}

/* The place of the memory operand, or -1. */
int shape_memory_place(const struct shape *shape);
