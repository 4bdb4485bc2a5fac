#include "report/callgrind/callgrind.h"
#include "report/formats.h"
#include "report/html/html.h"

const struct whole_format *const all_whole_formats[] = {
    &html_format,
    &callgrind_format,
    NULL,
};
