#include "twin.h"

#include <math.h>

#include "profile/packed.h"

enum { MOST_THREADS = 16, MOST_PHASES = 1024 };

#define PUSH(array, ...) assert_true(array_push(array, __VA_ARGS__))

struct life {
    enum page_kind kind;
    uint64_t time, thread_times[MOST_THREADS]; /* of the last access, or 0 */
    uint64_t credited_sample;
    uint32_t credited_instruction;
    bool is_in_interval;
};

struct twin_page {
    uint64_t number, accesses, lives;
    enum page_kind kind;
    size_t life;
    uint32_t instruction; /* the first in its life */
    bool is_mapped;
};

struct sample {
    uint64_t time, pages[PAGE_KINDS];
};

struct clock {
    uint64_t time, start;
    ARRAY(struct sample) samples;
    ARRAY(uint32_t) calls;
    uint64_t last_address[PAGE_KINDS];
    bool has_last[PAGE_KINDS];
};

struct twin {
    const struct working_set_settings *settings;
    const struct trace_code *code;
    struct kit_run *run;
    struct intern page_keys, phase_lives;
    ARRAY(struct twin_page) pages;
    ARRAY(struct life) lives;
    ARRAY(uint64_t) runs; /* by instruction */
    struct clock process, threads[MOST_THREADS];
    uint32_t thread_count;
    struct locality locality[PAGE_KINDS];
    struct peak_detector detectors[PAGE_KINDS];
    size_t peak_count, stack_at_count;
    uint64_t phase_pages[MOST_PHASES][PAGE_KINDS];
};

static struct twin_page *page_at(struct twin *twin, enum page_kind kind, uint64_t number)
{
    uint64_t key[] = {kind, number};
    size_t index = intern_add(&twin->page_keys, key, sizeof key);
    if (index == twin->pages.count)
        PUSH(&twin->pages, (struct twin_page){.number = number, .kind = kind});
    return &twin->pages.items[index];
}

static void touch(struct twin *twin, enum page_kind kind, uint64_t number,
                  const struct kit_item *by)
{
    struct twin_page *page = page_at(twin, kind, number);
    if (!page->is_mapped) {
        *page = (struct twin_page){number, page->accesses,    page->lives + 1,
                                   kind,   twin->lives.count, by->instruction,
                                   true};
        PUSH(&twin->lives, (struct life){.kind = kind});
    }
    struct life *life = &twin->lives.items[page->life];
    uint64_t every = twin->settings->every, tau = twin->settings->tau;
    uint64_t sample = (by->time + every - 1) / every * every;
    uint64_t start = sample - (tau < every ? tau : every);
    if (by->time > start && (!life->time || life->time + tau <= start)) {
        life->credited_sample = sample;
        life->credited_instruction = by->instruction;
    }
    page->accesses++;
    life->time = by->time;
    life->thread_times[by->thread] = twin->threads[by->thread].time + 1;
    life->is_in_interval = true;
}

static void take_bytes(struct twin *twin, enum page_kind kind, uint64_t address, uint32_t size,
                       const struct kit_item *by)
{
    bool has_page = false;
    for (uint64_t offset = 0, last = 0; offset < size; offset++) {
        uint64_t number = (address + offset) / twin->settings->page_bytes;
        if ((kind == DATA_PAGES && !kit_byte_is_active(by, offset)) || (has_page && number == last))
            continue;
        touch(twin, kind, last = number, by);
        has_page = true;
    }
    struct clock *thread = &twin->threads[by->thread];
    uint64_t last = thread->last_address[kind];
    uint64_t distance = last > address ? last - address : address - last;
    unsigned bits = 0;
    while (bits < 64 && distance >> bits)
        bits++;
    twin->locality[kind].references++;
    if (thread->has_last[kind]) {
        twin->locality[kind].distance_sum += distance;
        twin->locality[kind].histogram[bits]++;
    }
    thread->last_address[kind] = address;
    thread->has_last[kind] = true;
}

