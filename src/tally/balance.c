/* A table of functions by ranks would be too large, so the figures by function are folded in one
 * rank at a time. Rows come by rising thread, and a rank is complete once its last thread has
 * passed. Whatever arrives before then is parked as a short list of the functions it touches:
 * the units of rep and masked instructions, which are a table of their own and are read first,
 * and any threads of a rank that lie apart from its others. */
#include "tally/balance.h"

enum { NO_RANK = -1 };

struct share {
    int32_t function;
    uint64_t values[MAIN_COUNTERS];
};

typedef ARRAY(struct share) shares;

struct rank {
    int32_t number, last_thread;
    shares parked;
    bool is_folded;
};

struct function_state {
    size_t share;     /* in `current`, plus one; 0 if it is not there */
    size_t next_turn; /* the first entry of `turns` that it has not taken in */
};

struct pass {
    const struct tally *tally;
    struct spreads *result;
    ARRAY(struct rank) ranks;
    int32_t *rank_of_thread; /* in `ranks`, or NO_RANK */
    int32_t current_rank;
    shares current;
    struct function_state *functions;
    ARRAY(int32_t) turns; /* the ranks' numbers in the order of folding */
};

/* Of ranks that tie, the lowest is named. */
static void fold(struct spreads *spreads, bool is_first, const uint64_t *values, int32_t rank)
{
    for (int i = 0; i < MAIN_COUNTERS; i++) {
        struct spread *spread = &spreads->of[i];
        uint64_t value = values[i];
        if (is_first || value < spread->min || (value == spread->min && rank < spread->min_rank)) {
            spread->min = value;
            spread->min_rank = rank;
        }
        if (is_first || value > spread->max || (value == spread->max && rank < spread->max_rank)) {
            spread->max = value;
            spread->max_rank = rank;
        }
        spread->sum += value;
    }
}

void balance_make(const struct breakdown *ranks, struct balance *balance)
{
    *balance = (struct balance){0};
    for (size_t row = 0; row < ranks->rows.count; row++) {
        int32_t rank = ranks->rows.items[row].subject;
        if (rank == PROFILE_NONE)
            continue;
        struct counters counters;
        breakdown_counters(ranks, row, &counters);
        fold(&balance->all, balance->rank_count == 0, counters.values, rank);
        breakdown_own_counters(ranks, row, &counters);
        fold(&balance->own, balance->rank_count == 0, counters.values, rank);
        balance->rank_count++;
    }
}

static bool add_share(struct pass *pass, int32_t function, const uint64_t *values)
{
    size_t *place = &pass->functions[function].share;
    if (!*place) {
        if (!array_push(&pass->current, (struct share){.function = function}))
            return false;
        *place = pass->current.count;
    }
    for (int i = 0; i < MAIN_COUNTERS; i++)
        pass->current.items[*place - 1].values[i] += values[i];
    return true;
}

static void clear_current(struct pass *pass)
{
    ARRAY_EACH (share, &pass->current)
        pass->functions[share->function].share = 0;
    pass->current.count = 0;
}

/* One zero stands for all the ranks that the function has missed since its last turn. */
static void catch_up(struct pass *pass, int32_t function)
{
    static const uint64_t zeros[MAIN_COUNTERS];
    size_t *turn = &pass->functions[function].next_turn;
    if (*turn < pass->turns.count)
        fold(&pass->result[function], *turn == 0, zeros, pass->turns.items[*turn]);
    *turn = pass->turns.count;
}

static bool fold_rank(struct pass *pass, struct rank *rank)
{
    ARRAY_EACH (share, &rank->parked)
        if (!add_share(pass, share->function, share->values))
            return false;
    array_free(&rank->parked);
    ARRAY_EACH (share, &pass->current) {
        catch_up(pass, share->function);
        bool is_first = pass->functions[share->function].next_turn++ == 0;
        fold(&pass->result[share->function], is_first, share->values, rank->number);
    }
    clear_current(pass);
    rank->is_folded = true;
    return array_push(&pass->turns, rank->number);
}

/* No more rows will come for the threads before `next_thread`. */
static bool leave_rank(struct pass *pass, int32_t next_thread)
{
    if (pass->current_rank == NO_RANK)
        return true;
    struct rank *rank = &pass->ranks.items[pass->current_rank];
    pass->current_rank = NO_RANK;
    if (rank->last_thread < next_thread)
        return fold_rank(pass, rank);
    ARRAY_EACH (share, &pass->current)
        if (!array_push(&rank->parked, *share))
            return false;
    clear_current(pass);
    return true;
}

