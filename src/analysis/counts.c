#include "analysis/counts.h"

#include <string.h>

enum { MORE = 0x80, USUAL_BLOCK_BYTES = 4096, MAX_BLOCK_BYTES = 1 << 28, MAX_ENTRY_BYTES = 16 };

void counts_free(struct counts *counts)
{
    intern_free(&counts->meanings);
    array_free(&counts->batches);
    array_free(&counts->packed);
}

int32_t counts_define(struct counts *counts, struct meaning meaning, const void *bytes)
{
    if (meaning.size > MAX_BLOCK_BYTES)
        return -1;
    uint8_t usual[sizeof meaning + USUAL_BLOCK_BYTES];
    size_t size = sizeof meaning + meaning.size;
    uint8_t *key = size <= sizeof usual ? usual : malloc(size);
    if (!key)
        return -1;
    memcpy(key, &meaning, sizeof meaning);
    if (meaning.size)
        memcpy(key + sizeof meaning, bytes, meaning.size);
    int32_t number = intern_add(&counts->meanings, key, size);
    if (key != usual)
        free(key);
    return number;
}

bool counts_begin_batch(struct counts *counts, int32_t thread, int32_t region, bool is_off)
{
    size_t start = counts->packed.count;
    counts->last_meaning = 0;
    return array_push(&counts->batches, (struct batch){thread, region, is_off, start, start});
}

static uint8_t *pack(uint8_t *at, uint64_t value)
{
    for (; value >= MORE; value >>= 7)
        *at++ = (uint8_t)value | MORE;
    *at++ = value;
    return at;
}

static uint64_t unpack(const uint8_t **at)
{
    uint64_t value = 0;
    for (int shift = 0;; shift += 7) {
        uint8_t byte = *(*at)++;
        value |= (uint64_t)(byte & ~MORE) << shift;
        if (!(byte & MORE))
            return value;
    }
}

/* Meanings mostly rise by small steps, so the step is stored, modulo 2^32. */
bool counts_add(struct counts *counts, int32_t meaning, uint64_t amount)
{
    uint8_t *at = array_extend(&counts->packed, MAX_ENTRY_BYTES);
    if (!at)
        return false;
    at = pack(pack(at, (uint32_t)meaning - (uint32_t)counts->last_meaning), amount);
    counts->last_meaning = meaning;
    counts->packed.count = at - counts->packed.items;
    counts->batches.items[counts->batches.count - 1].end = counts->packed.count;
    return true;
}

void counts_truncate(struct counts *counts, size_t batch_count)
{
    counts->batches.count = batch_count;
    counts->packed.count = batch_count ? counts->batches.items[batch_count - 1].end : 0;
}

struct batch_reader batch_read(const struct counts *counts, const struct batch *batch)
{
    if (batch->start == batch->end)
        return (struct batch_reader){0};
    const uint8_t *packed = counts->packed.items;
    return (struct batch_reader){.at = packed + batch->start, .end = packed + batch->end};
}

bool batch_next(struct batch_reader *reader)
{
    if (reader->at == reader->end)
        return false;
    reader->meaning = (int32_t)(uint32_t)(reader->meaning + unpack(&reader->at));
    reader->amount = unpack(&reader->at);
    return true;
}
