#include "cli/loop_measure.h"

#include <string.h>
#include <unistd.h>

#include "base/output_file.h"
#include "cli/cli.h"
#include "throughput/measure/benchmark.h"
#include "throughput/measure/timing.h"
#include "throughput/overlay/import.h"
#include "throughput/overlay/user_text.h"

const char loop_measure_help[] =
    "Your own model and measurements:\n"
    "      --model FILE           a model in OSACA's YAML format, instead of --arch\n"
    "      --measure              also time the kernel on this machine\n"
    "      --write-benchmarks DIR write microbenchmarks for ibench of the unknown forms\n"
    "      --run-benchmarks       time the unknown forms here, and add them to the overlay\n"
    "      --import TOOL          FILE has results of ibench or asmbench: add them to the overlay\n"
    "  -i, --include-ibench       the same as --import ibench\n"
    "      --overwrite            let results replace the values that they conflict with\n"
    "      --no-overlay           ignore the overlay in $XDG_DATA_HOME/sonde/overlays\n"
    "\n";

struct loop_measure_state {
    struct user_model model;
    struct intern benchmarked; /* the names of forms */
    size_t kernels;            /* that needed none */
    char note[sizeof(struct error) + 32];
};

bool loop_measure_option(struct loop_measure *measure, int option, const char *argument)
{
    if (option == MEASURE_MODEL)
        measure->model_path = argument;
    if (option == MEASURE_WRITE)
        measure->benchmark_folder = argument;
    if (option == MEASURE_IMPORT || option == 'i')
        measure->import_format = option == 'i' ? "ibench" : argument;
    measure->times_kernel |= option == MEASURE_KERNEL;
    measure->runs_benchmarks |= option == MEASURE_RUN;
    measure->overwrites |= option == MEASURE_OVERWRITE;
    measure->ignores_overlay |= option == MEASURE_NO_OVERLAY;
    return option == 'i' || (option >= MEASURE_MODEL && option <= MEASURE_NO_OVERLAY);
}

const char *loop_measure_misuse(const struct loop_measure *measure, const char *arch)
{
    const char *format = measure->import_format;
    bool stores = format || measure->runs_benchmarks;
    if (measure->model_path && arch)
        return "choose one of --arch and --model";
    if (format && strcasecmp(format, "ibench") != 0 && strcasecmp(format, "asmbench") != 0)
        return "--import takes ibench or asmbench";
    if (format && (measure->times_kernel || measure->runs_benchmarks || measure->benchmark_folder))
        return "--import reads results, so there is no kernel to measure or benchmark";
    if (stores && measure->ignores_overlay)
        return "results go to the overlay, so --no-overlay does not go with storing them";
    return measure->overwrites && !stores ? "--overwrite needs --import or --run-benchmarks" : NULL;
}

int loop_measure_open(struct loop_measure *measure, const char *arch,
                      const enum uarch_isa *isa_or_null, struct uarch **uarch, struct error *error)
{
    if (!(measure->state = calloc(1, sizeof *measure->state)))
        return error_no_memory(error);
    struct user_model *model = &measure->state->model;
    int status = user_model_open(model, measure->model_path, arch, isa_or_null, error);
    *uarch = model->uarch;
    return status || measure->ignores_overlay ? status : overlay_read(&model->overlay, error);
}

static int store(struct loop_measure *measure, struct import *import, FILE *out,
                 struct error *error)
{
    struct user_model *model = &measure->state->model;
    import->overwrites = measure->overwrites;
    if (import_store(import, model, error))
        return -1;
    ARRAY_EACH (result, &import->results) {
        char name[SHAPE_NAME_SIZE], place[PATH_MAX] = "";
        if (result->outcome != IMPORT_REJECTED)
            continue;
        shape_name(model->uarch->isa, &result->pattern, name);
        if (result->line)
            snprintf(place, sizeof place, "%s:%u: ", import->name, result->line);
        cli_message("%srejected the %s of %s: %.4g is not within 5%% of %s from 1 to 100", place,
                    overlay_field_names[result->field], name, result->cycles,
                    result->field == OVERLAY_LATENCY ? "a whole number" : "n or 1/n, for an n");
    }
    size_t added = import->counts[IMPORT_ADDED];
    fprintf(out, "%zu value%s added to %s; %zu known already, %zu rejected\n", added,
            added == 1 ? "" : "s", model->overlay.path, import->counts[IMPORT_KNOWN],
            import->counts[IMPORT_REJECTED]);
    return 0;
}

