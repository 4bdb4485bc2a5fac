/* Prints relative(): the program's own, or that of a library loaded beyond a huge mapping. */
#include <dlfcn.h>
#include <stdio.h>
#include <sys/mman.h>

long relative(void) __attribute__((weak));

/* Fills the gaps among the mappings too, or the library would go into one. */
static void occupy_addresses(void)
{
    for (size_t bytes = 8UL << 30; bytes >= 4096; bytes /= 2)
        for (int i = 0; i < 2; i++)
            (void)mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

int main(int argc, char **argv)
{
    long (*function)(void) = relative;
    if (argc > 1) {
        occupy_addresses();
        function = (long (*)(void))dlsym(dlopen(argv[1], RTLD_NOW), "relative");
    }
    printf("%ld\n", function());
    return 0;
}
