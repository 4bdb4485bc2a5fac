/* All that is known of the first loops, with their lines and port tables; and the roofs. */
#include "report/loops/loops.h"

#include <sys/param.h>

#include "report/html/data.h"

/* A hot loop has a port table for each of its first paths, and any other for its heaviest. */
enum { USUAL_LOOPS = 500, PATHS_OF_HOT_LOOP = 4 };
#define HOT_SHARE 0.01

struct builder {
    struct html_data *data;
    const struct shown_loops *loops;
    html_source_lines sources;
    loop_lines lines;                  /* of the loop at hand */
    struct path_prediction prediction; /* of the path at hand */
};

static json_t *lines_value(struct builder *builder, const struct shown_loop *loop)
{
    struct html_data *data = builder->data;
    if (!shown_loop_lines(builder->loops, loop, &builder->lines))
        return NULL;
    json_t *list = json_array();
    ARRAY_EACH (line, &builder->lines) {
        html_push(data, list,
                  json_pack("[iio]", line->file, line->line, html_count(line->instructions)));
        if (line->file != PROFILE_NONE)
            data->failed |=
                !array_push(&builder->sources, (struct html_source_line){line->file, line->line});
    }
    return list;
}

static json_t *paths_value(struct builder *builder, const struct shown_loop *loop)
{
    json_t *list = json_array();
    size_t most = !builder->loops->uarch ? 0 : loop->share >= HOT_SHARE ? PATHS_OF_HOT_LOOP : 1;
    for (size_t i = 0; i < MIN(loop->path_count, most); i++)
        html_push(builder->data, list,
                  html_ports(builder->data, &loop->paths[i], &builder->prediction));
    return list;
}

static json_t *loop_value(struct builder *builder, const struct shown_loop *loop)
{
    return json_pack("{so so sb so so}", "place", html_word(builder->data, loop->evidence.place),
                     "share", html_real(loop->share), "is_single", loop->evidence.single_flops > 0,
                     "lines", lines_value(builder, loop), "paths", paths_value(builder, loop));
}

/* For as many threads as run the hottest loop that has flops. */
static json_t *roofs_value(struct html_data *data, const struct shown_loops *loops)
{
    const struct machine *machine = &loops->machine;
    double threads = 0;
    for (size_t i = 0; !threads && i < loops->loops.count; i++)
        if (loops->loops.items[i]->evidence.flops)
            threads = MAX(loops->loops.items[i]->evidence.threads, 1);
    threads = MAX(threads, 1);
    json_t *levels = json_array();
    for (int level = 0; level < MACHINE_LEVELS; level++) {
        double rate = machine_rate_of(machine, machine->levels[level].bandwidth, threads);
        html_push(data, levels, json_pack("[so]", machine_level_names[level], html_real(rate)));
    }
    return json_pack("{so so so}", "threads", html_real(threads), "flops",
                     html_real(machine_rate_of(machine, machine->flops, threads)), "levels",
                     levels);
}

static json_t *first_rows(struct html_data *data, size_t count)
{
    size_t *indices = calloc(count + 1, sizeof *indices);
    if (!indices)
        return NULL;
    for (size_t i = 0; i < count; i++)
        indices[i] = i;
    json_t *table = html_table(data, (struct html_table){&view_loops, count, .indices = indices});
    free(indices);
    return table;
}

json_t *html_loops(struct html_data *data)
{
    const struct shown_loops *loops = data->content->loops;
    if (!loops)
        return json_null();
    struct builder builder = {.data = data, .loops = loops};
    size_t count = MIN(loops->loops.count, html_limit(data, USUAL_LOOPS));
    json_t *details = json_array();
    for (size_t i = 0; i < count; i++)
        html_push(data, details, loop_value(&builder, loops->loops.items[i]));
    json_t *sources = html_sources(data, &builder.sources);
    array_free(&builder.sources);
    array_free(&builder.lines);
    path_prediction_free(&builder.prediction);
    return json_pack("{so so so so so}", "table", first_rows(data, count), "details", details,
                     "sources", sources, "roofs",
                     loops->uarch ? roofs_value(data, loops) : json_null(), "ports",
                     loops->uarch ? html_port_legend(data) : json_null());
}
