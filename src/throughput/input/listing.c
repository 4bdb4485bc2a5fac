#include "throughput/input/listing.h"

#include "isa/a64.h"
#include "isa/x86_shape.h"

#include <Zydis/Zydis.h>
#include <inttypes.h>
#include <string.h>

char *listing_keep(struct listing *listing, char *string)
{
    if (string && array_push(&listing->input->strings, string))
        return string;
    free(string);
    return NULL;
}

int listing_fail(const struct listing *listing, uint32_t line, uint64_t address,
                 const char *message, struct error *error)
{
    if (line)
        return error_set(error, "%s:%u: %s", listing->input->name, line, message);
    return error_set(error, "%s: at 0x%" PRIx64 ": %s", listing->input->name, address, message);
}

int listing_set_isa(struct listing *listing, enum uarch_isa isa, struct error *error)
{
    static const char *const names[] = {[UARCH_X86] = "x86-64", [UARCH_A64] = "AArch64"};
    const struct uarch *uarch = listing->request->uarch;
    if (uarch && uarch->isa != isa)
        return error_set(error, "%s is %s code, but %s is an %s core", listing->input->name,
                         names[isa], uarch->name, names[uarch->isa]);
    listing->input->isa = isa;
    return 0;
}

static bool decode_x86(const uint8_t *bytes, size_t size, struct loop_row *row)
{
    enum isa_flow flow;
    if (!x86_outline(bytes, size, &row->size, &flow)) {
        row->size = 1;
        return false;
    }
    row->flow = flow;
    if (flow != FLOW_BRANCH && flow != FLOW_JUMP)
        return true;
    ZydisDecoder decoder;
    ZydisDecodedInstruction instruction;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, size, &instruction)))
        row->target = row->address + row->size + instruction.raw.imm[0].value.u;
    return true;
}

static bool decode_a64(const uint8_t *bytes, size_t size, struct loop_row *row)
{
    uint32_t word = 0;
    struct a64_instruction instruction;
    row->size = size < A64_LENGTH ? size : A64_LENGTH;
    memcpy(&word, bytes, row->size);
    if (row->size < A64_LENGTH || !a64_decode(word, &instruction))
        return false;
    row->flow = instruction.flow;
    row->target = row->address + instruction.target;
    return true;
}

struct loop_row *listing_add_row(struct listing *listing, const uint8_t *bytes, size_t size,
                                 uint64_t address)
{
    struct loop_row *row = array_extend(&listing->rows, 1);
    if (!row)
        return NULL;
    row->address = address;
    row->is_bad = !(listing->input->isa == UARCH_X86 ? decode_x86 : decode_a64)(bytes, size, row);
    if (row->is_bad)
        row->text = "these bytes are no instruction that Sonde can decode";
    memcpy(row->bytes, bytes, row->size);
    return row;
}

int listing_add_code(struct listing *listing, const uint8_t *bytes, size_t size, uint64_t address,
                     struct error *error)
{
    for (size_t at = 0; at < size;) {
        const struct loop_row *row = listing_add_row(listing, bytes + at, size - at, address + at);
        if (!row)
            return error_no_memory(error);
        at += row->size;
    }
    return 0;
}

static int compare_address(const void *address, const void *row)
{
    return COMPARE(*(const uint64_t *)address, ((const struct loop_row *)row)->address);
}

/* Addresses start anew in each section of an object, so targets are sought in one rising run. */
static void find_targets(struct listing *listing, size_t first, size_t end)
{
    const struct loop_row *rows = listing->rows.items;
    for (size_t at = first; at < end; at++) {
        const struct loop_row *target = NULL;
        if (rows[at].flow == FLOW_BRANCH || rows[at].flow == FLOW_JUMP)
            target =
                bsearch(&rows[at].target, rows + first, end - first, sizeof *rows, compare_address);
        listing->targets.items[at] = target ? target - rows : NO_ROW;
    }
}

static bool is_padding(const struct loop_row *row)
{
    return row->text && (strcasestr(row->text, "nop") || strcasestr(row->text, "xchg"));
}

static bool is_fallen_into(const struct listing *listing, uint32_t row)
{
    const struct loop_row *before = &listing->rows.items[row - 1];
    return (before->flow == FLOW_NEXT || before->flow == FLOW_BRANCH) && !before->is_bad &&
           !is_padding(before);
}

/* Where no directive declares them, functions are the names that only a call or a jump reaches. */
static bool guess_functions(struct listing *listing)
{
    bool *is_branched_to = calloc(listing->rows.count + 1, sizeof(bool));
    if (!is_branched_to)
        return false;
    for (size_t at = 0; at < listing->rows.count; at++)
        if (listing->rows.items[at].flow == FLOW_BRANCH && listing->targets.items[at] != NO_ROW)
            is_branched_to[listing->targets.items[at]] = true;
    ARRAY_EACH (label, &listing->labels) {
        if (label->kind == LABEL_NAMED && !is_branched_to[label->row] &&
            (label->row == 0 || !is_fallen_into(listing, label->row)))
            label->kind = LABEL_FUNCTION;
    }
    free(is_branched_to);
    return true;
}

static bool list_functions(struct listing *listing)
{
    ARRAY_EACH (label, &listing->labels) {
        if (label->kind == LABEL_FUNCTION && !array_push(&listing->functions, *label))
            return false;
    }
    return true;
}

int listing_finish(struct listing *listing, struct error *error)
{
    const struct loop_row *rows = listing->rows.items;
    size_t count = listing->rows.count;
    if (count && !array_extend(&listing->targets, count))
        return error_no_memory(error);
    for (size_t first = 0, end = 1; end <= count; end++) {
        if (end == count || rows[end].address <= rows[end - 1].address) {
            find_targets(listing, first, end);
            first = end;
        }
    }
    listing_flag_markers(listing);
    if (!list_functions(listing) ||
        (!listing->functions.count && !(guess_functions(listing) && list_functions(listing))))
        return error_no_memory(error);
    return 0;
}

uint32_t listing_row_at_line(const struct listing *listing, uint32_t line)
{
    uint32_t low = 0, high = listing->rows.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (listing->rows.items[middle].line < line)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void listing_clear(struct listing *listing)
{
    listing->rows.count = listing->targets.count = 0;
    listing->labels.count = listing->functions.count = 0;
}

void listing_release(struct listing *listing)
{
    array_free(&listing->rows);
    array_free(&listing->targets);
    array_free(&listing->labels);
    array_free(&listing->functions);
    array_free(&listing->comments);
    array_free(&listing->stray_lines);
}
