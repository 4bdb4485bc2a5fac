/* The prctl by which sonde/region.h speaks to the engine, or to the run time of `sonde cc`. */
#pragma once

enum { MARKER_PRCTL = 0x534f4e44 };

enum marker {
    MARKER_PROBE,
    MARKER_BEGIN,
    MARKER_END,
    MARKER_COUNTING_ON,
    MARKER_COUNTING_OFF,
    MARKER_TAG,
    MARKER_INSTRUMENTED, /* from that run time to the engine; the run time then counts nothing */
};
