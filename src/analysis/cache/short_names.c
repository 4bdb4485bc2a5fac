#include "analysis/cache/short_names.h"

bool short_names_recall(struct short_names *names, uint64_t zone)
{
    uint64_t slot = zone * UINT64_C(0x9e3779b97f4a7c15) >> (64 - ZONE_SLOT_BITS);
    while (names->numbers[slot] && names->zones[names->numbers[slot]] != zone)
        slot = (slot + 1) % (1 << ZONE_SLOT_BITS);
    if (!names->numbers[slot]) {
        if (names->count + 1 == ZONE_LIMIT)
            return false;
        names->numbers[slot] = ++names->count;
        names->zones[names->count] = zone;
    }
    names->recent_zones[zone % RECENT_ZONES] = zone + 1;
    names->recent_offsets[zone % RECENT_ZONES] = (names->numbers[slot] - zone)
                                                 << (ZONE_LINE_BITS + 1);
    return true;
}
