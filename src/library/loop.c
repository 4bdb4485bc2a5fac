/* The prediction of loops, behind sonde/loop.h. */
#include "sonde/loop.h"

#include <errno.h>
#include <string.h>

#include "library/c_locale.h"
#include "throughput/output/output.h"
#include "throughput/overlay/user_model.h"

struct sonde_loop {
    struct user_model model;
    bool has_chosen; /* a model, or tried to */
    struct predictor *predictor;
    struct loop_input input; /* with no regions for bare bytes */
    struct kernel kernel;
    struct loop_view view; /* its prediction is NULL if there is no analysis */
    struct error error;
};

struct sonde_loop *sonde_loop_new(void)
{
    struct sonde_loop *loop = calloc(1, sizeof *loop);
    if (loop && !(loop->predictor = predictor_new())) {
        free(loop);
        return NULL;
    }
    return loop;
}

static void forget_analysis(struct sonde_loop *loop)
{
    loop_input_free(&loop->input);
    loop->input = (struct loop_input){0};
    loop->view = (struct loop_view){0};
}

static void forget_model(struct sonde_loop *loop)
{
    uarch_free(loop->model.uarch);
    user_model_free(&loop->model);
    memset(&loop->model, 0, sizeof loop->model);
}

void sonde_loop_free(struct sonde_loop *loop)
{
    if (!loop)
        return;
    forget_analysis(loop);
    forget_model(loop);
    kernel_free(&loop->kernel);
    predictor_free(loop->predictor);
    free(loop);
}

const char *sonde_loop_error(const struct sonde_loop *loop)
{
    return loop ? loop->error.message : "out of memory";
}

static int open_model(struct sonde_loop *loop, const char *path, const char *arch,
                      const enum uarch_isa *isa_or_null)
{
    forget_model(loop);
    locale_t callers = c_locale_enter();
    int status = user_model_open(&loop->model, path, arch, isa_or_null, &loop->error);
    c_locale_leave(callers);
    if (status)
        forget_model(loop);
    return status;
}

static int choose_model(struct sonde_loop *loop, const char *path, const char *arch)
{
    if (!loop)
        return SONDE_FAILED;
    forget_analysis(loop);
    loop->has_chosen = true;
    return open_model(loop, path, arch, NULL);
}

int sonde_loop_set_arch(struct sonde_loop *loop, const char *name)
{
    return choose_model(loop, NULL, name);
}

int sonde_loop_set_model(struct sonde_loop *loop, const char *path)
{
    return choose_model(loop, path ? path : "", NULL);
}

static int need_model(struct sonde_loop *loop)
{
    if (!loop->has_chosen)
        return open_model(loop, NULL, NULL, NULL);
    return loop->model.uarch ? 0 : error_set(&loop->error, "the last choice of a model failed");
}

int sonde_loop_apply_overlay(struct sonde_loop *loop)
{
    if (!loop)
        return SONDE_FAILED;
    forget_analysis(loop);
    if (need_model(loop))
        return SONDE_FAILED;
    loop->has_chosen = true;
    locale_t callers = c_locale_enter();
    int status = overlay_read(&loop->model.overlay, &loop->error);
    c_locale_leave(callers);
    if (status)
        forget_model(loop);
    return status;
}

static int predict(struct sonde_loop *loop)
{
    struct loop_view *view = &loop->view;
    user_model_amend(&loop->model, &loop->kernel);
    view->uarch = loop->model.uarch;
    view->kernel = &loop->kernel;
    view->model_note = *loop->model.note ? loop->model.note : NULL;
    view->prediction =
        predictor_run(loop->predictor, view->uarch, view->kernel, view->options, &loop->error);
    return view->prediction ? SONDE_OK : SONDE_FAILED;
}

size_t sonde_loop_kernel_count(const struct sonde_loop *loop)
{
    return !loop ? 0 : loop->view.input ? loop->input.regions.count : loop->view.prediction != NULL;
}

int sonde_loop_select_kernel(struct sonde_loop *loop, size_t index)
{
    if (!loop)
        return SONDE_FAILED;
    if (index >= sonde_loop_kernel_count(loop))
        return error_set(&loop->error, "there is no kernel %zu", index);
    if (!loop->view.input)
        return SONDE_OK;
    loop->view.prediction = NULL;
    loop->view.region = &loop->input.regions.items[index];
    return loop_region_decode(loop->view.region, loop->model.uarch, &loop->kernel, &loop->error)
               ?: predict(loop);
}

