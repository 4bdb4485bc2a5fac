#include "analysis/pipeline/code_book.h"

#include <string.h>

/* Adds items to a table that analyses read, and returns the first or NULL. */
#define extend_shared(book, table, n)                                                              \
    ((book)->has_grown = true,                                                                     \
     (book)->table.count + (n) <= (book)->table.capacity                                           \
         ? array_extend(&(book)->table, n)                                                         \
         : ((book)->before_move((book)->context),                                                  \
            (__typeof__((book)->table.items))publish(book, array_extend(&(book)->table, n))))

static void *publish(struct code_book *book, void *added)
{
    *book->code = (struct trace_code){
        .instructions = book->instructions.items,
        .sites = book->sites.items,
        .blocks = book->blocks.items,
        .members = book->members.items,
        .block_work = book->block_work.items,
        .function_instructions = book->function_instructions.items,
    };
    return added;
}

static uint32_t no_memory(struct code_book *book)
{
    (void)error_no_memory(&book->error);
    return TRACE_NONE;
}

void code_book_free(struct code_book *book)
{
    array_free(&book->instructions);
    array_free(&book->sites);
    array_free(&book->blocks);
    array_free(&book->block_work);
    array_free(&book->members);
    array_free(&book->function_instructions);
    array_free(&book->entries);
    array_free(&book->splits);
    intern_free(&book->instruction_keys);
    intern_free(&book->function_keys);
    intern_free(&book->block_keys);
}

struct trace_sizes code_book_sizes(const struct code_book *book)
{
    return (struct trace_sizes){book->instructions.count, book->sites.count, book->blocks.count,
                                book->function_instructions.count};
}

static uint32_t number_function(struct code_book *book, struct place function, uint32_t instruction)
{
    int32_t number = intern_add(&book->function_keys, &function, sizeof function);
    if (number < 0)
        return no_memory(book);
    if ((size_t)number == book->function_instructions.count) {
        uint32_t *added = extend_shared(book, function_instructions, 1);
        if (!added)
            return no_memory(book);
        *added = instruction;
    }
    return number;
}

static uint32_t add_instruction(struct code_book *book, struct trace_instruction instruction,
                                const struct trace_work *work)
{
    uint32_t number = book->instructions.count;
    struct resolved_code resolved = {.is_in_scope = true};
    if (book->resolver &&
        resolver_code_at(book->resolver, instruction.place, &resolved, &book->error))
        return TRACE_NONE;
    if (!book->wants_functions)
        resolved = (struct resolved_code){.is_in_scope = resolved.is_in_scope};
    instruction.is_entry = resolved.is_entry;
    instruction.function = number_function(book, resolved.function, number);

    struct book_entry entry = {*work, {TRACE_NONE, TRACE_NONE}, resolved.is_in_scope};
    if (instruction.function == TRACE_NONE || !array_push(&book->entries, entry))
        return no_memory(book);
    struct trace_instruction *added = extend_shared(book, instructions, 1);
    if (!added)
        return no_memory(book);
    *added = instruction;
    return number;
}

uint32_t code_book_instruction(struct code_book *book, const struct trace_instruction *instruction,
                               const struct trace_work *work)
{
    struct __attribute__((packed)) {
        uint64_t address;
        struct place place;
        struct trace_work work;
        uint8_t length, flow, has_bytes, bytes[TRACE_MAX_INSTRUCTION_BYTES];
    } key = {instruction->address, instruction->place,     *work, instruction->length,
             instruction->flow,    instruction->has_bytes, {0}};
    if (key.has_bytes)
        memcpy(key.bytes, instruction->bytes,
               key.length < sizeof key.bytes ? key.length : sizeof key.bytes);

    int32_t number = intern_add(&book->instruction_keys, &key, sizeof key);
    if (number < 0)
        return no_memory(book);
    return (size_t)number < book->instructions.count ? (uint32_t)number
                                                     : add_instruction(book, *instruction, work);
}

uint32_t code_book_site(struct code_book *book, uint32_t instruction, bool is_store)
{
    uint32_t *number = &book->entries.items[instruction].sites[is_store];
    if (*number == TRACE_NONE) {
        struct trace_site *added = extend_shared(book, sites, 1);
        if (!added)
            return no_memory(book);
        *added = (struct trace_site){instruction, is_store};
        *number = book->sites.count - 1;
    }
    return *number;
}

static uint32_t add_block(struct code_book *book, uint32_t first_member, uint32_t count)
{
    struct trace_work *work = extend_shared(book, block_work, 1);
    struct trace_block *block = work ? extend_shared(book, blocks, 1) : NULL;
    if (!block)
        return no_memory(book);
    const uint32_t *members = book->members.items + first_member;
    for (uint32_t i = 0; i < count; i++)
        trace_work_add(work, &book->entries.items[members[i]].work, 1);

    const struct trace_instruction *first = &book->instructions.items[members[0]];
    const struct trace_instruction *last = &book->instructions.items[members[count - 1]];
    *block = (struct trace_block){
        .address = first->address,
        .bytes = last->address - first->address + (last->length ? last->length : 1),
        .instruction_count = count,
        .first_member = first_member,
        .function = first->function,
        .flow = last->flow,
        .is_entry = first->is_entry,
    };
    return book->blocks.count - 1;
}

uint32_t code_book_block(struct code_book *book, const uint32_t *instructions, uint32_t count)
{
    int32_t number = intern_add(&book->block_keys, instructions, count * sizeof *instructions);
    if (number < 0 || book->members.count + count > UINT32_MAX)
        return no_memory(book);
    if ((size_t)number < book->blocks.count)
        return number;
    /* The key is a copy, so `instructions` may have pointed into the table that now moves. */
    uint32_t *members = extend_shared(book, members, count);
    if (!members)
        return no_memory(book);
    memcpy(members, intern_key(&book->block_keys, number, NULL), count * sizeof *members);
    return add_block(book, book->members.count - count, count);
}

/* Parts share the members of the whole, so all cuts of a long block take only linear room. */
static uint32_t number_part(struct code_book *book, uint32_t first_member, uint32_t count)
{
    const uint32_t key[] = {TRACE_NONE, first_member, count};
    int32_t number = intern_add(&book->block_keys, key, sizeof key);
    if (number < 0)
        return no_memory(book);
    return (size_t)number < book->blocks.count ? (uint32_t)number
                                               : add_block(book, first_member, count);
}

const struct split *code_book_split(struct code_book *book, uint32_t block, uint32_t count)
{
    struct trace_block whole = book->blocks.items[block];
    uint32_t member = whole.first_member + count;
    if (member >= book->splits.count &&
        !array_extend(&book->splits, member + 1 - book->splits.count)) {
        no_memory(book);
        return NULL;
    }
    struct split *split = &book->splits.items[member];
    if (split->whole == block && split->first != split->second)
        return split;
    uint32_t first = number_part(book, whole.first_member, count);
    uint32_t second =
        first == TRACE_NONE ? first : number_part(book, member, whole.instruction_count - count);
    if (second == TRACE_NONE)
        return NULL;
    *split = (struct split){block, first, second};
    return split;
}
