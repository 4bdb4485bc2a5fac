#include "feed/encoding.h"

#include <string.h>

#include "isa/facts.h"
#include "isa/x86_sites.h"

static struct trace_work work_of(const struct facts *facts, uint64_t runs, uint64_t units)
{
    return (struct trace_work){
        .flops = facts_count(facts, runs, units, 0, COUNTER_FLOPS),
        .loads = facts_count(facts, runs, units, 0, COUNTER_LOADS),
        .stores = facts_count(facts, runs, units, 0, COUNTER_STORES),
        .bytes_loaded = facts_count(facts, runs, units, 0, COUNTER_BYTES_LOADED),
        .bytes_stored = facts_count(facts, runs, units, 0, COUNTER_BYTES_STORED),
    };
}

bool encoding_decode(const uint8_t *bytes, size_t length, struct encoding *encoding)
{
    struct facts facts;
    struct x86_instruction instruction;
    if (!facts_decode(bytes, length, &facts) || facts.length != length ||
        !ZYAN_SUCCESS(x86_decode(bytes, length, &instruction)))
        return false;
    struct x86_activity activity = x86_activity(&instruction);
    *encoding = (struct encoding){
        .length = facts.length,
        .per_run = work_of(&facts, 1, 0),
        .per_unit = work_of(&facts, 0, 1),
        .distance = instruction.decoded.raw.imm[0].value.s,
        .popped = facts.flow == FLOW_RETURN ? instruction.decoded.raw.imm[0].value.u : 0,
        .flow = facts.flow,
        .lanes = activity.lanes,
        .has_units = activity.kind != X86_FIXED,
    };
    memcpy(encoding->bytes, bytes, length);
    struct x86_site sites[X86_MAX_SITES];
    for (size_t i = x86_sites(&instruction, sites); i-- > 0;)
        encoding->shapes[sites[i].is_store] = x86_shape_flags(&sites[i]);
    return true;
}

bool encoding_hides_mask(const struct encoding *encoding)
{
    return encoding->lanes && !encoding->per_unit.loads && !encoding->per_unit.stores;
}

uint64_t encoding_units(const struct encoding *encoding, const struct feed_counts *counts,
                        bool has_accesses)
{
    const struct trace_work *unit = &encoding->per_unit;
    uint64_t all_lanes = encoding->lanes * counts->runs, units = all_lanes;
    if (!has_accesses)
        return units;
    if (unit->loads)
        units = counts->accesses[false] / unit->loads;
    else if (unit->stores)
        units = counts->accesses[true] / unit->stores;
    else if (unit->bytes_loaded)
        units = counts->bytes[false] / unit->bytes_loaded;
    else if (unit->bytes_stored)
        units = counts->bytes[true] / unit->bytes_stored;
    return encoding->lanes && units > all_lanes ? all_lanes : units;
}

bool encoding_explains(const struct encoding *encoding, const struct feed_counts *counts)
{
    struct trace_work expected = {0};
    trace_work_add(&expected, &encoding->per_run, counts->runs);
    trace_work_add(&expected, &encoding->per_unit, encoding_units(encoding, counts, true));
    return expected.loads == counts->accesses[false] && expected.stores == counts->accesses[true] &&
           expected.bytes_loaded == counts->bytes[false] &&
           expected.bytes_stored == counts->bytes[true];
}

struct trace_work encoding_fixed_work(const struct encoding *encoding, bool has_accesses)
{
    if (has_accesses && !encoding->has_units)
        return encoding->per_run;
    bool loads_tell = has_accesses && encoding->per_unit.bytes_loaded;
    return (struct trace_work){.flops =
                                   encoding->per_run.flops +
                                   (loads_tell ? 0 : encoding->lanes) * encoding->per_unit.flops};
}

uint64_t encoding_flops_of_load(const struct encoding *encoding, uint32_t size)
{
    const struct trace_work *unit = &encoding->per_unit;
    return unit->flops && unit->bytes_loaded ? size / unit->bytes_loaded * unit->flops : 0;
}
