/* Decoding is most of the cost of a summary, and programs repeat their instructions. No x86 or IR
 * instruction is a prefix of another, so bytes that begin like an instruction seen before are that
 * instruction, and a small cache can answer without knowing the length in advance. */
#include "tally/code.h"

#include <string.h>

#include "base/intern.h"
#include "isa/ir_code.h"

enum { CACHE_BITS = 12, HASHED_BYTES = 4 };

struct cached {
    const uint8_t *bytes; /* in the profile; NULL if the slot is free */
    int32_t facts;
};

struct decoder {
    struct code *code;
    const char *path;
    bool is_ir;
    struct intern distinct;
    struct cached *cache;
};

/* An instruction is filed under its first HASHED_BYTES bytes, or all of them if it is shorter. */
static struct cached *cache_slot(const struct decoder *decoder, const uint8_t *bytes, size_t length)
{
    uint64_t key = length;
    for (size_t i = 0; i < length; i++)
        key = key << 8 | bytes[i];
    return &decoder->cache[key * 0x9e3779b97f4a7c15 >> (64 - CACHE_BITS)];
}

static int32_t find_cached(const struct decoder *decoder, const uint8_t *bytes, size_t size)
{
    for (size_t hashed = 1; hashed <= HASHED_BYTES && hashed <= size; hashed++) {
        const struct cached *slot = cache_slot(decoder, bytes, hashed);
        if (!slot->bytes || slot->bytes[0] != bytes[0])
            continue;
        size_t length = decoder->code->facts.items[slot->facts].length;
        if (length <= size && memcmp(slot->bytes, bytes, length) == 0)
            return slot->facts;
    }
    return -1;
}

static int damaged(const struct decoder *decoder, int32_t block, const char *fault,
                   struct error *error)
{
    return error_set(error, "'%s' is a damaged profile: block %d %s", decoder->path, block, fault);
}

/* Returns the index of the instruction's facts. */
static int32_t decode_instruction(struct decoder *decoder, int32_t block, const uint8_t *bytes,
                                  size_t size, struct error *error)
{
    int32_t index = find_cached(decoder, bytes, size);
    if (index >= 0)
        return index;
    struct facts facts;
    if (!facts_decode(bytes, size, &facts))
        return damaged(decoder, block, "holds bytes that are not an instruction", error);
    size_t used = offsetof(struct facts, terms) + facts.term_count * sizeof facts.terms[0];
    index = intern_add(&decoder->distinct, &facts, used);
    if (index < 0 ||
        ((size_t)index == decoder->code->facts.count && !array_push(&decoder->code->facts, facts)))
        return error_no_memory(error);
    size_t hashed = facts.length < HASHED_BYTES ? facts.length : HASHED_BYTES;
    *cache_slot(decoder, bytes, hashed) = (struct cached){bytes, index};
    return index;
}

static int decode_block(struct decoder *decoder, const struct profile_block *block, int32_t index,
                        struct error *error)
{
    struct code *code = decoder->code;
    uint32_t count = 0;
    for (size_t offset = 0; offset < block->size; count++) {
        if (ir_is_marked(block->bytes + offset, block->size - offset) != decoder->is_ir)
            return damaged(decoder, index, "holds bytes that are not an instruction", error);
        int32_t facts =
            decode_instruction(decoder, index, block->bytes + offset, block->size - offset, error);
        if (facts < 0)
            return -1;
        if (!array_push(&code->instructions, (struct code_instruction){index, facts}))
            return error_no_memory(error);
        offset += code->facts.items[facts].length;
        if (code->facts.items[facts].flow == FLOW_BRANCH && offset < block->size)
            return damaged(decoder, index, "goes on after a branch", error);
    }
    if (count == 0 || count != block->instruction_count)
        return damaged(decoder, index, "does not hold as many instructions as it says", error);
    code->block_starts[index + 1] = code->instructions.count;
    return 0;
}

int code_decode(const struct profile *profile, const char *path, struct code *code,
                struct error *error)
{
    struct decoder decoder = {.code = code, .path = path, .is_ir = profile_is_ir(profile)};
    decoder.cache = calloc(1 << CACHE_BITS, sizeof *decoder.cache);
    code->block_starts = calloc(profile->blocks.count + 1, sizeof *code->block_starts);
    int result = decoder.cache && code->block_starts ? 0 : error_no_memory(error);
    for (size_t i = 0; result == 0 && i < profile->blocks.count; i++)
        result = decode_block(&decoder, &profile->blocks.items[i], i, error);
    intern_free(&decoder.distinct);
    free(decoder.cache);
    return result;
}

void code_free(struct code *code)
{
    array_free(&code->instructions);
    array_free(&code->facts);
    free(code->block_starts);
}
