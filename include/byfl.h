/* The functions that programs written for Byfl use. They exist in programs that are built by
 * bf-clang, its siblings, or `sonde cc`. New code may prefer sonde/region.h. */
#ifndef SONDE_BYFL_H
#define SONDE_BYFL_H

#ifdef __cplusplus
extern "C" {
#endif

/* Stops counting in all threads if `on` is 0, and otherwise lets it go on. */
void bf_enable_counting(int on);

/* Names the allocation that holds the address, for -bf-data-structs and --objects. */
void bf_tag_data_region(void *address, const char *tag);

/* The program may define this. With -bf-every-bb it is called at the end of each basic block, whose
 * counts then also go to the tag that it returns. NULL is no tag. It is called before each call
 * too, so it should have no side effects. */
const char *bf_categorize_counters(void);

#ifdef __cplusplus
}
#endif

#endif
