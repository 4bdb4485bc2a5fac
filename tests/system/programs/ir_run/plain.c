/* Is never instrumented. */
#include "flops.h"
#include "sonde/region.h"

void marked_plainly(void (*work)(void))
{
    add(50000);
    sonde_region_begin("plain");
    work();
    sonde_region_end("plain");
}
