/* Tells the format of a file, and chooses its regions by the strongest means that finds any. */
#include "throughput/input/dialect.h"
#include "throughput/input/listing.h"

#include <elf.h>
#include <string.h>

/* From the label to the next function. */
static struct row_range function_range(const struct listing *listing,
                                       const struct listing_label *label)
{
    const struct listing_label *end = listing->labels.items + listing->labels.count;
    for (const struct listing_label *next = label; next < end; next++)
        if (next->kind == LABEL_FUNCTION && next->row > label->row)
            return (struct row_range){label->row, next->row};
    return (struct row_range){label->row, listing->rows.count};
}

static int choose_in_functions(struct listing *listing, listing_chooser *choose,
                               struct error *error)
{
    struct row_range range = {0};
    ARRAY_EACH (label, &listing->labels) {
        if (label->row < range.end || !listing_wants_symbol(listing, label->name))
            continue;
        range = function_range(listing, label);
        if (choose(listing, range, error))
            return -1;
    }
    if (!range.end)
        return error_set(error, "%s has no function '%s'", listing->input->name,
                         listing->request->function);
    return 0;
}

static bool is_in_region(const struct loop_input *input, uint32_t line)
{
    ARRAY_EACH (region, &input->regions) {
        if (region->first_line <= line && line <= region->last_line)
            return true;
    }
    return false;
}

/* The bad line could have been the branch of another loop. */
static int warn_of_bad_line(struct listing *listing, struct error *error)
{
    const struct loop_row *row = listing->rows.items, *end = row + listing->rows.count;
    while (row < end && !(row->is_bad && row->line))
        row++;
    if (row == end || is_in_region(listing->input, row->line))
        return 0;
    char *warning;
    if (asprintf(&warning, "line %u is outside the loops, and is skipped: %s", row->line,
                 row->text) < 0 ||
        !(listing->input->warning = listing_keep(listing, warning)))
        return error_no_memory(error);
    return 0;
}

static int choose_regions(struct listing *listing, struct error *error)
{
    listing_chooser *const choosers[] = {listing_choose_marked, listing_choose_loops,
                                         listing_choose_whole};
    const struct loop_request *request = listing->request;
    struct loop_input *input = listing->input;
    if (listing_finish(listing, error))
        return -1;
    if (request->lines)
        return listing_choose_lines(listing, error);
    struct row_range all = {0, listing->rows.count};
    for (size_t at = 0; at < LENGTH_OF(choosers) && !input->regions.count; at++)
        if (request->function ? choose_in_functions(listing, choosers[at], error)
                              : choosers[at](listing, all, error))
            return -1;
    if (input->regions.count && input->regions.items->choice == CHOSEN_LOOP && !request->function)
        return warn_of_bad_line(listing, error);
    return 0;
}

static int refuse_lines(const struct listing *listing, struct error *error)
{
    if (!listing->request->lines)
        return 0;
    return error_set(error, "%s is machine code, which has no lines; use markers or --function",
                     listing->input->name);
}

static int read_machine_code(struct listing *listing, const uint8_t *bytes, size_t size,
                             struct error *error)
{
    enum { MAX_BYTES = 16 << 20 };
    listing->input->format = FORMAT_BYTES;
    if (size > MAX_BYTES)
        return error_set(error, "%s has more than %d MiB of bare machine code",
                         listing->input->name, MAX_BYTES >> 20);
    if (refuse_lines(listing, error) || listing_add_code(listing, bytes, size, 0, error))
        return -1;
    return choose_regions(listing, error);
}

/* No program consists of such words as `add` and `fadd` alone. */
static bool looks_like_hex(const char *text)
{
    return !text[strspn(text, "0123456789abcdefABCDEFxX\\,\" \t\r\n")] &&
           strpbrk(text, "0123456789") && !strcasestr(text, " x") && !strcasestr(text, "\tx");
}

