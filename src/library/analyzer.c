/* Setting an analyzer up, and feeding it. */
#include "library/analyzer.h"

#include <string.h>

#include "library/c_locale.h"
#include "supervise/host.h"

enum { BATCH_RECORDS = 512 };

const char *sonde_version(void)
{
    return SONDE_VERSION;
}

struct sonde_analyzer *sonde_analyzer_new(void)
{
    return calloc(1, sizeof(struct sonde_analyzer));
}

void sonde_analyzer_free(struct sonde_analyzer *analyzer)
{
    if (!analyzer)
        return;
    if (analyzer->feed)
        feed_destroy(analyzer->feed);
    choice_free(&analyzer->choice);
    profile_strings_free(&analyzer->options);
    array_free(&analyzer->listeners);
    free(analyzer);
}

const char *sonde_analyzer_error(const struct sonde_analyzer *analyzer)
{
    return analyzer->error.message;
}

static int check_not_started(struct sonde_analyzer *analyzer, const char *what)
{
    if (analyzer->feed || analyzer->start_has_failed)
        return error_set(&analyzer->error, "%s cannot change after the start", what);
    return 0;
}

int sonde_set_option(struct sonde_analyzer *analyzer, const char *name, const char *value)
{
    if (check_not_started(analyzer, "options"))
        return SONDE_FAILED;
    if (!name)
        return error_set(&analyzer->error, "an option has no name");
    name += strncmp(name, "--", 2) == 0 ? 2 : 0;
    locale_t callers = c_locale_enter();
    int result = choice_take_named(&analyzer->choice, name, value, &analyzer->error);
    c_locale_leave(callers);
    if (result)
        return SONDE_FAILED;
    if (!profile_strings_add(&analyzer->options, "--%s%s%s", name, value ? "=" : "", value ?: ""))
        return error_no_memory(&analyzer->error);
    return SONDE_OK;
}

int sonde_set_gaps(struct sonde_analyzer *analyzer, unsigned gaps)
{
    if (check_not_started(analyzer, "the gaps"))
        return SONDE_FAILED;
    if (gaps && gaps != SONDE_NO_ACCESSES && gaps != SONDE_ONLY_ACCESSING_INSTRUCTIONS)
        return error_set(&analyzer->error, "%u is not one of the gaps", gaps);
    analyzer->gaps = gaps == SONDE_NO_ACCESSES ? FEED_LACKS_ACCESSES
                     : gaps                    ? FEED_LACKS_INSTRUCTIONS
                                               : 0;
    return SONDE_OK;
}

static int settle(struct choice *choice, struct error *error)
{
    if (choice_needs_host(choice)) {
        if (!host_describe(&choice->host))
            return error_no_memory(error);
        choice->common.caches = choice->host.caches.items;
        choice->common.cache_count = choice->host.caches.count;
    }
    locale_t callers = c_locale_enter();
    int result = choice_settle(choice, error);
    c_locale_leave(callers);
    return result;
}

static int start(struct sonde_analyzer *analyzer, struct error *error)
{
    struct feed_setup setup = {
        .choice = &analyzer->choice, .on_interval = listeners_call, .interval_context = analyzer};
    struct feed *feed;
    if (settle(&analyzer->choice, error) || feed_create(&setup, &feed, error))
        return -1;
    feed_set_gaps(feed, analyzer->gaps);
    analyzer->feed = feed;
    analyzer->started = time(NULL);
    return 0;
}

int sonde_start(struct sonde_analyzer *analyzer)
{
    if (analyzer->is_in_listener)
        return error_set(&analyzer->error, "a listener can only add and remove listeners");
    if (!analyzer->feed && !analyzer->start_has_failed)
        analyzer->start_has_failed = start(analyzer, &analyzer->start_error) != 0;
    if (analyzer->start_has_failed)
        analyzer->error = analyzer->start_error;
    return analyzer->start_has_failed ? SONDE_FAILED : SONDE_OK;
}

static inline bool is_ready(struct sonde_analyzer *analyzer)
{
    return (analyzer->feed && !analyzer->is_in_listener) || sonde_start(analyzer) == SONDE_OK;
}

static int status_of(bool has_failed)
{
    return has_failed ? SONDE_FAILED : SONDE_OK;
}

int sonde_add_binary(struct sonde_analyzer *analyzer, const char *path, uint64_t load_address)
{
    if (!path)
        return error_set(&analyzer->error, "a binary has no path");
    return status_of(
        !is_ready(analyzer) ||
        feed_add_binary(analyzer->feed, path,
                        load_address == SONDE_AS_LINKED ? FEED_AS_LINKED : load_address,
                        &analyzer->error));
}

