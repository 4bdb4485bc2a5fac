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

uint32_t catalog_find(struct catalog *catalog, const struct object_name *name)
{
    struct object object = {name->kind, name->instruction, name->address,
                            .life = {OBJECT_NEVER, OBJECT_NEVER, OBJECT_NEVER, OBJECT_NEVER}};
    if (!table_reserve(catalog->budget, &catalog->objects, (size_t)catalog->count + 2) ||
        !keep_text(catalog, name->name, &object.name) ||
        !keep_text(catalog, name->module, &object.module))
        return NO_OBJECT;
    uint32_t number = intern_add(&catalog->keys, &object, offsetof(struct object, size)) + 1;
    if (number != NO_OBJECT && number >= catalog->count) {
        catalog->objects.items[number] = object;
        catalog->count = number + 1;
    }
    return number;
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

void catalog_allocate(struct catalog *catalog, uint32_t number, uint64_t bytes, uint64_t time)
{
    struct object *object = &catalog->objects.items[number];
    if (object->size.allocations++ == 0)
        object->life.first_allocation = (int64_t)time;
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
}
