#include "ir/pass/helpers.h"

#include "ir/abi.h"
#include "ir/pass/emit.h"
#include "ir/pass/selection.h"

#define THREAD_FIELD(name) offsetof(struct sonde_ir_thread, name)
#define RING_FIELD(name) offsetof(struct sonde_ir_ring, name)

LLVMValueRef emit_counters_address(struct pass *pass, uint64_t field)
{
    LLVMValueRef ours = emit_load(pass, pass->i64, emit_thread(pass), field);
    LLVMValueRef offset =
        emit_load(pass, pass->i64, pass->unit, offsetof(struct sonde_ir_unit, counters));
    return LLVMBuildAdd(pass->builder, ours, offset, "");
}

/* Whether the thread is traced or not. */
static LLVMValueRef emit_any_counters_address(struct pass *pass)
{
    LLVMValueRef tracing = emit_load(pass, pass->i64, emit_thread(pass), THREAD_FIELD(tracing));
    return LLVMBuildAdd(pass->builder, tracing, emit_counters_address(pass, THREAD_FIELD(counting)),
                        "");
}

LLVMValueRef emit_ring(struct pass *pass)
{
    return emit_load(pass, pass->pointer, emit_thread(pass), THREAD_FIELD(ring));
}

void emit_header(struct pass *pass, LLVMValueRef record, LLVMValueRef block)
{
    LLVMValueRef first =
        emit_load(pass, pass->i32, pass->unit, offsetof(struct sonde_ir_unit, first_block));
    emit_store(pass, LLVMBuildAdd(pass->builder, first, block, ""), record, 0);
}

void emit_record_word(struct pass *pass, LLVMValueRef record, unsigned word, LLVMValueRef value)
{
    LLVMSetAlignment(emit_store(pass, value, record, record_size(word - 1)), 4);
}

void emit_commit(struct pass *pass, LLVMValueRef ring, LLVMValueRef end)
{
    LLVMValueRef store = emit_store(pass, end, ring, RING_FIELD(cursor));
    if (!pass->is_x86) /* where stores are seen in order anyway */
        LLVMSetOrdering(store, LLVMAtomicOrderingRelease);
}

static LLVMBasicBlockRef new_block(struct pass *pass)
{
    LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInsertBlock(pass->builder));
    return LLVMAppendBasicBlockInContext(pass->context, function, "");
}

static LLVMValueRef parameter(struct pass *pass, unsigned index)
{
    return LLVMGetParam(LLVMGetBasicBlockParent(LLVMGetInsertBlock(pass->builder)), index);
}

static void emit_enter(struct pass *pass)
{
    emit_runtime_call(pass, "sonde_ir_enter", pass->nothing, VALUES(pass->unit));
}

/* Starts a loop that the caller closes, at the builder's new position, if `is_ready` fails. */
static LLVMBasicBlockRef begin_retry(struct pass *pass)
{
    LLVMBasicBlockRef retry = new_block(pass);
    LLVMBuildBr(pass->builder, retry);
    LLVMPositionBuilderAtEnd(pass->builder, retry);
    return retry;
}

static void retry_unless(struct pass *pass, LLVMValueRef is_ready, LLVMBasicBlockRef retry,
                         void (*emit_remedy)(struct pass *))
{
    LLVMBasicBlockRef ready = new_block(pass), remedy = new_block(pass);
    expect_true(LLVMBuildCondBr(pass->builder, is_ready, ready, remedy));
    LLVMPositionBuilderAtEnd(pass->builder, remedy);
    emit_remedy(pass);
    LLVMBuildBr(pass->builder, retry);
    LLVMPositionBuilderAtEnd(pass->builder, ready);
}

static LLVMValueRef emit_ready_counters(struct pass *pass)
{
    LLVMBasicBlockRef retry = begin_retry(pass);
    LLVMValueRef address = emit_any_counters_address(pass);
    retry_unless(pass, LLVMBuildICmp(pass->builder, LLVMIntSGT, address, number(pass, 0), ""),
                 retry, emit_enter);
    return address;
}

static void emit_make_room(struct pass *pass)
{
    emit_runtime_call(pass, "sonde_ir_make_room", pass->nothing, NULL, 0);
}

static LLVMValueRef emit_reserve(struct pass *pass, LLVMValueRef *ring)
{
    LLVMBasicBlockRef retry = begin_retry(pass);
    *ring = emit_ring(pass);
    LLVMValueRef cursor = emit_load(pass, pass->pointer, *ring, RING_FIELD(cursor));
    LLVMValueRef limit = emit_load(pass, pass->pointer, *ring, RING_FIELD(limit));
    retry_unless(pass, LLVMBuildICmp(pass->builder, LLVMIntULT, cursor, limit, ""), retry,
                 emit_make_room);
    return cursor;
}

static void emit_count(struct pass *pass, LLVMValueRef counters, LLVMValueRef tag)
{
    LLVMValueRef index = LLVMBuildLShr(pass->builder, tag, number(pass, 32), "");
    LLVMValueRef base = LLVMBuildIntToPtr(pass->builder, counters, pass->pointer, "");
    emit_add_to(pass, LLVMBuildGEP2(pass->builder, pass->i64, base, VALUES(index), ""),
                number(pass, 1));
}

