#include "report/formats.h"

const struct whole_format *const all_whole_formats[] = {
    NULL,
};
