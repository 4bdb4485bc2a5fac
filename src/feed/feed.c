/* A feed's life, and what it is told besides records. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "feed/state.h"

/* About what a distinct instruction costs, up to the writing of the profile. */
enum { BYTES_PER_NODE = 768 };

bool feed_fail(struct feed *feed, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(feed->fed.failure.message, sizeof feed->fed.failure.message, format, arguments);
    va_end(arguments);
    feed->fed.has_failed = true;
    return false;
}

int feed_status(const struct feed *feed, struct error *error)
{
    return feed->fed.has_failed ? error_set(error, "%s", feed->fed.failure.message) : 0;
}

int feed_create(const struct feed_setup *setup, struct feed **created, struct error *error)
{
    struct feed *feed = *created = calloc(1, sizeof *feed);
    if (!feed)
        return error_no_memory(error);
    feed->setup = *setup;
    if (!setup->scope)
        feed->setup.scope = &feed->whole_scope;
    feed->budget.limit = setup->choice->memory_limit;
    feed->most_nodes = budget_default_limit() / BYTES_PER_NODE;
    feed->nowhere = (struct node){.next = &feed->nowhere,
                                  .quick_sites = {TRACE_NONE, TRACE_NONE},
                                  .encoding = NO_ENCODING,
                                  .ends_block = true};
    feed_reset(feed);
    if (modules_create(&feed->modules, error) == 0 &&
        (feed->resolver = resolver_create(feed->modules, feed->setup.scope)))
        return 0;
    feed_destroy(feed);
    *created = NULL;
    return error_no_memory(error);
}

void feed_reset(struct feed *feed)
{
    struct feed_history *fed = &feed->fed;
    ARRAY_EACH (process, &fed->processes)
        feed_free_process(*process);
    array_free(&fed->processes);
    array_free(&fed->threads);
    array_free(&fed->threads_by_key);
    intern_free(&fed->process_keys);
    intern_free(&fed->thread_keys);
    intern_free(&fed->notes);
    *fed = (struct feed_history){.open.last = &feed->nowhere};
}

void feed_destroy(struct feed *feed)
{
    if (!feed)
        return;
    feed_reset(feed);
    feed_forget_encodings(feed);
    ARRAY_EACH (line, &feed->lines)
        free(line->file);
    array_free(&feed->lines);
    intern_free(&feed->line_keys);
    binaries_free(&feed->binaries);
    resolver_destroy(feed->resolver);
    modules_destroy(feed->modules);
    free(feed);
}

void feed_set_gaps(struct feed *feed, unsigned gaps)
{
    if (!feed->fed.processes.count)
        feed->gaps = gaps;
}

int feed_add_binary(struct feed *feed, const char *path, uint64_t load_address, struct error *error)
{
    if (feed_status(feed, error))
        return -1;
    steps_close_block(feed); /* the next block announces it */
    modules_lock(feed->modules);
    int result = binaries_add(&feed->binaries, feed->modules, path, load_address, error);
    modules_unlock(feed->modules);
    return result;
}

int feed_set_line(struct feed *feed, uint64_t address, const char *file, int32_t line,
                  struct error *error)
{
    if (intern_find(&feed->line_keys, &address, sizeof address) >= 0)
        return 0;
    char *copy = strdup(file);
    if (copy && array_push(&feed->lines, (struct source_line){copy, line > 0 ? line : 0})) {
        if (intern_add(&feed->line_keys, &address, sizeof address) >= 0)
            return 0;
        feed->lines.count--;
    }
    free(copy);
    return error_no_memory(error);
}

int feed_note(struct feed *feed, struct error *error, const char *format, ...)
{
    if (feed_status(feed, error))
        return -1;
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        return error_no_memory(error);
    int32_t number = intern_add(&feed->fed.notes, text, length);
    free(text);
    return number < 0 ? error_no_memory(error) : 0;
}

void feed_mark_cut_short(struct feed *feed)
{
    feed->fed.is_cut_short = true;
}

uint64_t feed_time(const struct feed *feed)
{
    return feed->fed.time + feed->fed.open.length;
}

bool feed_wants_no_more(const struct feed *feed)
{
    if (!feed->setup.choice->slice.stops_program || !feed->fed.processes.count)
        return false;
    ARRAY_EACH (process, &feed->fed.processes)
        if (!pipeline_is_done((*process)->pipeline))
            return false;
    return true;
}