static inline int feed_single(struct sonde_analyzer *analyzer, enum feed_kind kind,
                              uint64_t address, uint32_t size)
{
    struct feed_record record = {.address = address, .size = size, .kind = kind};
    return status_of(!is_ready(analyzer) || feed_one(analyzer->feed, record, &analyzer->error));
}

int sonde_feed_instruction(struct sonde_analyzer *analyzer, uint64_t address, uint32_t length)
{
    return feed_single(analyzer, FEED_INSTRUCTION, address, length);
}

int sonde_feed_load(struct sonde_analyzer *analyzer, uint64_t address, uint32_t bytes)
{
    return feed_single(analyzer, FEED_LOAD, address, bytes);
}

int sonde_feed_store(struct sonde_analyzer *analyzer, uint64_t address, uint32_t bytes)
{
    return feed_single(analyzer, FEED_STORE, address, bytes);
}

static inline bool convert(const struct sonde_record *record, struct feed_record *converted)
{
    static const struct {
        uint16_t kind, most_flow;
        uint32_t most_size;
    } kinds[] = {[SONDE_LOAD] = {FEED_LOAD, 0, FEED_MAX_SIZE},
                 [SONDE_STORE] = {FEED_STORE, 0, FEED_MAX_SIZE},
                 [SONDE_INSTRUCTION] = {FEED_INSTRUCTION, SONDE_FLOW_SYSTEM_CALL, FEED_MAX_LENGTH}};
    static const uint16_t flows[] = {
        [SONDE_FLOW_UNKNOWN] = FEED_FLOW_UNKNOWN,
        [SONDE_FLOW_NEXT] = FEED_FLOW_NEXT,
        [SONDE_FLOW_BRANCH] = FEED_FLOW_BRANCH,
        [SONDE_FLOW_BRANCH_TAKEN] = FEED_FLOW_BRANCH_TAKEN,
        [SONDE_FLOW_BRANCH_NOT_TAKEN] = FEED_FLOW_BRANCH_NOT_TAKEN,
        [SONDE_FLOW_JUMP] = FEED_FLOW_JUMP,
        [SONDE_FLOW_INDIRECT_JUMP] = FEED_FLOW_INDIRECT_JUMP,
        [SONDE_FLOW_CALL] = FEED_FLOW_CALL,
        [SONDE_FLOW_INDIRECT_CALL] = FEED_FLOW_INDIRECT_CALL,
        [SONDE_FLOW_RETURN] = FEED_FLOW_RETURN,
        [SONDE_FLOW_SYSTEM_CALL] = FEED_FLOW_SYSTEM,
    };
    if (record->kind >= LENGTH_OF(kinds) || record->flow > kinds[record->kind].most_flow ||
        record->size > kinds[record->kind].most_size)
        return false;
    *converted = (struct feed_record){record->address, record->size, kinds[record->kind].kind,
                                      .flow = flows[record->flow]};
    return true;
}

int sonde_feed(struct sonde_analyzer *analyzer, const struct sonde_record *records, size_t count)
{
    if (!is_ready(analyzer))
        return SONDE_FAILED;
    struct feed_record batch[BATCH_RECORDS];
    for (size_t done = 0, part; done < count; done += part) {
        size_t most = count - done < BATCH_RECORDS ? count - done : BATCH_RECORDS;
        for (part = 0; part < most && convert(&records[done + part], &batch[part]);)
            part++;
        if (!part)
            return error_set(&analyzer->error,
                             "record %zu of the batch is impossible: kind %u, flow %u, size %u",
                             done, records[done].kind, records[done].flow, records[done].size);
        if (feed_records(analyzer->feed, batch, part, &analyzer->error))
            return SONDE_FAILED;
    }
    return SONDE_OK;
}

int sonde_set_encoding(struct sonde_analyzer *analyzer, uint64_t address, const void *bytes,
                       size_t length)
{
    if (!bytes || length < 1 || length > TRACE_MAX_INSTRUCTION_BYTES)
        return error_set(&analyzer->error, "an encoding has from 1 to %d bytes",
                         TRACE_MAX_INSTRUCTION_BYTES);
    return status_of(!is_ready(analyzer) ||
                     feed_set_encoding(analyzer->feed, address, bytes, length, &analyzer->error));
}

int sonde_switch_thread(struct sonde_analyzer *analyzer, int32_t process_id, int32_t thread_id)
{
    return status_of(!is_ready(analyzer) ||
                     feed_switch_thread(analyzer->feed, process_id, thread_id, &analyzer->error));
}

int sonde_reset(struct sonde_analyzer *analyzer)
{
    if (!analyzer->feed)
        return SONDE_OK;
    if (!is_ready(analyzer))
        return SONDE_FAILED;
    feed_reset(analyzer->feed);
    return SONDE_OK;
}