static bool add_row(struct pass *pass, int32_t thread, int32_t finished_threads, int32_t function,
                    const struct counters *counters)
{
    if (pass->rank_of_thread[thread] != pass->current_rank && !leave_rank(pass, finished_threads))
        return false;
    pass->current_rank = pass->rank_of_thread[thread];
    return add_share(pass, function, counters->values);
}

static bool is_wanted(const struct pass *pass, int32_t thread, int32_t region, int32_t block)
{
    return pass->rank_of_thread[thread] != NO_RANK &&
           tally_selects(pass->tally, thread, region, block);
}

static int32_t function_of(const struct pass *pass, int32_t block)
{
    return pass->tally->profile->blocks.items[block].function;
}

static int take_observed(void *context, const void *data, struct error *error)
{
    struct pass *pass = context;
    const struct observed_row *row = data;
    if (pass->rank_of_thread[row->thread] == NO_RANK || !traced_selects(pass->tally, row))
        return 0;
    struct counters counters = {0};
    traced_add_row(row, counters.values);
    int32_t function = pass->tally->profile->instructions.items[row->instruction].function;
    return add_row(pass, row->thread, 0, function, &counters) ? 0 : error_no_memory(error);
}

static int take_sum(void *context, const struct profile_sum *row, struct error *error)
{
    struct pass *pass = context;
    if (row->kind != PROFILE_UNITS || !is_wanted(pass, row->thread, row->region, row->block))
        return 0;
    struct counters counters = {0};
    tally_add_sum(pass->tally, row, &counters);
    return add_row(pass, row->thread, 0, function_of(pass, row->block), &counters)
               ? 0
               : error_no_memory(error);
}

static int take_execution(void *context, const struct profile_execution *row, struct error *error)
{
    struct pass *pass = context;
    if (!is_wanted(pass, row->thread, row->region, row->block))
        return 0;
    struct counters counters = {0};
    tally_add_execution(pass->tally, row, &counters);
    return add_row(pass, row->thread, row->thread, function_of(pass, row->block), &counters)
               ? 0
               : error_no_memory(error);
}

static bool list_ranks(struct pass *pass, const struct breakdown *ranks)
{
    for (size_t thread = 0; thread < pass->tally->profile->threads.count; thread++)
        pass->rank_of_thread[thread] = NO_RANK;
    ARRAY_EACH (row, &ranks->rows) {
        if (row->subject == PROFILE_NONE)
            continue;
        const uint32_t *threads = &ranks->members[row->first_member];
        for (size_t i = 0; i < row->member_count; i++)
            pass->rank_of_thread[threads[i]] = pass->ranks.count;
        struct rank rank = {.number = row->subject, .last_thread = threads[row->member_count - 1]};
        if (!array_push(&pass->ranks, rank))
            return false;
    }
    return true;
}

static int run_pass(struct pass *pass, struct error *error)
{
    struct profile_reader *reader = pass->tally->reader;
    if (profile_reader_stream(reader, &(struct profile_sink){pass, .sum = take_sum}, error) ||
        (pass->tally->traced.sources &&
         profile_reader_findings(reader, &observed_table, take_observed, pass, error)))
        return -1;
    if (!leave_rank(pass, 0))
        return error_no_memory(error);
    if (profile_reader_stream(reader, &(struct profile_sink){pass, .execution = take_execution},
                              error))
        return -1;
    if (!leave_rank(pass, INT32_MAX))
        return error_no_memory(error);
    ARRAY_EACH (rank, &pass->ranks)
        if (!rank->is_folded && !fold_rank(pass, rank))
            return error_no_memory(error);
    for (size_t function = 0; function < pass->tally->profile->functions.count; function++)
        catch_up(pass, function);
    return 0;
}

int balance_add_functions(const struct breakdown *ranks, struct balance *balance,
                          struct error *error)
{
    const struct profile *profile = ranks->tally->profile;
    balance->functions = calloc(profile->functions.count + 1, sizeof *balance->functions);
    struct pass pass = {
        .tally = ranks->tally,
        .result = balance->functions,
        .current_rank = NO_RANK,
        .rank_of_thread = calloc(profile->threads.count + 1, sizeof *pass.rank_of_thread),
        .functions = calloc(profile->functions.count + 1, sizeof *pass.functions),
    };
    bool ready = pass.result && pass.rank_of_thread && pass.functions && list_ranks(&pass, ranks);
    int result = ready ? run_pass(&pass, error) : error_no_memory(error);
    ARRAY_EACH (rank, &pass.ranks)
        array_free(&rank->parked);
    array_free(&pass.ranks);
    array_free(&pass.current);
    array_free(&pass.turns);
    free(pass.rank_of_thread);
    free(pass.functions);
    return result;
}

void balance_free(struct balance *balance)
{
    free(balance->functions);
    balance->functions = NULL;
}
