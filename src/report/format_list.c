#include "report/callgrind/callgrind.h"
#include "report/formats.h"

const struct whole_format *const all_whole_formats[] = {
    &callgrind_format,
    NULL,
};
