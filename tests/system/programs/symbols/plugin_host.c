/* Loads, calls, unloads and deletes each library. Library n adds 100*n times. */
#include <dlfcn.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    for (int n = 1; n < argc; n++) {
        void *library = dlopen(argv[n], RTLD_NOW);
        ((void (*)(int))dlsym(library, "plugin_add"))(100 * n);
        if (dlclose(library) || unlink(argv[n]))
            return 1;
    }
    return 0;
}