int loop_measure_import(struct loop_measure *measure, const char *path, FILE *out,
                        struct error *error)
{
    struct import import = {0};
    bool is_asmbench = strcasecmp(measure->import_format, "asmbench") == 0;
    int status = import_read(&import, path, is_asmbench, measure->state->model.uarch->isa, error)
                     ?: store(measure, &import, out, error);
    array_free(&import.results);
    return status;
}

void loop_measure_check_model(const struct loop_measure *measure, bool is_verbose, FILE *out)
{
    static const char *const faults[] = {"no throughput", "no latency", "no port pressure",
                                         "a duplicate"};
    const struct osaca_model *model = &measure->state->model.osaca;
    fprintf(out, "%zu forms\n", model->forms.count);
    for (size_t fault = 0; fault < LENGTH_OF(faults); fault++) {
        size_t count = 0;
        ARRAY_EACH (form, &model->forms) {
            bool has[] = {!form->has_throughput, !form->has_latency, !form->has_ports,
                          form->repeats};
            struct shape shape =
                *shape_index_at(&model->index, (int32_t)(form - model->forms.items));
            loop_clean_text(shape.mnemonic);
            count += has[fault];
            if (has[fault] && is_verbose)
                fprintf(out, "    line %u: %s has %s\n", form->line, shape.mnemonic, faults[fault]);
        }
        fprintf(out, "%zu with %s\n", count, faults[fault]);
    }
}

static int write_benchmark(const char *folder, const char *name, enum overlay_field field,
                           const struct benchmark *benchmark, struct error *error)
{
    char path[PATH_MAX + SHAPE_NAME_SIZE + 8];
    struct output_file *file;
    if (user_make_folder(folder, 0777, error))
        return -1;
    snprintf(path, sizeof path, "%s/%s-%s.S", folder, name, field == OVERLAY_LATENCY ? "LT" : "TP");
    if (access(path, F_OK) == 0) {
        cli_message("kept %s", path);
        return 0;
    }
    if (output_file_open(path, &file, error))
        return -1;
    benchmark_write(benchmark, output_file_stream(file));
    int status = output_file_commit(file, error);
    output_file_close(file);
    if (!status)
        cli_message("wrote %s", path);
    return status;
}

static int run_benchmark(const struct uarch *uarch, const char *name, enum overlay_field field,
                         const struct benchmark *benchmark, struct import *import,
                         struct error *error)
{
    struct import_result result = {.field = field};
    if (shape_parse_name(uarch->isa, name, &result.pattern, error) ||
        benchmark_run(benchmark, uarch, &result.cycles, error)) {
        cli_message("no %s for %s: %s", overlay_field_names[field], name, error->message);
        return 0;
    }
    cli_message("the %s of %s is %.3f cycles", overlay_field_names[field], name, result.cycles);
    return array_push(&import->results, result) ? 0 : error_no_memory(error);
}

