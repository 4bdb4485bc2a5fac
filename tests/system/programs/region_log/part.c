/* Ends the region that host.c begins, from another object file or a shared library. */
#include <sonde/region.h>

void finish_handover(void)
{
    sonde_region_end("handover");
    sonde_region_begin("part");
    sonde_region_end("part");
}
