/* The options, and the life of the state. */
#include "analysis/working_set/working_set.h"

#include <string.h>

#include "analysis/choice.h"
#include "analysis/working_set/state.h"

static int take_every(void *settings, const char *text, struct error *error)
{
    struct working_set_settings *own = settings;
    return option_count(text, 1, WORKING_SET_MOST_TIME, &own->every, error);
}

static int take_tau(void *settings, const char *text, struct error *error)
{
    struct working_set_settings *own = settings;
    return option_count(text, 1, WORKING_SET_MOST_TIME, &own->tau, error);
}

static int take_page_bytes(void *settings, const char *text, struct error *error)
{
    struct working_set_settings *own = settings;
    return option_power_of_two(text, 1, UINT64_C(1) << 40, &own->page_bytes, error);
}

static int take_peak_window(void *settings, const char *text, struct error *error)
{
    struct working_set_settings *own = settings;
    return option_count(text, 1, WORKING_SET_MOST_TIME, &own->peaks.window, error);
}

static int take_peak_threshold(void *settings, const char *text, struct error *error)
{
    struct working_set_settings *own = settings;
    return option_real(text, 1e-6, 1e12, &own->peaks.threshold, error);
}

static int take_peak_rate(void *settings, const char *text, struct error *error)
{
    struct working_set_settings *own = settings;
    return option_real(text, 0, 1, &own->peaks.rate, error);
}

static int take_max_samples(void *settings, const char *text, struct error *error)
{
    struct working_set_settings *own = settings;
    return option_count(text, 2, WORKING_SET_MOST_SAMPLES, &own->most_samples, error);
}

static int add_stack_time(struct working_set_settings *settings, const char *text,
                          struct error *error)
{
    uint64_t time, *times = settings->stack_times, count = settings->stack_time_count, at = 0;
    if (text[0] == '0' && text[1])
        return error_set(error, "commas separate the times, so write 1000000 or 1M for a million");
    if (option_count(text, 1, WORKING_SET_MOST_TIME, &time, error))
        return -1;
    while (at < count && times[at] < time)
        at++;
    if (at < count && times[at] == time)
        return 0;
    if (count == MOST_STACK_TIMES)
        return error_set(error, "there can be at most %d times", MOST_STACK_TIMES);
    memmove(&times[at + 1], &times[at], (count - at) * sizeof *times);
    times[at] = time;
    settings->stack_time_count++;
    return 0;
}

static int take_stack_at(void *settings, const char *text, struct error *error)
{
    char *copy = strdup(text), *rest = copy;
    int result = copy ? 0 : error_no_memory(error);
    while (result == 0 && rest)
        result = add_stack_time(settings, strsep(&rest, ","), error);
    free(copy);
    return result;
}

static int settle(void *settings, const struct analysis_common *common, struct error *error)
{
    (void)common, (void)error;
    struct working_set_settings *own = settings;
    if (!own->tau)
        own->tau = own->every;
    return 0;
}

static void destroy(void *state)
{
    struct working_set *set = state;
    struct budget *budget = set->budget;
    page_tracker_free(&set->process);
    for (size_t i = 0; i < set->threads.capacity; i++)
        page_tracker_free(&set->threads.items[i].tracker);
    for (int kind = 0; kind < PAGE_KINDS; kind++) {
        table_free(budget, &set->credits[kind]);
        for (size_t i = 0; i < set->phases.capacity; i++)
            address_map_free(&set->phases.items[i].lives[kind]);
    }
    table_free(budget, &set->touches);
    table_free(budget, &set->blocks);
    table_free(budget, &set->threads);
    table_free(budget, &set->peaks);
    table_free(budget, &set->stacks_at);
    table_free(budget, &set->waiting);
    table_free(budget, &set->phases);
    call_stacks_free(&set->calls);
    stack_list_free(&set->stacks);
    budget_give_back(budget, set, sizeof *set);
}

static void *create(const struct analysis_context *context)
{
    const struct working_set_settings *settings = context->settings;
    struct working_set *set = budget_take(context->budget, sizeof *set);
    if (!set)
        return NULL;
    set->settings = settings;
    set->code = context->code;
    set->budget = set->calls.budget = context->budget;
    set->page_bits = __builtin_ctzll(settings->page_bytes);
    set->is_tuned = can_use_avx2_and_bmi(context->common);
    set->has_phases = context->has_phases;
    set->thread_count = 1;
    set->last_instruction = TRACE_NONE;
    working_set_clear_hints(set);
    if (!table_reserve(set->budget, &set->threads, 1) ||
        !page_tracker_open(&set->process, set->budget, settings->every, settings->tau, 0,
                           settings->most_samples)) {
        destroy(set);
        return NULL;
    }
    working_set_plan_stop(set, 0);
    return set;
}

static bool grow(void *state, const struct trace_sizes *sizes)
{
    struct working_set *set = state;
    if (!table_reserve(set->budget, &set->blocks, sizes->blocks) ||
        !table_reserve(set->budget, &set->credits[CODE_PAGES], sizes->instructions) ||
        !table_reserve(set->budget, &set->credits[DATA_PAGES], sizes->instructions))
        return false;
    for (; set->block_count < sizes->blocks; set->block_count++) {
        const struct trace_block *block = &set->code->blocks[set->block_count];
        uint32_t last = block_member(set->code, set->block_count, block->instruction_count - 1);
        set->blocks.items[set->block_count] = (struct block_state){
            .address = block->address,
            .page = &set->no_page,
            .last_offset = set->code->instructions[last].address - block->address,
            .instruction_count = block->instruction_count,
        };
    }
    return true;
}

static const struct analysis_option options[] = {
    {"every", "N", "take a sample every N instructions [100000]", take_every},
    {"tau", "N", "a sample covers the last N instructions [as --every]", take_tau},
    {"page-bytes", "SIZE", "the size of a page, a power of two [4096]", take_page_bytes},
    {"peak-window", "N", "samples over which the peak detector smooths [30]", take_peak_window},
    {"peak-threshold", "G", "the smaller, the more peaks are found [5]", take_peak_threshold},
    {"peak-rate", "R", "how fast the detector adapts to a peak, 0 to 1 [0.25]", take_peak_rate},
    {"stack-at", "T,T,...", "record the call stack at these instructions [none]", take_stack_at},
    {"max-samples", "N", "thin out a stored series that is longer [1000000]", take_max_samples},
    {0},
};

const struct analysis working_set_analysis = {
    .name = "working-set",
    .help = "code and data pages in use over time, their peaks, and locality",
    .options = options,
    .settings_size = sizeof(struct working_set_settings),
    .default_settings =
        &(const struct working_set_settings){
            .every = 100000,
            .page_bytes = 4096,
            .peaks = {.window = 30, .threshold = 5, .rate = 0.25},
            .most_samples = 1000000,
        },
    .settle = settle,
    .needs = NEEDS_ACCESSES | NEEDS_TRANSFERS,
    .create = create,
    .destroy = destroy,
    .grow = grow,
    .take_stretch = working_set_take_stretch,
    .take_loop = working_set_take_loop,
    .take_event = working_set_take_event,
    .collect = working_set_collect,
};
