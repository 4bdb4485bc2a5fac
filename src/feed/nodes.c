/* Finds or makes the node for an instruction, and describes it to the pipeline. */
#include <string.h>

#include "feed/state.h"

enum { FIRST_LATEST_BITS = 8, NODES_PER_CHUNK = 128 };

static const uint8_t isa_flows[FEED_FLOW_COUNT] = {
    [FEED_FLOW_BRANCH] = FLOW_BRANCH,
    [FEED_FLOW_JUMP] = FLOW_JUMP,
    [FEED_FLOW_INDIRECT_JUMP] = FLOW_INDIRECT_JUMP,
    [FEED_FLOW_CALL] = FLOW_CALL,
    [FEED_FLOW_INDIRECT_CALL] = FLOW_INDIRECT_CALL,
    [FEED_FLOW_RETURN] = FLOW_RETURN,
    [FEED_FLOW_SYSTEM] = FLOW_SYSTEM,
};

static bool resize_latest(struct process *process, unsigned bits)
{
    struct node **old = process->latest, **latest = calloc((size_t)1 << bits, sizeof *latest);
    if (!latest)
        return false;
    size_t old_size = old ? (size_t)1 << process->latest_bits : 0;
    process->latest = latest;
    process->latest_bits = bits;
    for (size_t i = 0; i < old_size; i++)
        if (old[i])
            *node_slot(process, old[i]->address) = old[i];
    free(old);
    return true;
}

bool nodes_create(struct process *process)
{
    return resize_latest(process, FIRST_LATEST_BITS);
}

void nodes_free(struct process *process)
{
    for (size_t i = 0; i < process->nodes.count; i += NODES_PER_CHUNK)
        free(process->nodes.items[i]);
    array_free(&process->nodes);
    intern_free(&process->node_keys);
    free(process->latest);
}

/* Nodes lie in the order of their first runs, which is about that of their later ones. */
static struct node *allocate(struct process *process)
{
    size_t count = process->nodes.count;
    if (2 * (count + 1) > (size_t)1 << process->latest_bits &&
        !resize_latest(process, process->latest_bits + 1))
        return NULL;
    if (!array_push(&process->nodes, NULL))
        return NULL;
    struct node *node = count % NODES_PER_CHUNK ? process->nodes.items[count - 1] + 1
                                                : malloc(NODES_PER_CHUNK * sizeof *node);
    process->nodes.items[count] = node;
    process->nodes.count -= !node;
    return node;
}

/* Without an encoding, the binary may still say which accesses are the stack's or a gather's. */
static void guess_shapes(const struct feed *feed, struct node *node)
{
    const struct binary_code *code = binaries_code_at(&feed->binaries, ANY_BINARY, node->address);
    struct encoding encoding;
    if (code && feed->binaries.all.items[code->binary].is_x86_64 && node->length &&
        node->length <= code->size - (node->address - code->address) &&
        encoding_decode(code->bytes + (node->address - code->address), node->length, &encoding)) {
        node->shapes[false] |= encoding.shapes[false] & ~SHAPE_MASKED;
        node->shapes[true] |= encoding.shapes[true] & ~SHAPE_MASKED;
    }
    if (node->flow == FLOW_CALL || node->flow == FLOW_INDIRECT_CALL)
        node->shapes[true] |= SHAPE_STACK;
    if (node->flow == FLOW_RETURN)
        node->shapes[false] |= SHAPE_STACK;
}

static void describe(const struct feed *feed, struct node *node, struct feed_record record)
{
    const struct encoding *encoding = node_encoding(feed, node);
    unsigned flow = record.flow & ~FLOW_OUTCOME;
    node->place = binaries_place(&feed->binaries, node->address);
    node->length = encoding ? encoding->length : clipped_size(record.address, record.size);
    node->flow = encoding ? encoding->flow : isa_flows[flow];
    node->knows_flow = encoding || flow != FEED_FLOW_UNKNOWN;
    node->shapes[false] = encoding ? encoding->shapes[false] : 0;
    node->shapes[true] = (encoding ? encoding->shapes[true] : 0) | SHAPE_STORE;
    if (!encoding)
        guess_shapes(feed, node);
}

/* If the pipeline has failed, the counting goes on without it. */
static void introduce(const struct feed *feed, struct node *node)
{
    struct pipeline *pipeline = feed->fed.process->pipeline;
    const struct encoding *encoding = node_encoding(feed, node);
    struct trace_instruction instruction = {.address = node->address,
                                            .place = node->place,
                                            .length = node->length,
                                            .flow = node->flow,
                                            .has_bytes = encoding};
    struct trace_work work = {0};
    if (encoding) {
        memcpy(instruction.bytes, encoding->bytes, encoding->length);
        work = encoding_fixed_work(encoding, feed_has_accesses(feed));
    }
    node->instruction = pipeline_instruction(pipeline, &instruction, &work);
    node->is_in_scope = pipeline_is_in_scope(pipeline, node->instruction);
    if (node->is_in_scope)
        node->function = pipeline_code(pipeline)->instructions[node->instruction].function;
}