static uint64_t last_time(const struct life *life, uint32_t thread)
{
    return thread == TRACE_NONE ? life->time : life->thread_times[thread];
}

static struct sample count_pages(const struct twin *twin, uint32_t thread, uint64_t time,
                                 uint64_t tau)
{
    struct sample sample = {.time = time};
    ARRAY_EACH (life, &twin->lives)
        sample.pages[life->kind] += last_time(life, thread) && last_time(life, thread) + tau > time;
    return sample;
}

static void check_stack(struct twin *twin, uint32_t stack, const struct kit_item *running)
{
    size_t count, shown = 0, depth = twin->threads[running->thread].calls.count;
    const uint32_t *calls = twin->threads[running->thread].calls.items;
    const struct stack_frame_row *rows = kit_rows(twin->run, &working_set_stacks_table, &count);
    for (size_t i = 0; i < count; i++) {
        if (rows[i].stack != stack)
            continue;
        assert_true(shown <= depth);
        assert_int_equal(rows[i].instruction, shown ? calls[depth - shown] : running->instruction);
        shown++;
    }
    assert_int_equal(shown, depth < STACK_MAX_SHOWN ? depth + 1 : STACK_MAX_SHOWN);
}

static void check_source(const struct twin *twin, const struct working_set_peak *peak,
                         uint32_t instruction_count)
{
    uint64_t *pages = calloc(instruction_count, sizeof *pages);
    assert_non_null(pages);
    ARRAY_EACH (life, &twin->lives)
        if (life->kind == peak->kind && life->credited_sample == peak->time)
            pages[life->credited_instruction]++;
    uint32_t best = 0;
    for (uint32_t i = 0; i < instruction_count; i++)
        best = pages[i] > pages[best] ? i : best;
    assert_int_equal(peak->source_pages, pages[best]);
    assert_int_equal(peak->source, pages[best] ? (int32_t)best : -1);
    free(pages);
}

/* What the run has found, for the twin to check as it comes to each. */
struct found {
    const struct working_set_peak *peaks;
    const struct working_set_stack_at *stacks_at;
    size_t peak_count, stack_at_count;
    uint32_t instruction_count;
};

enum { CHECKED_STACKS = 20 }; /* each takes a copy of all */

/* `running` is NULL for the closing sample. */
static void sample_process(struct twin *twin, const struct found *found,
                           const struct kit_item *running)
{
    struct sample sample = count_pages(twin, TRACE_NONE, twin->process.time, twin->settings->tau);
    PUSH(&twin->process.samples, sample);
    for (int kind = 0; kind < PAGE_KINDS; kind++) {
        if (!peak_detector_take(&twin->detectors[kind], &twin->settings->peaks, sample.pages[kind]))
            continue;
        assert_true(twin->peak_count < found->peak_count);
        const struct working_set_peak *peak = &found->peaks[twin->peak_count++];
        assert_int_equal(peak->sample, twin->process.samples.count - 1);
        assert_int_equal(peak->time, sample.time);
        assert_int_equal(peak->kind, kind);
        assert_int_equal(peak->sign, twin->detectors[kind].sign);
        assert_int_equal(peak->pages, sample.pages[kind]);
        check_source(twin, peak, found->instruction_count);
        if (running)
            assert_int_equal(peak->thread, running->thread);
        if (running && twin->peak_count < CHECKED_STACKS)
            check_stack(twin, peak->stack, running);
    }
}

static void sample_thread(struct twin *twin, uint32_t thread)
{
    struct sample sample =
        count_pages(twin, thread, twin->threads[thread].time, twin->settings->tau);
    PUSH(&twin->threads[thread].samples, sample);
}

