/* The list of phase listeners, which may change while they are being called. */
#include "library/analyzer.h"

static void close_gaps(struct sonde_analyzer *analyzer)
{
    if (analyzer->is_in_listener)
        return;
    size_t kept = 0;
    ARRAY_EACH (listener, &analyzer->listeners)
        if (listener->call)
            analyzer->listeners.items[kept++] = *listener;
    analyzer->listeners.count = kept;
}

void listeners_call(void *context, int32_t phase)
{
    struct sonde_analyzer *analyzer = context;
    analyzer->is_in_listener = true;
    for (size_t i = 0, count = analyzer->listeners.count; i < count; i++) {
        struct listener listener = analyzer->listeners.items[i];
        if (listener.call)
            listener.call(listener.context, phase);
    }
    analyzer->is_in_listener = false;
    close_gaps(analyzer);
}

int sonde_add_listener(struct sonde_analyzer *analyzer, sonde_listener *listener, void *context)
{
    if (!listener)
        return error_set(&analyzer->error, "a listener has no function");
    if (!array_push(&analyzer->listeners, (struct listener){listener, context}))
        return error_no_memory(&analyzer->error);
    return SONDE_OK;
}

int sonde_remove_listener(struct sonde_analyzer *analyzer, sonde_listener *listener, void *context)
{
    ARRAY_EACH (added, &analyzer->listeners) {
        if (listener && added->call == listener && added->context == context) {
            added->call = NULL;
            close_gaps(analyzer);
            return SONDE_OK;
        }
    }
    return error_set(&analyzer->error, "there is no such listener");
}

void sonde_remove_all_listeners(struct sonde_analyzer *analyzer)
{
    ARRAY_EACH (listener, &analyzer->listeners)
        listener->call = NULL;
    close_gaps(analyzer);
}
