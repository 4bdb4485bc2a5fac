/* The port table of a path through a loop, in the words of `sonde loop`. */
#include <inttypes.h>
#include <math.h>

#include "report/html/data.h"
#include "report/loops/loops.h"
#include "throughput/output/words.h"

/* In whole hundredths, which are short. */
static json_t *cycles_value(double cycles)
{
    return json_integer(llround(100 * cycles));
}

/* Pairs of a port's number and its cycles, for the ports that are used. */
static json_t *pressure_value(struct html_data *data, const double *ports)
{
    json_t *pairs = json_array();
    for (unsigned port = 0; port < data->content->loops->uarch->port_count; port++) {
        if (ports[port] > 0) {
            html_push(data, pairs, json_integer(port));
            html_push(data, pairs, cycles_value(ports[port]));
        }
    }
    return pairs;
}

static json_t *row_value(struct html_data *data, const struct loop_view *view, size_t index,
                         int32_t location)
{
    char place[LOOP_TEXT_SIZE], text[LOOP_TEXT_SIZE];
    const struct prediction_row *row = &view->prediction->rows[index];
    const struct profile_location *at =
        location == PROFILE_NONE ? NULL : &data->content->profile->locations.items[location];
    return json_pack("[so ii ooo i]", loop_row_place(view, index, place),
                     html_word(data, loop_row_text(view, index, text)),
                     at ? at->file : PROFILE_NONE, at ? at->line : 0,
                     pressure_value(data, row->ports),
                     row->marks & ROW_CRITICAL ? cycles_value(row->critical_path) : json_null(),
                     row->marks & ROW_LOOP_CARRIED ? cycles_value(row->loop_carried) : json_null(),
                     (int)row->marks);
}

static json_t *table_value(struct html_data *data, const struct loop_path *path,
                           const struct path_prediction *result)
{
    const struct prediction *prediction = result->prediction;
    struct loop_view view = {data->content->loops->uarch, &result->kernel, prediction,
                             .options = result->options};
    char limit[LOOP_SENTENCE_SIZE];
    loop_describe_bottleneck(&view, limit);
    json_t *rows = json_array();
    for (size_t i = 0; i < prediction->instruction_count; i++)
        html_push(data, rows, row_value(data, &view, i, result->locations.items[i]));
    return json_pack("{so so so so so so so}", "runs", html_count(path->runs), "cycles",
                     cycles_value(prediction->cycles), "limit", html_word(data, limit), "pressure",
                     pressure_value(data, prediction->ports), "critical",
                     cycles_value(prediction->critical_path), "carried",
                     cycles_value(prediction->loop_carried), "rows", rows);
}

json_t *html_ports(struct html_data *data, const struct loop_path *path,
                   struct path_prediction *scratch)
{
    struct error error;
    if (shown_loop_predict(data->content->loops, path, scratch, &error))
        return json_pack("{so so}", "runs", html_count(path->runs), "problem",
                         html_text(error.message));
    return table_value(data, path, scratch);
}

json_t *html_port_legend(struct html_data *data)
{
    const struct uarch *uarch = data->content->loops->uarch;
    json_t *names = json_array(), *marks = json_array();
    for (unsigned port = 0; port < uarch->port_count; port++)
        html_push(data, names, html_text(uarch->ports[port]));
    for (const struct loop_mark *mark = loop_marks; mark->bit; mark++)
        if (mark->is_doubt)
            html_push(data, marks,
                      json_pack("{si ss# ss}", "bit", (int)mark->bit, "letter", &mark->letter, 1,
                                "meaning", mark->meaning));
    return json_pack("{so so}", "names", names, "marks", marks);
}
