/* The libFuzzer target of .byfl files. Any input may be refused, with its offset. One that is
 * accepted must be written back byte for byte, and must convert to each format. */
#include <string.h>
#include <sys/mman.h>

#include "report/byfl/convert/convert.h"

static void require(bool is_so, const char *otherwise)
{
    if (is_so)
        return;
    fprintf(stderr, "%s\n", otherwise);
    abort();
}

static void rewind_input(FILE *in)
{
    require(fseek(in, BYFL_MAGIC_BYTES, SEEK_SET) == 0, "cannot seek");
}

static bool copies_exactly(FILE *in, const uint8_t *data, size_t size)
{
    char *copy;
    size_t copy_size;
    struct error error;
    FILE *out = open_memstream(&copy, &copy_size);
    struct byfl_sink sink = byfl_write_start(out);
    rewind_input(in);
    bool is_sound = byfl_read(in, "input", &sink, &error) == 0;
    byfl_write_end(out);
    fclose(out);
    require(is_sound ? copy_size == size && memcmp(copy, data, size) == 0
                     : strstr(error.message, "byte ") != NULL,
            is_sound ? "the copy differs" : error.message);
    free(copy);
    return is_sound;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct byfl_conversion conversions[] = {{.is_flat = true, .is_for_terminal = true},
                                                         {.target = BYFL_TO_CSV},
                                                         {.target = BYFL_TO_JSON},
                                                         {.target = BYFL_TO_SQLITE}};
    if (size < BYFL_MAGIC_BYTES || memcmp(data, BYFL_MAGIC, BYFL_MAGIC_BYTES) != 0)
        return -1;
    FILE *in = fmemopen((void *)data, size, "r");
    bool is_sound = copies_exactly(in, data, size);
    for (size_t i = 0; i < LENGTH_OF(conversions); i++) {
        struct error error = {""};
        FILE *out = fdopen(memfd_create("output", 0), "w+");
        rewind_input(in);
        require((byfl_convert(in, "input", &conversions[i], out, &error) == 0) == is_sound,
                error.message);
        fclose(out);
    }
    fclose(in);
    return 0;
}
