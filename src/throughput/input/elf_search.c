/* Looks for regions in an ELF file, a function at a time. */
#include "throughput/input/elf_code.h"
#include "throughput/input/listing.h"

struct piece {
    const struct code_section *section;
    uint64_t start, end;
    const char *symbol; /* NULL for code that no symbol covers */
};

struct search {
    struct listing *listing;
    struct elf_code code;
    ARRAY(struct piece) pieces;
    struct error *error;
};

static bool add_piece(struct search *search, struct piece piece)
{
    bool is_wanted = piece.symbol || !search->listing->request->function;
    return !is_wanted || piece.start >= piece.end || array_push(&search->pieces, piece);
}

/* A symbol with no size goes on to the next function. */
static uint64_t symbol_end(const struct elf_code *code, const struct code_symbol *symbol)
{
    uint64_t size = code->sections.items[symbol->section].size;
    if (symbol->size)
        return symbol->size < size - symbol->offset ? symbol->offset + symbol->size : size;
    const struct code_symbol *end = code->symbols.items + code->symbols.count;
    for (const struct code_symbol *next = symbol; next < end && next->section == symbol->section;
         next++)
        if (next->is_function && next->offset > symbol->offset)
            return next->offset;
    return size;
}

static bool is_wanted(const struct listing *listing, const struct code_symbol *symbol)
{
    return listing->request->function ? listing_wants_symbol(listing, symbol->name)
                                      : symbol->is_function;
}

static bool list_pieces(struct search *search)
{
    const struct elf_code *code = &search->code;
    size_t next = 0;
    for (size_t index = 0; index < code->sections.count; index++) {
        const struct code_section *section = &code->sections.items[index];
        uint64_t done = 0;
        for (; next < code->symbols.count && code->symbols.items[next].section == index; next++) {
            const struct code_symbol *symbol = &code->symbols.items[next];
            if (symbol->offset < done || !is_wanted(search->listing, symbol))
                continue;
            struct piece gap = {section, done, symbol->offset, NULL};
            done = symbol_end(code, symbol);
            if (!add_piece(search, gap) ||
                !add_piece(search, (struct piece){section, symbol->offset, done, symbol->name}))
                return false;
        }
        if (!add_piece(search, (struct piece){section, done, section->size, NULL}))
            return false;
    }
    return true;
}

static int choose_in(struct search *search, const struct piece *pieces, size_t count,
                     listing_chooser *choose)
{
    struct listing *listing = search->listing;
    listing_clear(listing);
    for (const struct piece *piece = pieces;
         piece < pieces + count && listing->rows.count <= KERNEL_MAX_INSTRUCTIONS; piece++) {
        struct listing_label label = {piece->symbol, listing->rows.count, 0, LABEL_FUNCTION};
        if (piece->symbol && !array_push(&listing->labels, label))
            return error_no_memory(search->error);
        if (listing_add_code(listing, piece->section->bytes + piece->start,
                             piece->end - piece->start, piece->section->address + piece->start,
                             search->error))
            return -1;
    }
    if (listing_finish(listing, search->error))
        return -1;
    return choose(listing, (struct row_range){0, listing->rows.count}, search->error);
}

static int choose_in_each(struct search *search, listing_chooser *choose)
{
    if (search->listing->input->regions.count)
        return 0;
    ARRAY_EACH (piece, &search->pieces) {
        if (choose == listing_choose_marked &&
            !may_hold_marker(search->code.isa, piece->section->bytes + piece->start,
                             piece->end - piece->start))
            continue;
        if (choose_in(search, piece, 1, choose))
            return -1;
    }
    return 0;
}

static int search_code(struct search *search)
{
    const struct listing *listing = search->listing;
    const char *function = listing->request->function;
    if (!list_pieces(search))
        return error_no_memory(search->error);
    if (function && !search->pieces.count)
        return error_set(search->error, "%s has no function '%s'", listing->input->name, function);
    if (choose_in_each(search, listing_choose_marked) ||
        choose_in_each(search, listing_choose_loops))
        return -1;
    if (function)
        return choose_in_each(search, listing_choose_whole);
    if (listing->input->regions.count || !search->pieces.count)
        return 0;
    return choose_in(search, search->pieces.items, search->pieces.count, listing_choose_whole);
}

int listing_search_elf(struct listing *listing, const void *data, size_t size, struct error *error)
{
    struct search search = {.listing = listing, .error = error};
    bool failed = elf_code_open(&search.code, data, size, listing->input->name, error) ||
                  listing_set_isa(listing, search.code.isa, error) || search_code(&search);
    array_free(&search.pieces);
    elf_code_close(&search.code);
    return failed ? -1 : 0;
}
