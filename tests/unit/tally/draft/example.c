/* Two ranks; threads 0 and 1 are rank 0's, thread 2 is rank 1's.
 *
 *   block   code                                   instr  flops  loads  stores  loaded  stored
 *   MAIN    push; call                                 2      0      0       2       0      16
 *   LOOP    vmovupd; vfmadd231pd; vmovupd; dec; jne    5      8      1       1      32      32
 *   RETURN  ret                                        1      0      1       0       8       0
 *   FILL    rep stosb; ret                             2      0      1   units       8   units
 *   SPIN    pause; jmp                                 2      0      0       0       0       0
 *
 *   thread  region            executions           instr  flops
 *   0       (none)            1 MAIN, 2 FILL           6      0    and 50 units
 *   0       solve             100 LOOP, 1 RETURN     501    800
 *   1       solve/halo        20 LOOP, 2 RETURN      102    160
 *   1       solve/halo        500 SPIN              1000      0
 *   2       solve/halo/solve  30 LOOP                150    240
 *   2       halo              1000 SPIN             2000      0
 *
 * In all: 3759 instructions, 1200 flops, 155 loads, 202 stores, 4840 and 4866 bytes. */
#include <string.h>

#include "draft/draft.h"

static void add_code(struct draft *draft)
{
    int32_t app = draft_module(draft, "/bin/app");
    draft_function(draft, app, "main");
    draft_function(draft, app, "kernel");
    draft_function(draft, draft_module(draft, "/lib/libc.so.6"), "memset");
    draft_function(draft, draft_module(draft, "/lib/libgomp.so.1"), "spin");

    int32_t source = draft_file(draft, "/no/such/app.c");
    int32_t header = draft_file(draft, "/no/such/axpy.h");
    draft->profile.functions.items[KERNEL].file = source;
    draft->profile.functions.items[KERNEL].line = 8;
    enum { LINE_2, LINE_9, LINE_10, IN_AXPY };
    ADD(&draft->profile.locations, source, 2, NULL, NONE);
    ADD(&draft->profile.locations, source, 9, NULL, NONE);
    ADD(&draft->profile.locations, source, 10, NULL, NONE);
    ADD(&draft->profile.locations, header, 7, strdup("axpy"), LINE_10);

    draft_block(draft, MAIN, "55 e800000000", (int32_t[]){LINE_2, LINE_2});
    draft_block(draft, KERNEL, "c5fd1007 c4e2edb8c1 c5fd1107 48ffc9 75ee",
                (int32_t[]){LINE_10, IN_AXPY, LINE_10, LINE_9, LINE_9});
    draft_block(draft, KERNEL, "c3", NULL);
    draft_block(draft, MEMSET, "f3aa c3", NULL);
    draft_block(draft, SPIN, "f390 ebfc", NULL);
}

void draft_example(struct draft *draft)
{
    *draft = (struct draft){0};
    add_code(draft);
    int32_t first = draft_process(draft, draft_run(draft, 0));
    int32_t second = draft_process(draft, draft_run(draft, 1));
    draft_thread(draft, first);
    draft_thread(draft, first);
    draft_thread(draft, second);

    int32_t solve = draft_region(draft, NONE, "solve");
    int32_t solve_halo = draft_region(draft, solve, "halo");
    int32_t halo = draft_region(draft, NONE, "halo");
    int32_t solve_again = draft_region(draft, solve_halo, "solve");
    ADD(&draft->profile.region_entries, first, solve, 1);
    ADD(&draft->profile.region_entries, first, solve_halo, 4);
    ADD(&draft->profile.region_entries, second, solve, 1);
    ADD(&draft->profile.region_entries, second, solve_halo, 1);
    ADD(&draft->profile.region_entries, second, halo, 7);
    ADD(&draft->profile.region_entries, second, solve_again, 3);

    ADD(&draft->executions, 0, NONE, MAIN_BLOCK, 1, 0, 1);
    ADD(&draft->executions, 0, NONE, FILL_BLOCK, 2, 0, 2);
    ADD(&draft->executions, 0, solve, LOOP_BLOCK, 100, 99, 1);
    ADD(&draft->executions, 0, solve, RETURN_BLOCK, 1, 0, 0);
    ADD(&draft->executions, 1, solve_halo, LOOP_BLOCK, 20, 18, 2);
    ADD(&draft->executions, 1, solve_halo, RETURN_BLOCK, 2, 0, 0);
    ADD(&draft->executions, 1, solve_halo, SPIN_BLOCK, 500, 0, 0);
    ADD(&draft->executions, 2, solve_again, LOOP_BLOCK, 30, 29, 1);
    ADD(&draft->executions, 2, halo, SPIN_BLOCK, 1000, 0, 0);

    ADD(&draft->edges, 0, NONE, MAIN_BLOCK, FILL_BLOCK, 1);
    ADD(&draft->edges, 0, solve, LOOP_BLOCK, LOOP_BLOCK, 99);
    ADD(&draft->edges, 1, solve_halo, LOOP_BLOCK, LOOP_BLOCK, 18);
    ADD(&draft->edges, 2, solve_again, LOOP_BLOCK, LOOP_BLOCK, 29);

    ADD(&draft->sums, 0, NONE, MAIN_BLOCK, 1, PROFILE_MEMSET_CALLS, 1);
    ADD(&draft->sums, 0, NONE, MAIN_BLOCK, 1, PROFILE_MEMSET_BYTES, 40);
    ADD(&draft->sums, 0, NONE, FILL_BLOCK, 0, PROFILE_UNITS, 50);
}