static void take_instruction(struct twin *twin, const struct found *found,
                             const struct kit_item *item)
{
    const struct working_set_settings *settings = twin->settings;
    const struct trace_instruction *instruction = &twin->code->instructions[item->instruction];
    take_bytes(twin, CODE_PAGES, instruction->address, instruction->length ?: 1, item);
    twin->process.time = item->time;
    twin->runs.items[item->instruction]++;
    if (item->time % settings->every == 0)
        sample_process(twin, found, item);
    if (++twin->threads[item->thread].time % settings->every == 0)
        sample_thread(twin, item->thread);
    for (size_t i = 0; i < settings->stack_time_count; i++) {
        if (settings->stack_times[i] != item->time)
            continue;
        assert_true(twin->stack_at_count < found->stack_at_count);
        const struct working_set_stack_at *at = &found->stacks_at[twin->stack_at_count++];
        assert_int_equal(at->time, item->time);
        assert_int_equal(at->thread, item->thread);
        check_stack(twin, at->stack, item);
    }
}

static void end_interval(struct twin *twin, int32_t phase)
{
    ARRAY_EACH (life, &twin->lives) {
        uint64_t key[] = {phase, life - twin->lives.items};
        if (life->is_in_interval && phase >= 0 &&
            intern_find(&twin->phase_lives, key, sizeof key) < 0) {
            assert_true(intern_add(&twin->phase_lives, key, sizeof key) >= 0);
            twin->phase_pages[phase][life->kind]++;
        }
        life->is_in_interval = false;
    }
}

static void take_event(struct twin *twin, const struct trace_event *event)
{
    if (event->kind == EVENT_THREAD && event->thread >= twin->thread_count)
        twin->thread_count = event->thread + 1;
    assert_true(twin->thread_count <= MOST_THREADS);
    if (event->kind == EVENT_INTERVAL)
        end_interval(twin, event->phase);
    if (event->kind != EVENT_SLICE)
        return;
    twin->process.time = twin->process.start = event->time;
    for (int i = 0; i < MOST_THREADS; i++)
        twin->threads[i].time = twin->threads[i].start = event->time;
}

static void unmap(struct twin *twin, const struct trace_notice *notice)
{
    unsigned __int128 bytes = twin->settings->page_bytes;
    ARRAY_EACH (page, &twin->pages)
        if (page->number * bytes >= notice->address &&
            (page->number + 1) * bytes <= (unsigned __int128)notice->address + notice->bytes)
            page->is_mapped = false;
}

static void take(struct twin *twin, const struct found *found, const struct kit_item *item)
{
    struct clock *thread = &twin->threads[item->thread];
    if (item->kind == ITEM_ACCESS)
        take_bytes(twin, DATA_PAGES, item->address, shape_size(item->shape), item);
    else if (item->kind == ITEM_INSTRUCTION)
        take_instruction(twin, found, item);
    else if (item->kind == ITEM_EVENT)
        take_event(twin, &item->event);
    else if (item->kind == ITEM_NOTICE && item->notice.kind == NOTICE_UNMAP)
        unmap(twin, &item->notice);
    else if (item->kind == ITEM_TRANSFER && item->transfer.kind == TRANSFER_CALL)
        PUSH(&thread->calls, item->instruction);
    else if (item->kind == ITEM_TRANSFER && item->transfer.kind == TRANSFER_RETURN)
        thread->calls.count--;
}

static bool has_leftover(const struct twin *twin, const struct clock *clock)
{
    return clock->time > clock->start && clock->time % twin->settings->every;
}

static packed_values unpack(struct blob blob)
{
    packed_values values = {0};
    struct error error;
    assert_int_equal(packed_unpack(blob, UINT32_MAX, &values, &error), 0);
    return values;
}

