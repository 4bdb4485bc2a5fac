/* The views by thread, process and rank, and of the balance between ranks. */
#include "report/view.h"

static int32_t subject_at(const struct content *content, enum breakdown_kind kind, size_t index)
{
    return content->breakdowns[kind].rows.items[index].subject;
}

static void describe_thread(const struct content *content, size_t index, struct row *row)
{
    const struct profile *profile = content->profile;
    int32_t id = subject_at(content, BY_THREAD, index);
    const struct profile_thread *thread = &profile->threads.items[id];
    const struct profile_process *process = &profile->processes.items[thread->process];
    row_id(row, id);
    row_id(row, thread->tid);
    row_id(row, thread->process);
    row_id(row, process->pid);
    row_id(row, rank_of_thread(profile, id));
    row_text(row, process->program);
}

const struct view view_threads = {
    "threads",
    "Threads",
    (const struct view_column[]){{"id", "thread", SHOW_ID, NULL},
                                 {"tid", "tid", SHOW_ID, NULL},
                                 {"process", "process", SHOW_ID, NULL},
                                 {"pid", NULL, SHOW_ID, NULL},
                                 {"rank", "rank", SHOW_ID, NULL},
                                 {"program", "program", SHOW_MODULE, NULL},
                                 {0}},
    NEEDS(BY_THREAD),
    ORDER_NATURAL,
    .has_counters = true,
    .second_key = "own",
    .breakdown = BY_THREAD,
    .describe = describe_thread,
};

static void describe_process(const struct content *content, size_t index, struct row *row)
{
    const struct breakdown_row *found = &content->breakdowns[BY_PROCESS].rows.items[index];
    const struct profile_process *process = &content->profile->processes.items[found->subject];
    row_id(row, found->subject);
    row_id(row, process->pid);
    row_id(row, process->parent);
    row_id(row, process->run);
    row_id(row, content->profile->runs.items[process->run].rank);
    row_text(row, process->program);
    row_ending(row, content, found->subject);
    row_count(row, found->member_count);
}

const struct view view_processes = {
    "processes",
    "Processes",
    (const struct view_column[]){{"id", "process", SHOW_ID, NULL},
                                 {"pid", "pid", SHOW_ID, NULL},
                                 {"parent", "parent", SHOW_ID, NULL},
                                 {"run", NULL, SHOW_ID, NULL},
                                 {"rank", "rank", SHOW_ID, NULL},
                                 {"program", "program", SHOW_MODULE, NULL},
                                 ENDING_COLUMNS,
                                 {"threads", NULL, SHOW_COUNT, NULL},
                                 {0}},
    NEEDS(BY_PROCESS),
    ORDER_NATURAL,
    .has_counters = true,
    .second_key = "own",
    .breakdown = BY_PROCESS,
    .describe = describe_process,
};

static void describe_rank(const struct content *content, size_t index, struct row *row)
{
    const struct profile *profile = content->profile;
    const struct breakdown *ranks = &content->breakdowns[BY_RANK];
    const struct breakdown_row *rank = &ranks->rows.items[index];
    int32_t process = profile->threads.items[ranks->members[rank->first_member]].process;
    const struct profile_run *run = &profile->runs.items[profile->processes.items[process].run];
    row_id(row, rank->subject);
    row_text(row, traced_has_process(&content->tally.traced, process) ? NULL : run->host_name);
    row_count(row, rank->member_count);
}

const struct view view_ranks = {
    "ranks",
    "Ranks",
    (const struct view_column[]){{"rank", "rank", SHOW_ID, NULL},
                                 {"host", "host", SHOW_NAME, NULL},
                                 {"threads", "threads", SHOW_COUNT, NULL},
                                 {0}},
    NEEDS(BY_RANK),
    ORDER_NATURAL,
    .has_counters = true,
    .second_key = "own",
    .breakdown = BY_RANK,
    .describe = describe_rank,
};

/* clang-format off */
#define SPREAD_COLUMNS                                                                             \
    {"min", "min", SHOW_COUNT, NULL},                                                            \
    {"min_rank", "at rank", SHOW_PLAIN, NULL},                                                   \
    {"mean", "mean", SHOW_COUNT, NULL},                                                          \
    {"max", "max", SHOW_COUNT, NULL},                                                            \
    {"max_rank", "at rank", SHOW_PLAIN, NULL},                                                   \
    {"imbalance", "max/mean", SHOW_REAL, NULL}
