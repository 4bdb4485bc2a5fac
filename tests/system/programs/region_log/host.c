/* Calls part.c: as linked in, or in the library that the argument names, which is then unloaded. */
#include <dlfcn.h>

#include <sonde/region.h>

void finish_handover(void) __attribute__((weak));

int main(int argc, char **argv)
{
    sonde_region_begin("host");
    sonde_region_begin("handover");
    if (argc > 1) {
        void *library = dlopen(argv[1], RTLD_NOW);
        if (!library)
            return 1;
        ((void (*)(void))dlsym(library, "finish_handover"))();
        dlclose(library);
    } else {
        finish_handover();
    }
    sonde_region_end("host");
    return 0;
}