static int benchmark_form(struct loop_measure *measure,
                          const struct kernel_instruction *instruction, struct import *import,
                          struct error *error)
{
    const struct uarch *uarch = measure->state->model.uarch;
    struct intern *seen = &measure->state->benchmarked;
    struct spellings spellings;
    char name[SHAPE_NAME_SIZE];
    shape_spell(uarch->isa, instruction, &spellings);
    if (!spellings.count)
        return 0;
    shape_name(uarch->isa, spellings.items, name);
    if (intern_find(seen, name, strlen(name)) >= 0)
        return 0;
    if (intern_add(seen, name, strlen(name)) < 0)
        return error_no_memory(error);
    for (enum overlay_field field = 0; field < OVERLAY_FIELDS; field++) {
        struct benchmark benchmark;
        const char *reason = benchmark_make(uarch->isa, instruction, field, &benchmark);
        if (reason)
            cli_message("no benchmark of the %s of %s: it %s", overlay_field_names[field], name,
                        reason);
        else if ((measure->benchmark_folder &&
                  write_benchmark(measure->benchmark_folder, name, field, &benchmark, error)) ||
                 (measure->runs_benchmarks &&
                  run_benchmark(uarch, name, field, &benchmark, import, error)))
            return -1;
    }
    return 0;
}

/* A form of which the overlay has only one value is still wanted. */
static bool needs_benchmark(const struct kernel_instruction *instruction)
{
    unsigned half_known = COST_USER | COST_ROUGH;
    return instruction->traits & TRAIT_UNKNOWN ||
           (instruction->cost.flags & half_known) == half_known;
}

static int benchmark_unknown(struct loop_measure *measure, const struct kernel *kernel,
                             struct error *error)
{
    struct import import = {0};
    struct error cause;
    int status = 0;
    if (measure->runs_benchmarks && timing_check_host(measure->state->model.uarch, &cause))
        return error_set(error, "cannot run benchmarks: %s", cause.message);
    ARRAY_EACH (instruction, &kernel->instructions)
        if (!status && needs_benchmark(instruction))
            status = benchmark_form(measure, instruction, &import, error);
    if (!status && import.results.count)
        status = store(measure, &import, stderr, error);
    if (!intern_count(&measure->state->benchmarked) && !measure->state->kernels++)
        cli_message("no form in this kernel is unknown, so it needs no benchmark");
    array_free(&import.results);
    return status;
}

/* The user's costs go onto the costs that the kernel was decoded with, so this works on a copy. */
static int benchmark_kernel(struct loop_measure *measure, const struct kernel *kernel,
                            struct error *error)
{
    struct kernel copy = {0};
    if (!array_extend(&copy.instructions, kernel->instructions.count))
        return error_no_memory(error);
    memcpy(copy.instructions.items, kernel->instructions.items,
           kernel->instructions.count * sizeof *kernel->instructions.items);
    user_model_amend(&measure->state->model, &copy);
    int status = benchmark_unknown(measure, &copy, error);
    kernel_free(&copy);
    return status;
}

static void time_kernel(struct loop_measure_state *state, const struct kernel *kernel,
                        struct loop_view *view)
{
    struct timing timing;
    struct error cause;
    if (timing_check_host(state->model.uarch, &cause) ||
        timing_measure(kernel, view->options.unrolled, &timing, &cause)) {
        snprintf(state->note, sizeof state->note, "not measured: %s", cause.message);
    } else {
        view->measured_cycles = timing.cycles;
        snprintf(state->note, sizeof state->note, "%s", timing.note);
    }
    view->measure_note = *state->note ? state->note : NULL;
}

int loop_measure_kernel(struct loop_measure *measure, struct kernel *kernel, struct loop_view *view,
                        struct error *error)
{
    struct user_model *model = &measure->state->model;
    if ((measure->benchmark_folder || measure->runs_benchmarks) && kernel->instructions.count &&
        benchmark_kernel(measure, kernel, error))
        return -1;
    user_model_amend(model, kernel);
    view->model_note = *model->note ? model->note : NULL;
    if (measure->times_kernel)
        time_kernel(measure->state, kernel, view);
    return 0;
}

void loop_measure_free(struct loop_measure *measure)
{
    if (!measure->state)
        return;
    user_model_free(&measure->state->model);
    intern_free(&measure->state->benchmarked);
    free(measure->state);
}
