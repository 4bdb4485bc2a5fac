/* Markers. IACA's are recognised in the machine code, so every way to spell them is the same. */
#include "throughput/input/listing.h"

#include <ctype.h>
#include <string.h>

enum { MAX_OPEN_REGIONS = 64 };

struct byte_marker {
    enum uarch_isa isa;
    bool opens;
    bool is_only_text; /* too plain to be trusted in a binary */
    uint8_t size;
    const char *bytes; /* its instructions, of which the last may go on */
};

static const struct byte_marker byte_markers[] = {
    /* mov ebx, 111 or 222, and fs addr32 nop, or a bare nop */
    {UARCH_X86, true, false, 8, "\xbb\x6f\0\0\0\x64\x67\x90"},
    {UARCH_X86, false, false, 8, "\xbb\xde\0\0\0\x64\x67\x90"},
    {UARCH_X86, true, true, 6, "\xbb\x6f\0\0\0\x90"},
    {UARCH_X86, false, true, 6, "\xbb\xde\0\0\0\x90"},
    /* a store to gs:[111] or gs:[222]: of a byte, a double word or al */
    {UARCH_X86, true, false, 8, "\x65\xc6\x04\x25\x6f\0\0\0"},
    {UARCH_X86, false, false, 8, "\x65\xc6\x04\x25\xde\0\0\0"},
    {UARCH_X86, true, false, 8, "\x65\xc7\x04\x25\x6f\0\0\0"},
    {UARCH_X86, false, false, 8, "\x65\xc7\x04\x25\xde\0\0\0"},
    {UARCH_X86, true, false, 8, "\x65\x88\x04\x25\x6f\0\0\0"},
    {UARCH_X86, false, false, 8, "\x65\x88\x04\x25\xde\0\0\0"},
    /* mov x1, #111 or #222, and the bytes of a nop, reversed or not */
    {UARCH_A64, true, false, 8, "\xe1\x0d\x80\xd2\xd5\x03\x20\x1f"},
    {UARCH_A64, false, false, 8, "\xc1\x1b\x80\xd2\xd5\x03\x20\x1f"},
    {UARCH_A64, true, true, 8, "\xe1\x0d\x80\xd2\x1f\x20\x03\xd5"},
    {UARCH_A64, false, true, 8, "\xc1\x1b\x80\xd2\x1f\x20\x03\xd5"},
};

bool may_hold_marker(enum uarch_isa isa, const uint8_t *bytes, size_t size)
{
    for (const struct byte_marker *marker = byte_markers;
         marker < byte_markers + LENGTH_OF(byte_markers); marker++)
        if (marker->isa == isa && !marker->is_only_text &&
            memmem(bytes, size, marker->bytes, marker->size))
            return true;
    return false;
}

/* The number of rows from `first` that spell the marker, or 0. */
static uint32_t rows_spelling(const struct listing *listing, uint32_t first,
                              const struct byte_marker *marker)
{
    uint32_t at = first;
    for (size_t done = 0; done < marker->size; at++) {
        if (at == listing->rows.count)
            return 0;
        const struct loop_row *row = &listing->rows.items[at];
        size_t size = row->size < marker->size - done ? row->size : marker->size - done;
        if (memcmp(row->bytes, marker->bytes + done, size) != 0)
            return 0;
        done += size;
    }
    return at - first;
}

/* The number of rows of the marker that starts at the row, or 0. */
static uint32_t marker_at(const struct listing *listing, uint32_t first, bool *opens)
{
    const struct loop_row *row = &listing->rows.items[first];
    for (const struct byte_marker *marker = byte_markers;
         marker < byte_markers + LENGTH_OF(byte_markers); marker++) {
        if (row->bytes[0] != (uint8_t)marker->bytes[0] || marker->isa != listing->input->isa ||
            (marker->is_only_text && !row->line))
            continue;
        uint32_t count = rows_spelling(listing, first, marker);
        *opens = marker->opens;
        if (count)
            return count;
    }
    return 0;
}

void listing_flag_markers(struct listing *listing)
{
    bool opens;
    for (uint32_t at = 0; at < listing->rows.count; at++)
        for (uint32_t count = marker_at(listing, at, &opens); count > 0; count--)
            listing->rows.items[at + count - 1].is_marker = true;
}

int listing_add_comment(struct listing *listing, char *comment, uint32_t line, struct error *error)
{
    static const struct listing_marker words[] = {
        {.name = "OSACA-BEGIN", .family = MARKER_OSACA, .opens = true},
        {.name = "OSACA-END", .family = MARKER_OSACA},
        {.name = "LLVM-MCA-BEGIN", .family = MARKER_MCA, .opens = true},
        {.name = "LLVM-MCA-END", .family = MARKER_MCA},
    };
    comment += strspn(comment, "#/;* \t");
    for (size_t at = 0; at < LENGTH_OF(words); at++) {
        struct listing_marker marker = words[at];
        size_t length = strlen(marker.name);
        if (strncasecmp(comment, marker.name, length) != 0 ||
            isalnum((unsigned char)comment[length]))
            continue;
        char *name = comment + length + strspn(comment + length, " \t");
        for (char *end = name + strlen(name); end > name && isspace((unsigned char)end[-1]);)
            *--end = '\0';
        loop_clean_text(name);
        marker.name = *name && marker.family == MARKER_MCA ? name : NULL;
        marker.line = line;
        return array_push(&listing->comments, marker) ? 0 : error_no_memory(error);
    }
    return 0;
}