static bool makes_transfers(enum isa_flow flow)
{
    return flow == FLOW_CALL || flow == FLOW_INDIRECT_CALL || flow == FLOW_RETURN ||
           flow == FLOW_INDIRECT_JUMP;
}

static struct node *create(struct feed *feed, struct feed_record record, int32_t encoding)
{
    struct process *process = feed->fed.process;
    if (++feed->fed.node_count > feed->most_nodes) {
        feed_fail(feed, "there are more than %zu distinct instructions, and memory for no more",
                  feed->most_nodes);
        return NULL;
    }
    struct node *node = allocate(process);
    if (!node) {
        feed_no_memory(feed);
        return NULL;
    }
    *node = feed->nowhere;
    node->address = record.address;
    node->owner = feed->fed.thread;
    node->number = process->nodes.count - 1;
    node->encoding = encoding;
    node->is_new = true;
    describe(feed, node, record);
    introduce(feed, node);
    node->ends_block = node->flow != FLOW_NEXT || !node->length || !node->is_in_scope ||
                       node->address + node->length < node->address;
    node->is_simple =
        node->is_in_scope && !((process->needs & NEEDS_TRANSFERS) && makes_transfers(node->flow));
    return node;
}

static int32_t encoding_for(const struct feed *feed, struct feed_record record)
{
    const uint64_t key[] = {feed->fed.pid, record.address};
    int32_t entry = intern_find(&feed->encoded_keys, key, sizeof key);
    if (entry < 0)
        return NO_ENCODING;
    int32_t number = feed->encoded.items[entry];
    uint8_t length = feed->encodings.items[number].length;
    bool fits = length && clipped_size(record.address, length) == length;
    return fits && (!record.size || record.size == length) ? number : NO_ENCODING;
}

static struct node *find_version(struct feed *feed, struct feed_record record)
{
    struct process *process = feed->fed.process;
    int32_t encoding = encoding_for(feed, record);
    const uint64_t key[] = {record.address, guard_of(record), encoding};
    int32_t number = intern_add(&process->node_keys, key, sizeof key);
    if (number < 0) {
        feed_no_memory(feed);
        return NULL;
    }
    struct node *node = (size_t)number < process->nodes.count ? process->nodes.items[number]
                                                              : create(feed, record, encoding);
    if (!node)
        return NULL;
    struct node **slot = node_slot(process, record.address);
    if (*slot)
        (*slot)->guard = 0;
    node->guard = guard_of(record);
    return *slot = node;
}

struct node *node_find(struct feed *feed, struct feed_record record)
{
    struct node *node = *node_slot(feed->fed.process, record.address);
    if (!node || node->guard != guard_of(record))
        node = find_version(feed, record);
    return node && node_adopt(feed, node) ? node : NULL;
}

static int32_t number_encoding(struct feed *feed, const uint8_t *bytes, size_t length)
{
    int32_t number = intern_add(&feed->encoding_keys, bytes, length);
    if ((size_t)number != feed->encodings.count)
        return number;
    struct encoding *encoding = array_extend(&feed->encodings, 1);
    if (!encoding)
        return -1;
    encoding_decode(bytes, length, encoding);
    return number;
}

static void retire_node(struct feed *feed, uint64_t address)
{
    struct feed_history *fed = &feed->fed;
    int32_t process = intern_find(&fed->process_keys, &fed->pid, sizeof fed->pid);
    struct node *node = process < 0 ? NULL : *node_slot(fed->processes.items[process], address);
    if (node)
        node->guard = 0;
}

int feed_set_encoding(struct feed *feed, uint64_t address, const uint8_t *bytes, size_t length,
                      struct error *error)
{
    if (feed_status(feed, error))
        return -1;
    const uint64_t key[] = {feed->fed.pid, address};
    int32_t number = number_encoding(feed, length ? bytes : (const uint8_t *)"", length);
    int32_t entry = number < 0 ? -1 : intern_add(&feed->encoded_keys, key, sizeof key);
    if (entry < 0 ||
        ((size_t)entry == feed->encoded.count && !array_push(&feed->encoded, NO_ENCODING))) {
        /* These tables outlast a reset, so they must not stay half changed. */
        feed_forget_encodings(feed);
        feed_no_memory(feed);
    } else if (feed->encoded.items[entry] != number) {
        feed->encoded.items[entry] = number;
        retire_node(feed, address);
    }
    return feed_status(feed, error);
}

void feed_forget_encodings(struct feed *feed)
{
    intern_free(&feed->encoding_keys);
    array_free(&feed->encodings);
    intern_free(&feed->encoded_keys);
    array_free(&feed->encoded);
}
