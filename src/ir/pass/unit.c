#include "ir/pass/unit.h"

#include <unistd.h>

#include "ir/abi.h"
#include "ir/pass/helpers.h"

uint32_t unit_bytes_as_text(struct pass *pass, const char *bytes, size_t length)
{
    struct tables *tables = &pass->tables;
    int32_t number = intern_add(&tables->known_texts, bytes, length);
    if (number < 0)
        fail("out of memory");
    if ((size_t)number == tables->text_offsets.count) {
        APPEND(&tables->text_offsets, tables->text.count);
        memcpy(need_memory(array_extend(&tables->text, length + 1)), bytes, length);
    }
    return tables->text_offsets.items[number];
}

uint32_t unit_text(struct pass *pass, const char *text)
{
    return unit_bytes_as_text(pass, text, strlen(text));
}

static LLVMTypeRef unit_type(const struct pass *pass)
{
    enum { SPARE_WORDS = LENGTH_OF((struct sonde_ir_unit){0}.spare) };
    _Static_assert(offsetof(struct sonde_ir_unit, spare) == 40, "the fields below");
    LLVMTypeRef fields[] = {pass->i64,
                            pass->i32,
                            pass->i32,
                            pass->pointer,
                            pass->pointer,
                            pass->pointer,
                            LLVMArrayType2(pass->i64, SPARE_WORDS)};
    return LLVMStructTypeInContext(pass->context, fields, LENGTH_OF(fields), false);
}

void unit_begin(struct pass *pass)
{
    unit_text(pass, "");
    pass->unit = LLVMAddGlobal(pass->module, unit_type(pass), "sonde.unit");
    LLVMSetLinkage(pass->unit, LLVMInternalLinkage);
    LLVMSetAlignment(pass->unit, 8);
}

static struct ir_unit make_header(struct pass *pass)
{
    size_t length;
    const char *source = LLVMGetSourceFileName(pass->module, &length);
    struct ir_unit header = {.magic = IR_UNIT_MAGIC,
                             .version = IR_UNIT_VERSION,
                             .flags = (pass->options->is_byfl ? IR_UNIT_IS_BYFL : 0) |
                                      (pass->polls ? IR_UNIT_POLLS : 0),
                             .counter_count = pass->tables.counter_count,
                             .global_count = pass->tables.globals.count};
    header.source = unit_bytes_as_text(pass, source, length);
    header.target = unit_text(pass, LLVMGetTarget(pass->module));
    header.llvm_version = unit_text(pass, LLVM_VERSION_STRING);
    ARRAY_EACH (option, &pass->options->byfl_options)
        APPEND(&pass->tables.options, unit_text(pass, *option));
    return header;
}

typedef ARRAY(char) byte_list;

static void put_table(byte_list *bytes, enum ir_unit_table table, const void *items, size_t count,
                      size_t item_bytes)
{
    size_t offset = bytes->count, padded = (count * item_bytes + 7) & ~(size_t)7;
    if (offset + padded > INT32_MAX)
        fail("the module is too large: its description exceeds 2 GiB");
    if (count)
        memcpy(need_memory(array_extend(bytes, padded)), items, count * item_bytes);
    struct ir_unit *header = (struct ir_unit *)bytes->items;
    header->tables[table].offset = offset;
    header->tables[table].count = count;
    header->bytes = bytes->count;
}

static LLVMValueRef description(struct pass *pass)
{
    _Static_assert(sizeof(struct ir_unit) % 8 == 0, "tables are aligned");
    const struct tables *tables = &pass->tables;
    struct ir_unit header = make_header(pass);
    byte_list bytes = {0};
    memcpy(need_memory(array_extend(&bytes, sizeof header)), &header, sizeof header);
#define PUT(table, list) put_table(&bytes, table, (list).items, (list).count, sizeof *(list).items)
    PUT(IR_UNIT_TEXT, tables->text);
    PUT(IR_UNIT_CODE, tables->code);
    PUT(IR_UNIT_OPTIONS, tables->options);
    PUT(IR_UNIT_FUNCTIONS, tables->functions);
    PUT(IR_UNIT_LOCATIONS, tables->locations);
    PUT(IR_UNIT_INSTRUCTION_LOCATIONS, tables->instruction_locations);
    PUT(IR_UNIT_BLOCKS, tables->blocks);
    PUT(IR_UNIT_EDGES, tables->edges);
    PUT(IR_UNIT_SUMS, tables->sums);
    PUT(IR_UNIT_SITES, tables->sites);
    PUT(IR_UNIT_OBJECTS, tables->objects);
    PUT(IR_UNIT_ALIASES, tables->aliases);
#undef PUT
    LLVMValueRef constant =
        LLVMConstStringInContext2(pass->context, bytes.items, bytes.count, true);
    array_free(&bytes);
    return constant;
}

static LLVMValueRef add_constant(struct pass *pass, const char *name, LLVMValueRef contents)
{
    LLVMValueRef global = LLVMAddGlobal(pass->module, LLVMTypeOf(contents), name);
    LLVMSetLinkage(global, LLVMPrivateLinkage);
    LLVMSetGlobalConstant(global, true);
    LLVMSetAlignment(global, 8);
    LLVMSetInitializer(global, contents);
    return global;
}

static void add_constructor(struct pass *pass)
{
    enum { PRIORITY = 1 };
    ARRAY(LLVMValueRef) entries = {0};
    LLVMValueRef list = LLVMGetNamedGlobal(pass->module, "llvm.global_ctors");
    uint64_t count = list ? LLVMGetArrayLength2(LLVMGlobalGetValueType(list)) : 0;
    for (uint64_t i = 0; i < count; i++)
        APPEND(&entries, LLVMGetAggregateElement(LLVMGetInitializer(list), i));
    if (list)
        LLVMDeleteGlobal(list);
    LLVMValueRef fields[] = {LLVMConstInt(pass->i32, PRIORITY, false), helper_constructor(pass),
                             LLVMConstNull(pass->pointer)};
    LLVMValueRef ours = count ? LLVMConstNamedStruct(LLVMTypeOf(entries.items[0]), fields, 3)
                              : LLVMConstStructInContext(pass->context, fields, 3, false);
    APPEND(&entries, ours);
    LLVMValueRef contents = LLVMConstArray2(LLVMTypeOf(ours), entries.items, entries.count);
    list = LLVMAddGlobal(pass->module, LLVMTypeOf(contents), "llvm.global_ctors");
    LLVMSetLinkage(list, LLVMAppendingLinkage);
    LLVMSetInitializer(list, contents);
    array_free(&entries);
}

void unit_finish(struct pass *pass)
{
    const char *supervisor = pass->options->supervisor;
    LLVMValueRef fields[] = {LLVMConstNull(pass->i64),
                             LLVMConstNull(pass->i32),
                             LLVMConstInt(pass->i32, IR_UNIT_VERSION, false),
                             add_constant(pass, "sonde.description", description(pass)),
                             add_constant(pass, "sonde.globals",
                                          LLVMConstArray2(pass->pointer, pass->tables.globals.items,
                                                          pass->tables.globals.count)),
                             add_constant(pass, "sonde.supervisor",
                                          LLVMConstStringInContext2(pass->context, supervisor,
                                                                    strlen(supervisor), false)),
                             LLVMConstNull(LLVMStructGetTypeAtIndex(unit_type(pass), 6))};
    LLVMSetInitializer(pass->unit,
                       LLVMConstStructInContext(pass->context, fields, LENGTH_OF(fields), false));
    add_constructor(pass);
}