struct pair {
    struct row_range range;
    const char *name;
};

struct pairing {
    struct listing *listing;
    struct listing_marker open[MAX_OPEN_REGIONS];
    size_t open_count;
    ARRAY(struct pair) pairs;
    struct error *error;
};

static int complain(struct pairing *pairing, const struct listing_marker *marker, const char *text)
{
    const struct listing *listing = pairing->listing;
    /* Without lines it is a byte marker, whose rows end or start at `row`. */
    uint64_t address = marker->line ? 0 : listing->rows.items[marker->row - marker->opens].address;
    return listing_fail(listing, marker->line, address, text, pairing->error);
}

static bool have_one_name(const struct listing_marker *a, const struct listing_marker *b)
{
    return a->name && b->name ? strcmp(a->name, b->name) == 0 : a->name == b->name;
}

/* As in llvm-mca, regions with different names may nest and overlap. */
static int open_region(struct pairing *pairing, const struct listing_marker *marker)
{
    for (size_t at = 0; at < pairing->open_count; at++)
        if (pairing->open[at].family == marker->family && have_one_name(&pairing->open[at], marker))
            return complain(pairing, &pairing->open[at],
                            "this start marker has no end marker before the next start marker");
    if (pairing->open_count == MAX_OPEN_REGIONS)
        return complain(pairing, marker, "more than 64 marked regions are open here");
    pairing->open[pairing->open_count++] = *marker;
    return 0;
}

static int add_pair(struct pairing *pairing, const struct listing_marker *start, uint32_t end)
{
    const struct loop_row *rows = pairing->listing->rows.items;
    struct pair pair = {{start->row, end}, start->name};
    while (pair.range.first < pair.range.end && rows[pair.range.first].is_marker)
        pair.range.first++;
    while (pair.range.first < pair.range.end && rows[pair.range.end - 1].is_marker)
        pair.range.end--;
    if (pair.range.first >= pair.range.end)
        return complain(pairing, start, "the marked region is empty");
    return array_push(&pairing->pairs, pair) ? 0 : error_no_memory(pairing->error);
}

static int close_region(struct pairing *pairing, const struct listing_marker *marker)
{
    for (size_t at = pairing->open_count; at-- > 0;) {
        struct listing_marker start = pairing->open[at];
        if (start.family != marker->family || (marker->name && !have_one_name(&start, marker)))
            continue;
        memmove(&pairing->open[at], &pairing->open[at + 1],
                (--pairing->open_count - at) * sizeof start);
        return add_pair(pairing, &start, marker->row);
    }
    return complain(pairing, marker,
                    "this end marker has no start marker before it: it is alone, or they are "
                    "reversed");
}

static int take_marker(struct pairing *pairing, const struct listing_marker *marker)
{
    return marker->opens ? open_region(pairing, marker) : close_region(pairing, marker);
}

static int pair_bytes(struct pairing *pairing, struct row_range range)
{
    const struct listing *listing = pairing->listing;
    for (uint32_t at = range.first; at < range.end; at++) {
        struct listing_marker marker = {.family = MARKER_BYTES,
                                        .line = listing->rows.items[at].line};
        uint32_t count =
            listing->rows.items[at].is_marker ? marker_at(listing, at, &marker.opens) : 0;
        marker.row = marker.opens ? at + count : at;
        if (count && take_marker(pairing, &marker))
            return -1;
    }
    return 0;
}

/* An instruction on a comment's own line is inside. */
static int pair_comments(struct pairing *pairing, struct row_range range)
{
    const struct listing *listing = pairing->listing;
    ARRAY_EACH (comment, &listing->comments) {
        struct listing_marker marker = *comment;
        marker.row = listing_row_at_line(listing, marker.line + !marker.opens);
        bool is_before = range.first > 0 && marker.row < range.first + !marker.opens;
        bool is_after = range.end < listing->rows.count && marker.row + marker.opens > range.end;
        if (!is_before && !is_after && take_marker(pairing, &marker))
            return -1;
    }
    return 0;
}

static int compare_pairs(const void *one, const void *other)
{
    const struct pair *a = one, *b = other;
    if (a->range.first != b->range.first)
        return COMPARE(a->range.first, b->range.first);
    return a->range.end != b->range.end ? COMPARE(a->range.end, b->range.end)
                                        : COMPARE(!a->name, !b->name);
}

/* Code that is marked for several tools is one region. */
static int add_regions(struct pairing *pairing)
{
    if (pairing->open_count)
        return complain(pairing, pairing->open, "this start marker has no end marker after it");
    array_sort(&pairing->pairs, compare_pairs);
    ARRAY_EACH (pair, &pairing->pairs) {
        if (pair > pairing->pairs.items && !pair->name &&
            memcmp(&pair->range, &pair[-1].range, sizeof pair->range) == 0)
            continue;
        struct loop_region *region =
            listing_add_region(pairing->listing, CHOSEN_MARKERS, pair->range, NULL, pairing->error);
        if (!region)
            return -1;
        region->name = pair->name;
    }
    return 0;
}

int listing_choose_marked(struct listing *listing, struct row_range range, struct error *error)
{
    struct pairing pairing = {.listing = listing, .error = error};
    bool failed =
        pair_bytes(&pairing, range) || pair_comments(&pairing, range) || add_regions(&pairing);
    array_free(&pairing.pairs);
    return failed ? -1 : 0;
}