static void emit_finish(struct pass *pass, LLVMValueRef ring, LLVMValueRef record, LLVMValueRef end)
{
    LLVMValueRef tag = parameter(pass, 0);
    emit_header(pass, record, LLVMBuildTrunc(pass->builder, tag, pass->i32, ""));
    emit_count(pass, emit_any_counters_address(pass), tag);
    emit_commit(pass, ring, end);
    LLVMBuildRetVoid(pass->builder);
}

static void write_constructor(struct pass *pass)
{
    emit_enter(pass);
    LLVMBuildRetVoid(pass->builder);
}

static void write_prepare(struct pass *pass)
{
    LLVMValueRef address = emit_ready_counters(pass);
    LLVMValueRef tracing = emit_load(pass, pass->i64, emit_thread(pass), THREAD_FIELD(tracing));
    LLVMValueRef only_counts = LLVMBuildIsNull(pass->builder, tracing, "");
    LLVMBuildRet(pass->builder,
                 LLVMBuildSelect(pass->builder, only_counts, address, number(pass, 0), ""));
}

static void write_counters(struct pass *pass)
{
    LLVMBuildRet(pass->builder,
                 LLVMBuildIntToPtr(pass->builder, emit_ready_counters(pass), pass->pointer, ""));
}

static void write_reserve(struct pass *pass)
{
    LLVMValueRef ring;
    LLVMBuildRet(pass->builder, emit_reserve(pass, &ring));
}

static void write_finish(struct pass *pass)
{
    LLVMValueRef record = parameter(pass, 1);
    LLVMValueRef end =
        LLVMBuildGEP2(pass->builder, pass->i8, record, VALUES(parameter(pass, 2)), "");
    emit_finish(pass, emit_ring(pass), record, end);
}

static void write_short_record(struct pass *pass)
{
    unsigned words =
        LLVMCountParams(LLVMGetBasicBlockParent(LLVMGetInsertBlock(pass->builder))) - 1;
    LLVMValueRef ring, record = emit_reserve(pass, &ring);
    for (unsigned word = 1; word <= words; word++)
        emit_record_word(pass, record, word, parameter(pass, word));
    emit_finish(pass, ring, record, emit_offset(pass, record, record_size(words)));
}

/* Leaves the caller's builder where it is. */
static LLVMValueRef define(struct pass *pass, const char *name, LLVMTypeRef type,
                           void (*write)(struct pass *))
{
    enum { ASYNCHRONOUS = 2 };
    LLVMValueRef function = LLVMAddFunction(pass->module, name, type);
    LLVMSetLinkage(function, LLVMInternalLinkage);
    add_attribute(function, "nounwind");
    add_attribute(function, "noinline");
    LLVMAddAttributeAtIndex(
        function, LLVMAttributeFunctionIndex,
        LLVMCreateEnumAttribute(pass->context, attribute_kind("uwtable"), ASYNCHRONOUS));
    mark(pass, function);
    LLVMBuilderRef callers = pass->builder;
    pass->builder = LLVMCreateBuilderInContext(pass->context);
    LLVMPositionBuilderAtEnd(pass->builder,
                             LLVMAppendBasicBlockInContext(pass->context, function, ""));
    write(pass);
    LLVMDisposeBuilder(pass->builder);
    pass->builder = callers;
    return function;
}

static LLVMTypeRef returning(LLVMTypeRef result)
{
    return LLVMFunctionType(result, NULL, 0, false);
}

LLVMValueRef helper_constructor(struct pass *pass)
{
    return define(pass, "sonde.start", returning(pass->nothing), write_constructor);
}

LLVMValueRef helper_prepare(struct pass *pass)
{
    if (pass->helpers.prepare)
        return pass->helpers.prepare;
    pass->helpers.prepare = define(pass, "sonde.prepare", returning(pass->i64), write_prepare);
    /* Its callers can then leave their arguments in registers, and a leaf needs no frame. */
    if (pass->is_x86 || pass->is_aarch64)
        LLVMSetFunctionCallConv(pass->helpers.prepare, LLVMPreserveMostCallConv);
    return pass->helpers.prepare;
}

LLVMValueRef helper_counters(struct pass *pass)
{
    if (!pass->helpers.counters)
        pass->helpers.counters =
            define(pass, "sonde.counters", returning(pass->pointer), write_counters);
    return pass->helpers.counters;
}

LLVMValueRef helper_reserve(struct pass *pass)
{
    if (!pass->helpers.reserve)
        pass->helpers.reserve =
            define(pass, "sonde.reserve", returning(pass->pointer), write_reserve);
    return pass->helpers.reserve;
}

LLVMValueRef helper_finish(struct pass *pass)
{
    LLVMTypeRef parameters[] = {pass->i64, pass->pointer, pass->i64};
    if (!pass->helpers.finish)
        pass->helpers.finish =
            define(pass, "sonde.finish", LLVMFunctionType(pass->nothing, parameters, 3, false),
                   write_finish);
    return pass->helpers.finish;
}

LLVMValueRef helper_short_record(struct pass *pass, unsigned word_count)
{
    LLVMValueRef *helper = &pass->helpers.short_record[word_count];
    LLVMTypeRef parameters[SHORT_RECORD_WORDS + 1];
    for (unsigned i = 0; i <= word_count; i++)
        parameters[i] = pass->i64;
    if (!*helper)
        *helper = define(pass, "sonde.record",
                         LLVMFunctionType(pass->nothing, parameters, word_count + 1, false),
                         write_short_record);
    return *helper;
}
