/* A feed whose stream is written down, after a check against the rules of stream/trace.h. */
#pragma once

#include "../base/support.h"
#include "feed/feed.h"
#include "profile/reader.h"

/* An instruction, an access or a transfer. */
struct sight {
    uint64_t time, code, address; /* `address` is an access's, or a transfer's stack pointer */
    uint64_t detail;              /* an instruction's second byte, a shape, or a transfer's kind */
};

typedef ARRAY(struct sight) sight_list;

struct sights {
    sight_list instructions, accesses, transfers;
    struct trace_work work;
};

struct rig {
    struct choice choice;
    struct analysis recorder;
    struct feed *feed;
    struct error error;

    struct sights seen;
    uint64_t time;
    ARRAY(int32_t) told, labels; /* the phases that the listener heard, and that the stream had */
    uint64_t told_time;
    struct profile_reader *reader; /* of the last rig_finish() */
};

/* `options` are names and values, ended by NULL; they give the feed a listener. Or it is NULL. */
void rig_start(struct rig *rig, unsigned needs, const char *const *options);
const struct profile *rig_finish(struct rig *rig);
void rig_stop(struct rig *rig);

void rig_feed(struct rig *rig, struct feed_record record);
bool rig_has_note(const struct rig *rig, const char *words);
void sights_free(struct sights *sights);
