/* How evenly ranks share the main counts. Runs without a rank take no part. */
#pragma once

#include "tally/breakdown.h"

struct spread {
    uint64_t min, max, sum;
    int32_t min_rank, max_rank;
};

struct spreads {
    struct spread of[MAIN_COUNTERS];
};

struct balance {
    size_t rank_count;
    struct spreads all, own;
    struct spreads *functions; /* one for each function of the profile, or NULL */
};

/* `ranks` is a breakdown BY_RANK. */
void balance_make(const struct breakdown *ranks, struct balance *balance);
/* Fills in `functions`, with another pass over the rows. A rank that never ran a function counts
 * as zero for it. */
int balance_add_functions(const struct breakdown *ranks, struct balance *balance,
                          struct error *error);
void balance_free(struct balance *balance);

static inline double spread_mean(const struct spread *spread, size_t rank_count)
{
    return (double)spread->sum / (double)rank_count;
}

/* Defined if the sum is not zero. 1 is perfect balance. */
static inline double spread_imbalance(const struct spread *spread, size_t rank_count)
{
    return (double)spread->max / spread_mean(spread, rank_count);
}
