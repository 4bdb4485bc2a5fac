#include "start.h"

#include <string.h>

struct kit_run *start_with(const struct analysis *analysis, struct kit_run *leader,
                           const char *const *options)
{
    struct error error;
    void *settings = malloc(analysis->settings_size);
    assert_non_null(settings);
    memcpy(settings, analysis->default_settings, analysis->settings_size);
    for (; *options; options += 2) {
        const struct analysis_option *option = analysis->options;
        while (strcmp(option->name, options[0]) != 0)
            option++;
        assert_int_equal(option->take(settings, options[1], &error), 0);
    }
    struct kit_run *run =
        kit_start(analysis, &(struct kit_setup){.settings = settings, .leader = leader});
    free(settings);
    return run;
}

void feed_and_collect(struct kit_run *run, struct kit_stream *stream)
{
    assert_true(kit_feed_until(run, stream, kit_piece_count(stream) / 2));
    kit_collect(run);
    assert_true(kit_feed(run, stream));
    kit_collect(run);
}