static void check_statistics(const struct twin *twin, const struct clock *clock,
                             const struct working_set_series *row)
{
    size_t count = clock->samples.count;
    size_t periodic = count > 1 ? count - has_leftover(twin, clock) : count;
    double mean = 0, squares = 0;
    struct sample peak = {0};
    for (size_t i = 0; i < periodic; i++)
        mean += (double)clock->samples.items[i].pages[row->kind] / periodic;
    for (size_t i = 0; i < periodic; i++)
        squares += pow(clock->samples.items[i].pages[row->kind] - mean, 2);
    ARRAY_EACH (sample, &clock->samples)
        if (!peak.time || sample->pages[row->kind] > peak.pages[row->kind])
            peak = *sample;
    assert_int_equal(row->sample_count, count);
    assert_true(fabs(row->mean - mean) <= 1e-9 * (1 + mean));
    assert_true(fabs(row->variance * (periodic - 1.0) - squares) <= 1e-9 * (1 + squares));
    assert_int_equal(row->peak, peak.pages[row->kind]);
    assert_int_equal(row->peak_time, peak.time);
}

static void check_samples(const struct twin *twin, const struct clock *clock,
                          const struct working_set_series *row)
{
    packed_values steps = unpack(row->samples);
    uint64_t pages = 0, kept = 0;
    assert_int_equal(row->closing_time, has_leftover(twin, clock) ? clock->time : 0);
    ARRAY_EACH (sample, &clock->samples) {
        if (sample->time != row->closing_time && sample->time % row->step)
            continue;
        if (sample->time != row->closing_time)
            assert_int_equal(sample->time, row->first_time + kept * row->step);
        assert_true(kept < steps.count);
        pages += packed_to_signed(steps.items[kept++]);
        assert_int_equal(pages, sample->pages[row->kind]);
    }
    assert_int_equal(kept, steps.count);
    assert_true(kept <= twin->settings->most_samples + 1);
    if (row->thread == -1 && row->step > twin->settings->every)
        assert_true(kept >= twin->settings->most_samples / 2);
    array_free(&steps);
}

static void check_series(struct twin *twin)
{
    size_t count;
    const struct working_set_series *rows = kit_rows(twin->run, &working_set_series_table, &count);
    assert_int_equal(count, (1 + twin->thread_count) * PAGE_KINDS);
    for (const struct working_set_series *row = rows; row < rows + count; row++) {
        assert_int_equal(row->thread, (row - rows) / PAGE_KINDS - 1);
        const struct clock *clock = row->thread < 0 ? &twin->process : &twin->threads[row->thread];
        assert_int_equal(row->distinct_pages,
                         count_pages(twin, row->thread, 0, 1).pages[row->kind]);
        check_statistics(twin, clock, row);
        if (row->thread < 0 || twin->thread_count > 1)
            check_samples(twin, clock, row);
    }
}

static uint32_t place_of_page(const struct twin *twin, const struct twin_page *page)
{
    uint32_t best = page->instruction;
    for (size_t i = twin->runs.count; page->kind == CODE_PAGES && i--;) {
        const struct trace_instruction *at = &twin->code->instructions[i];
        uint64_t bytes = twin->settings->page_bytes, last = at->address + (at->length ?: 1) - 1;
        if (at->address / bytes <= page->number && page->number <= last / bytes &&
            twin->runs.items[i] >= twin->runs.items[best])
            best = i;
    }
    return best;
}

static void check_pages(struct twin *twin)
{
    size_t count, place_count, listed = 0;
    const struct working_set_pages *rows = kit_rows(twin->run, &working_set_pages_table, &count);
    const struct working_set_place *places =
        kit_rows(twin->run, &working_set_places_table, &place_count);
    for (const struct working_set_pages *row = rows; row < rows + count; row++) {
        packed_values values = unpack(row->list);
        uint64_t number = 0, time = 0, accesses = 0;
        for (size_t i = 0; i < values.count; i += PAGE_FIELDS, listed++) {
            const uint64_t *fields = &values.items[i];
            const struct twin_page *page =
                page_at(twin, row->kind, number += fields[PAGE_NUMBER_STEP]);
            time += packed_to_signed(fields[PAGE_TIME_STEP]);
            accesses += page->accesses;
            assert_int_equal(fields[PAGE_ACCESSES], page->accesses);
            assert_int_equal(time, twin->lives.items[page->life].time);
            assert_int_equal(fields[PAGE_LIVES], page->lives);
            assert_true(fields[PAGE_PLACE] < place_count);
            assert_int_equal(places[fields[PAGE_PLACE]].instruction, place_of_page(twin, page));
        }
        assert_int_equal(row->accesses, accesses);
        assert_int_equal(row->address_count * PAGE_FIELDS, values.count);
        array_free(&values);
    }
    assert_int_equal(listed, twin->pages.count);
}