/* clang-format on */

static void add_spread(struct row *row, const struct spread *spread, size_t rank_count)
{
    row_count(row, spread->min);
    row_id(row, spread->min_rank);
    row_real(row, spread_mean(spread, rank_count));
    row_count(row, spread->max);
    row_id(row, spread->max_rank);
    row_real(row, spread_imbalance(spread, rank_count));
}

/* The main counters of all work, then those of own work. */
static size_t count_spreads(const struct content *content)
{
    return content->balance.rank_count > 1 ? 2 * MAIN_COUNTERS : 0;
}

static const struct spread *spread_at(const struct content *content, size_t index)
{
    const struct balance *balance = &content->balance;
    return &(index < MAIN_COUNTERS ? &balance->all : &balance->own)->of[index % MAIN_COUNTERS];
}

static void describe_spread(const struct content *content, size_t index, struct row *row)
{
    row_text(row, index < MAIN_COUNTERS ? "all" : work_key(WORK_OWN));
    row_text(row, counter_key(index % MAIN_COUNTERS));
    add_spread(row, spread_at(content, index), content->balance.rank_count);
}

static bool stand_spread(const struct content *content, struct standing *standing)
{
    bool repeats_all = standing->row >= MAIN_COUNTERS && !tally_has_runtime(&content->tally);
    if (content->options->format == REPORT_TEXT && repeats_all)
        return false;
    return spread_at(content, standing->row)->sum > 0 &&
           !content->tally.lacks[standing->row % MAIN_COUNTERS];
}

const struct view view_imbalance = {
    "imbalance",
    "Balance between ranks",
    (const struct view_column[]){{"work", "work", SHOW_WORD, NULL},
                                 {"counter", "counter", SHOW_WORD, NULL},
                                 SPREAD_COLUMNS,
                                 {0}},
    NEEDS(BY_RANK),
    ORDER_FIXED,
    .row_count = count_spreads,
    .describe = describe_spread,
    .stand = stand_spread,
};

/* A row for each function and main counter. */
static size_t count_function_spreads(const struct content *content)
{
    return content->balance.functions ? content->profile->functions.count * MAIN_COUNTERS : 0;
}

static void describe_function_spread(const struct content *content, size_t index, struct row *row)
{
    size_t subject = index / MAIN_COUNTERS, counter = index % MAIN_COUNTERS;
    const struct profile_function *function = &content->profile->functions.items[subject];
    row_text(row, counter_key(counter));
    row_text(row, function->name);
    row_text(row, content->profile->modules.items[function->module].path);
    row_text(row, work_key(content->tally.function_work[subject]));
    add_spread(row, &content->balance.functions[subject].of[counter], content->balance.rank_count);
}

/* Text has room for one counter. */
static bool stand_function_spread(const struct content *content, struct standing *standing)
{
    size_t function = standing->row / MAIN_COUNTERS, counter = standing->row % MAIN_COUNTERS;
    size_t sorted = view_sort_counter(content);
    if (sorted >= MAIN_COUNTERS)
        sorted = tally_leading_counter(&content->tally);
    const struct spreads *spreads = &content->balance.functions[function];
    standing->name = content->profile->functions.items[function].name;
    standing->weight = spreads->of[sorted].sum;
    return spreads->of[counter].sum > 0 && !content->tally.lacks[counter] &&
           (content->options->format != REPORT_TEXT || counter == sorted);
}

static bool function_spread_is_runtime(const struct content *content, size_t index)
{
    return content->tally.function_work[index / MAIN_COUNTERS] != WORK_OWN;
}

const struct view view_function_imbalance = {
    "function_imbalance",
    "Balance between ranks, by function",
    (const struct view_column[]){{"counter", "counter", SHOW_WORD, NULL},
                                 {"function", "function", SHOW_NAME, NULL},
                                 {"module", NULL, SHOW_FILE, NULL},
                                 {"work", NULL, SHOW_WORD, NULL},
                                 SPREAD_COLUMNS,
                                 {0}},
    NEEDS(BY_RANK) | NEEDS_FUNCTION_BALANCE,
    .row_count = count_function_spreads,
    .describe = describe_function_spread,
    .stand = stand_function_spread,
    .is_runtime = function_spread_is_runtime,
};