static int read_hex(struct listing *listing, char *text, struct error *error)
{
    struct loop_bytes all = {0}, bytes = {0};
    struct error fault;
    int result = 0;
    uint32_t number = 1;
    for (char *line; !result && (line = text_cut_line(&text)); number++) {
        if (loop_parse_hex(line, strlen(line), &bytes, &fault))
            result = listing_fail(listing, number, 0, fault.message, error);
        else if (bytes.count && !array_extend(&all, bytes.count))
            result = error_no_memory(error);
        else if (bytes.count)
            memcpy(all.items + all.count - bytes.count, bytes.items, bytes.count);
    }
    result = result ? result : read_machine_code(listing, all.items, all.count, error);
    array_free(&all);
    array_free(&bytes);
    return result;
}

/* Each takes far more memory than its text. */
static bool has_too_many_statements(const char *text)
{
    size_t count = 0;
    for (; *text; text++)
        count += *text == '\n' || *text == ';' || (text[0] == '\r' && text[1] != '\n');
    return count > 5000000;
}

static int read_text(struct listing *listing, const void *data, size_t size, struct error *error)
{
    char *text;
    if (text_from_bytes(data, size, listing->input->name, &text, error))
        return -1;
    if (!listing_keep(listing, text))
        return error_no_memory(error);
    if (has_too_many_statements(text))
        return error_set(error, "%s has more than 5,000,000 lines; give the object instead",
                         listing->input->name);
    if (looks_like_hex(text))
        return read_hex(listing, text, error);
    listing->input->format = is_disassembly(text) ? FORMAT_LISTING : FORMAT_ASSEMBLY;
    if (listing->input->format == FORMAT_LISTING ? listing_read_disassembly(listing, text, error)
                                                 : listing_read_assembly(listing, text, error))
        return -1;
    return choose_regions(listing, error);
}

static bool starts_with(const void *data, size_t size, const char *magic)
{
    return size >= strlen(magic) && memcmp(data, magic, strlen(magic)) == 0;
}

/* Text is valid machine code too, but it was not meant so. */
static bool is_plain_text(const uint8_t *bytes, size_t size)
{
    for (size_t at = 0; at < size; at++)
        if (bytes[at] > '~' || (bytes[at] < ' ' && (bytes[at] < '\t' || bytes[at] > '\r')))
            return false;
    return size && memchr(bytes, '\n', size);
}

static int read_any(struct listing *listing, const void *data, size_t size, struct error *error)
{
    const char *name = listing->input->name;
    if (starts_with(data, size, ELFMAG)) {
        listing->input->format = FORMAT_ELF;
        return refuse_lines(listing, error) ? -1 : listing_search_elf(listing, data, size, error);
    }
    if (starts_with(data, size, "!<arch>\n"))
        return error_set(error, "%s is an archive; take the object out with `ar x`", name);
    if (starts_with(data, size, "\xcf\xfa\xed\xfe") || starts_with(data, size, "MZ\x90") ||
        starts_with(data, size, "BC\xc0\xde"))
        return error_set(error, "%s is Mach-O, PE or LLVM bitcode; give ELF or assembly", name);
    if (!listing->request->is_binary)
        return read_text(listing, data, size, error);
    if (is_plain_text(data, size))
        return error_set(error, "%s is text, so --binary does not apply", name);
    return read_machine_code(listing, data, size, error);
}

static enum uarch_isa likely_isa(const struct loop_request *request)
{
#ifdef __aarch64__
    return request->uarch ? request->uarch->isa : UARCH_A64;
#else
    return request->uarch ? request->uarch->isa : UARCH_X86;
#endif
}

int loop_input_read(const void *data, size_t size, const struct loop_request *request,
                    struct loop_input *input, struct error *error)
{
    *input = (struct loop_input){.isa = likely_isa(request)};
    struct listing listing = {.request = request, .input = input};
    char *name = listing_keep(&listing, strdup(request->name ? request->name : "the input"));
    if (!name)
        return error_no_memory(error);
    loop_clean_text(name);
    input->name = name;
    int result = read_any(&listing, data, size, error);
    listing_release(&listing);
    if (!result && !input->regions.count)
        return error_set(error, "%s: the region is empty: there are no instructions", name);
    return result;
}

void loop_input_free(struct loop_input *input)
{
    ARRAY_EACH (region, &input->regions)
        array_free(&region->rows);
    ARRAY_EACH (string, &input->strings)
        free(*string);
    array_free(&input->regions);
    array_free(&input->strings);
}