static void check_locality(struct twin *twin)
{
    size_t count;
    const struct working_set_locality *rows =
        kit_rows(twin->run, &working_set_localities_table, &count);
    assert_int_equal(count, PAGE_KINDS);
    for (int kind = 0; kind < PAGE_KINDS; kind++) {
        const struct locality *expected = &twin->locality[kind];
        packed_values histogram = unpack(rows[kind].histogram);
        assert_int_equal(rows[kind].reference_count, expected->references);
        assert_int_equal(rows[kind].distance_sum_low, (uint64_t)expected->distance_sum);
        assert_int_equal(rows[kind].distance_sum_high, (uint64_t)(expected->distance_sum >> 64));
        assert_int_equal(histogram.count, DISTANCE_BUCKETS);
        assert_memory_equal(histogram.items, expected->histogram, sizeof expected->histogram);
        array_free(&histogram);
    }
}

static void check_phases(struct twin *twin)
{
    size_t count, lives = 0;
    const struct working_set_phase *rows = kit_rows(twin->run, &working_set_phases_table, &count);
    for (const struct working_set_phase *row = rows; row < rows + count; row++) {
        assert_int_equal(row->code_pages, twin->phase_pages[row->phase][CODE_PAGES]);
        assert_int_equal(row->data_pages, twin->phase_pages[row->phase][DATA_PAGES]);
        lives += row->code_pages + row->data_pages;
    }
    assert_int_equal(lives, intern_count(&twin->phase_lives));
}

static void free_twin(struct twin *twin)
{
    intern_free(&twin->page_keys);
    intern_free(&twin->phase_lives);
    array_free(&twin->pages);
    array_free(&twin->lives);
    array_free(&twin->runs);
    array_free(&twin->process.samples);
    for (int i = 0; i < MOST_THREADS; i++) {
        array_free(&twin->threads[i].samples);
        array_free(&twin->threads[i].calls);
    }
}

size_t assert_equals_twin(struct kit_run *run, struct kit_stream *stream, size_t end,
                          const struct working_set_settings *settings)
{
    kit_collect(run);
    struct twin twin = {settings, kit_code(stream), run, .thread_count = 1};
    struct found found = {.instruction_count = kit_sizes(stream).instructions};
    assert_non_null(array_extend(&twin.runs, found.instruction_count));
    found.peaks = kit_rows(run, &working_set_peaks_table, &found.peak_count);
    found.stacks_at = kit_rows(run, &working_set_stacks_at_table, &found.stack_at_count);
    ARRAY_EACH (item, kit_items(stream))
        if (item->piece < end)
            take(&twin, &found, item);
    if (has_leftover(&twin, &twin.process))
        sample_process(&twin, &found, NULL);
    for (uint32_t i = 0; i < twin.thread_count; i++)
        if (has_leftover(&twin, &twin.threads[i]))
            sample_thread(&twin, i);
    assert_int_equal(twin.peak_count, found.peak_count);
    assert_int_equal(twin.stack_at_count, found.stack_at_count);
    check_series(&twin);
    check_pages(&twin);
    check_locality(&twin);
    check_phases(&twin);
    free_twin(&twin);
    return found.peak_count;
}
