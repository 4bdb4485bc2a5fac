#include "analysis/objects/catalog.h"

#include <string.h>

static bool keep_text(struct catalog *catalog, const char *text, int32_t *number)
{
    *number = text ? intern_add(&catalog->texts, text, strlen(text)) : -1;
    return *number >= 0 || !text;
}

const char *catalog_text(const struct catalog *catalog, int32_t text)
{
    return text < 0 ? NULL : intern_key(&catalog->texts, text, NULL);
}

/* Takes the fields before `size` from the key. */
static uint32_t find(struct catalog *catalog, const struct object *key)
{
    if (!table_reserve(catalog->budget, &catalog->objects, (size_t)catalog->count + 2))
        return NO_OBJECT;
    uint32_t number = intern_add(&catalog->keys, key, offsetof(struct object, module_number)) + 1;
    if (number != NO_OBJECT && number >= catalog->count) {
        struct object *object = &catalog->objects.items[number];
        memcpy(object, key, offsetof(struct object, size));
        object->life = (struct object_life){OBJECT_NEVER, OBJECT_NEVER, OBJECT_NEVER, OBJECT_NEVER};
        catalog->count = number + 1;
    }
    return number;
}

uint32_t catalog_find(struct catalog *catalog, const struct object_name *name)
{
    struct object key = {name->kind, name->instruction, name->address, .tag = -1};
    if (!keep_text(catalog, name->name, &key.name) ||
        !keep_text(catalog, name->module, &key.module))
        return NO_OBJECT;
    return find(catalog, &key);
}

uint32_t catalog_find_tagged(struct catalog *catalog, uint32_t object, const char *tag)
{
    struct object key = catalog->objects.items[object];
    return keep_text(catalog, tag, &key.tag) ? find(catalog, &key) : NO_OBJECT;
}

uint32_t catalog_find_site(struct catalog *catalog, enum object_kind kind,
                           const struct trace_notice *notice)
{
    struct recent_site *recent = &catalog->recent_sites[notice->instruction % RECENT_SITES];
    if (!recent->object || recent->instruction != notice->instruction ||
        recent->allocator != notice->text || catalog->objects.items[recent->object].kind != kind) {
        struct object_name name = {kind, notice->instruction, .name = notice->text};
        *recent =
            (struct recent_site){notice->text, notice->instruction, catalog_find(catalog, &name)};
    }
    return recent->object;
}

bool catalog_start(struct catalog *catalog)
{
    return catalog_find(catalog, &(struct object_name){OBJECT_NONE, .instruction = TRACE_NONE});
}

void catalog_free(struct catalog *catalog)
{
    table_free(catalog->budget, &catalog->objects);
    intern_free(&catalog->keys);
    intern_free(&catalog->texts);
}

static void add_bytes(struct object_size *size, uint64_t bytes)
{
    if (__builtin_add_overflow(size->bytes_allocated, bytes, &size->bytes_allocated))
        size->bytes_allocated = UINT64_MAX;
    size->live_bytes += bytes;
    if (size->live_bytes > size->peak_live_bytes)
        size->peak_live_bytes = size->live_bytes;
}

/* A thread's whole stack is no record. */
static bool has_events(const struct object *object)
{
    return object->kind != OBJECT_STACK || object->instruction != TRACE_NONE;
}

void catalog_allocate(struct catalog *catalog, uint32_t number, uint64_t bytes, uint64_t time)
{
    struct object *object = &catalog->objects.items[number];
    object->size.allocations++;
    if (object->life.first_allocation == OBJECT_NEVER) {
        object->life.first_allocation = (int64_t)time;
        object->first_event = has_events(object) ? ++catalog->events : 0;
    }
    add_bytes(&object->size, bytes);
}

void catalog_resize(struct catalog *catalog, uint32_t number, uint64_t bytes, uint64_t new_bytes)
{
    struct object_size *size = &catalog->objects.items[number].size;
    size->resizes++;
    if (new_bytes > bytes)
        add_bytes(size, new_bytes - bytes);
    else
        size->live_bytes -= bytes - new_bytes;
}

void catalog_release(struct catalog *catalog, uint32_t number, uint64_t bytes, uint64_t time)
{
    struct object *object = &catalog->objects.items[number];
    object->size.live_bytes -= bytes;
    object->life.last_release = (int64_t)time;
    object->release_event = has_events(object) ? ++catalog->events : 0;
}

void catalog_move(struct catalog *catalog, uint32_t from, uint32_t to, uint64_t bytes,
                  uint64_t time)
{
    struct object_size *size = &catalog->objects.items[from].size;
    if (size->peak_live_bytes == size->live_bytes && size->bytes_allocated == size->live_bytes)
        size->peak_live_bytes -= bytes;
    size->allocations--;
    size->bytes_allocated -= bytes;
    size->live_bytes -= bytes;
    catalog_allocate(catalog, to, bytes, time);
}