static int start_analysis(struct sonde_loop *loop, const void *data, unsigned flags)
{
    enum { ALL_FLAGS = 2 * SONDE_LOOP_IGNORE_DEPENDENCIES - 1 };
    if (!loop)
        return SONDE_FAILED;
    forget_analysis(loop);
    if (!data)
        return error_set(&loop->error, "there is no code");
    if (flags > ALL_FLAGS || (flags & SONDE_LOOP_MARKERS && flags & SONDE_LOOP_WHOLE))
        return error_set(&loop->error, "%u is no valid sum of flags", flags);
    loop->view.options =
        (struct prediction_options){.unrolled = flags & SONDE_LOOP_UNROLLED,
                                    .fixed_ports = flags & SONDE_LOOP_FIXED_PORTS,
                                    .ignore_dependencies = flags & SONDE_LOOP_IGNORE_DEPENDENCIES,
                                    .detailed = true};
    return need_model(loop);
}

static int analyze_file(struct sonde_loop *loop, const void *data, size_t size,
                        struct loop_request request, unsigned flags)
{
    request.uarch = loop->has_chosen ? loop->model.uarch : NULL;
    if (loop_input_read(data, size, &request, &loop->input, &loop->error))
        return SONDE_FAILED;
    if (flags & SONDE_LOOP_MARKERS && loop->input.regions.items->choice != CHOSEN_MARKERS)
        return error_set(&loop->error, "%s has no markers", request.name);
    if (loop->input.isa != loop->model.uarch->isa && open_model(loop, NULL, NULL, &loop->input.isa))
        return SONDE_FAILED;
    loop->view.input = &loop->input;
    return sonde_loop_select_kernel(loop, 0);
}

int sonde_loop_analyze_text(struct sonde_loop *loop, const char *text, unsigned flags)
{
    char lines[32];
    size_t count = 1;
    if (start_analysis(loop, text, flags))
        return SONDE_FAILED;
    for (const char *at = text; *at && at[1]; at++)
        count += *at == '\n';
    snprintf(lines, sizeof lines, "1-%zu", count);
    struct loop_request request = {"text", .lines = flags & SONDE_LOOP_WHOLE ? lines : NULL};
    return analyze_file(loop, text, strlen(text), request, flags);
}

int sonde_loop_analyze_bytes(struct sonde_loop *loop, const void *bytes, size_t size,
                             unsigned flags)
{
    if (start_analysis(loop, bytes, flags))
        return SONDE_FAILED;
    if (flags & SONDE_LOOP_MARKERS || (size >= 4 && memcmp(bytes, "\177ELF", 4) == 0))
        return analyze_file(loop, bytes, size, (struct loop_request){"code", .is_binary = true},
                            flags);
    kernel_clear(&loop->kernel);
    return kernel_append(&loop->kernel, loop->model.uarch, bytes, size, 0, &loop->error)
               ?: predict(loop);
}

static const struct prediction *result_of(const struct sonde_loop *loop)
{
    return loop ? loop->view.prediction : NULL;
}

double sonde_loop_cycles(const struct sonde_loop *loop)
{
    return result_of(loop) ? result_of(loop)->cycles : -1;
}

const char *sonde_loop_bound(const struct sonde_loop *loop)
{
    return result_of(loop) ? result_of(loop)->bound : NULL;
}

double sonde_loop_critical_path(const struct sonde_loop *loop)
{
    return result_of(loop) ? result_of(loop)->critical_path : -1;
}

double sonde_loop_carried_latency(const struct sonde_loop *loop)
{
    return result_of(loop) ? result_of(loop)->loop_carried : -1;
}

double sonde_loop_unknown_ratio(const struct sonde_loop *loop)
{
    return result_of(loop) ? result_of(loop)->unknown_ratio : -1;
}

size_t sonde_loop_port_count(const struct sonde_loop *loop)
{
    return result_of(loop) ? loop->model.uarch->port_count : 0;
}

const char *sonde_loop_port_name(const struct sonde_loop *loop, size_t index)
{
    return index < sonde_loop_port_count(loop) ? loop->model.uarch->ports[index] : NULL;
}

double sonde_loop_port_cycles(const struct sonde_loop *loop, const char *name)
{
    int port = result_of(loop) && name ? uarch_port_named(loop->model.uarch, name) : -1;
    return port < 0 ? -1 : result_of(loop)->ports[port];
}

int sonde_loop_report(struct sonde_loop *loop, const char *format, FILE *out)
{
    bool is_json = format && strcmp(format, "json") == 0;
    if (!loop)
        return SONDE_FAILED;
    if (!result_of(loop) || !out)
        return error_set(&loop->error, "there is no %s", out ? "analysis" : "stream");
    if (format && !is_json && strcmp(format, "text") != 0)
        return error_set(&loop->error, "the format is text or json, not '%.60s'", format);
    locale_t callers = c_locale_enter();
    (is_json ? loop_write_json : loop_write_text)(&loop->view, out);
    c_locale_leave(callers);
    if (fflush(out) || ferror(out))
        return error_system(&loop->error, errno, "cannot write the report");
    return SONDE_OK;
}
