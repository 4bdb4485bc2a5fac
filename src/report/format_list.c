#include "report/byfl/byfl.h"
#include "report/callgrind/callgrind.h"
#include "report/formats.h"
#include "report/html/html.h"

const struct whole_format *const all_whole_formats[] = {
    &html_format, &callgrind_format, &byfl_tables_format, &byfl_text_format, NULL,
};
