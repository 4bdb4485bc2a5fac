#include "flops.h"

__attribute__((constructor)) static void load(void)
{
    add(1);
}

__attribute__((destructor)) static void unload(void)
{
    add(20);
}

void library_work(void)
{
    add(300);
}
