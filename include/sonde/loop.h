/* libsonde: the cycles per iteration of a loop, as `sonde loop` predicts them.
 *
 *     struct sonde_loop *loop = sonde_loop_new();
 *     if (sonde_loop_set_arch(loop, "SKX") || sonde_loop_analyze_text(loop, assembly, 0))
 *         puts(sonde_loop_error(loop));
 *     else
 *         printf("%.2f cycles, %s\n", sonde_loop_cycles(loop), sonde_loop_bound(loop));
 *     sonde_loop_free(loop);
 *
 * The rules of sonde.h apply. Only for assembly text, the library runs binutils' assembler. */
#ifndef SONDE_LOOP_H
#define SONDE_LOOP_H

#include "sonde.h"

#ifdef __cplusplus
extern "C" {
#endif

struct sonde_loop;

/* NULL if memory ran out. */
struct sonde_loop *sonde_loop_new(void);
/* Accepts NULL. */
void sonde_loop_free(struct sonde_loop *loop);
/* Why the last call failed that did, or "". Valid until the next call. */
const char *sonde_loop_error(const struct sonde_loop *loop);

/* Choosing a model. Each forgets the last analysis, and after a failure there is no model until
 * another is chosen. If none is ever chosen, the host's is taken. */

/* A name that `sonde loop --arch` takes. NULL is the host. */
int sonde_loop_set_arch(struct sonde_loop *loop, const char *name);
/* A file in OSACA's YAML format. */
int sonde_loop_set_model(struct sonde_loop *loop, const char *path);
/* Adds the user's overlay of measurements to the model that is chosen now. */
int sonde_loop_apply_overlay(struct sonde_loop *loop);

/* Analysing. Each replaces the last analysis. `flags` is 0 or a sum of these. */

enum sonde_loop_flag {
    SONDE_LOOP_MARKERS = 1, /* take only the code between markers, and fail if there are none */
    SONDE_LOOP_WHOLE = 2,   /* take all of a text, without looking for markers or loops */
    SONDE_LOOP_UNROLLED = 4,
    SONDE_LOOP_FIXED_PORTS = 8,
    SONDE_LOOP_IGNORE_DEPENDENCIES = 16
};

/* Assembly or a listing: by default the code between markers, or else each innermost loop. */
int sonde_loop_analyze_text(struct sonde_loop *loop, const char *text, unsigned flags);
/* The machine code of one iteration. An ELF file, or code with markers, is searched like a text. */
int sonde_loop_analyze_bytes(struct sonde_loop *loop, const void *bytes, size_t size,
                             unsigned flags);

/* The kernels that were found. The results are the first's until another is selected. */
size_t sonde_loop_kernel_count(const struct sonde_loop *loop);
int sonde_loop_select_kernel(struct sonde_loop *loop, size_t index);

/* Results, for one iteration. With no analysis, a figure is -1, a count 0 and a text NULL. Texts
 * last until the next analysis, selection or choice of a model. */

double sonde_loop_cycles(const struct sonde_loop *loop);
/* "ports", "latency" or "front-end". */
const char *sonde_loop_bound(const struct sonde_loop *loop);
double sonde_loop_critical_path(const struct sonde_loop *loop);
double sonde_loop_carried_latency(const struct sonde_loop *loop);
/* Above 0, the figures leave out instructions for which the model has no data. */
double sonde_loop_unknown_ratio(const struct sonde_loop *loop);

size_t sonde_loop_port_count(const struct sonde_loop *loop);
/* NULL past the last. */
const char *sonde_loop_port_name(const struct sonde_loop *loop, size_t index);
/* -1 if there is no such port. */
double sonde_loop_port_cycles(const struct sonde_loop *loop, const char *name);

/* `format` is "text" or "json"; NULL is "text". */
int sonde_loop_report(struct sonde_loop *loop, const char *format, FILE *out);

#ifdef __cplusplus
}
#endif

#endif
