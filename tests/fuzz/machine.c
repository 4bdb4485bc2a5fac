/* The libFuzzer target of machine files. Any input may be refused, but a machine that is accepted
 * must give a finite time. */
#include <math.h>
#include <string.h>

#include "verdict/judge/judge.h"

static const char path[] = "machine.yml";

static void write_bytes(const uint8_t *data, size_t size)
{
    FILE *out = fopen(path, "w");
    if (!out)
        abort();
    fwrite(data, 1, size, out);
    fclose(out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct judge_site site = {
        .accesses = 9, .misses = {8, 7, 6}, .write_backs = {3, 2, 1}};
    static const struct judge_evidence evidence = {.instructions = 10,
                                                   .threads = 3,
                                                   .cache_count = 3,
                                                   .line_bytes = 64,
                                                   .sites = &site,
                                                   .site_count = 1};
    struct machine machine;
    struct judge_verdict verdict;
    struct error error;
    write_bytes(data, size);
    if (machine_read(path, &machine, &error)) {
        if (!strstr(error.message, path))
            abort();
        return 0;
    }
    judge_loop(&machine, &evidence, &verdict);
    if (!isfinite(verdict.seconds) || verdict.seconds <= 0)
        abort();
    return 0;
}
