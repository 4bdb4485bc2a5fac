/* The libFuzzer target of the reader of a bitcode file's producer. */
#include <stdlib.h>
#include <string.h>

#include "ir/pass/producer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char name[32];
    bitcode_producer(data, size, name, sizeof name);
    if (!memchr(name, '\0', sizeof name))
        abort();
    return 0;
}
