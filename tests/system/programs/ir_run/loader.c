/* Loads, calls and unloads each library, three times over. */
#include <dlfcn.h>
#include <stddef.h>

int main(int argc, char **argv)
{
    for (int turn = 0; turn < 3 * (argc - 1); turn++) {
        void *library = dlopen(argv[1 + turn % (argc - 1)], RTLD_NOW | RTLD_LOCAL);
        if (!library)
            return 1;
        ((void (*)(void))dlsym(library, "library_work"))();
        dlclose(library);
    }
    return 0;
}
