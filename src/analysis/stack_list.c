/* A key is a word that says whether the stack is partial, and then its instructions. */
#include "analysis/stack_list.h"

#include <string.h>

#include "profile/stack_table.h"

int32_t stack_list_add(struct stack_list *list, const struct stack_capture *capture)
{
    uint32_t key[1 + STACK_MAX_SHOWN] = {capture->is_partial, TRACE_NONE};
    memcpy(key + 1, capture->instructions, capture->count * sizeof *key);
    return intern_add(&list->keys, key, (1 + (capture->count ? capture->count : 1)) * sizeof *key);
}

int stack_list_store(const struct stack_list *list, const struct table *table,
                     struct findings *findings, struct error *error)
{
    for (uint32_t stack = 0; stack < intern_count(&list->keys); stack++) {
        size_t size;
        const uint32_t *key = intern_key(&list->keys, (int32_t)stack, &size);
        for (size_t i = 1; i < size / sizeof *key; i++) {
            struct stack_frame_row row = {0, stack, (int32_t)key[i], key[0]};
            if (findings_add(findings, table, &row, error))
                return -1;
        }
    }
    return 0;
}

void stack_list_free(struct stack_list *list)
{
    intern_free(&list->keys);
}
