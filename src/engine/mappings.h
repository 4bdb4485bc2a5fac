/* What the engine knows of the guest's address space: every range that is or was executable, or is
 * shared. Each change here also discards the translations that it affects. */
#pragma once

#include "engine/sys.h"
#include "stream/segment.h"

struct mapping {
    uint64_t start, end;
    uint64_t module, bias; /* an address less the bias is its offset in the module */
    bool is_executable, is_writable, is_shared;
    bool has_translations;
};

/* NULL outside the known ranges. Valid until the next change. */
struct mapping *mapping_at(uint64_t address);
struct place place_of(uint64_t address);
/* Whether code there can change without a system call that the engine sees. */
bool mapping_is_volatile(const struct mapping *mapping);

/* These mirror calls that have succeeded. `fd` is -1 for anonymous memory. */
void mappings_add(uint64_t start, uint64_t end, int protection, bool is_shared, int fd,
                  uint64_t offset);
void mappings_add_vdso(uint64_t start, uint64_t end);
void mappings_remove(uint64_t start, uint64_t end);
void mappings_protect(uint64_t start, uint64_t end, int protection);
void mappings_move(uint64_t from, uint64_t to, uint64_t bytes);
void mappings_contents_changed(uint64_t start, uint64_t end);
/* From now on any code may change: the guest has opened its own memory as a file. */
void mappings_distrust_all(void);

/* The guest has asked that some of its pages be left out of children, or be zeros there. */
void mappings_expect_loss_on_fork(void);
void mappings_after_fork(void);
