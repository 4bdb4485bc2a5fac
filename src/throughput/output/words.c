#include "throughput/output/words.h"

#include "isa/a64.h"

#include <Zydis/Zydis.h>
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

const struct loop_mark loop_marks[] = {
    {ROW_UNKNOWN, 'X', true, "unknown", "unknown to the model: one issue slot, no port, no time"},
    {ROW_ABSENT, '!', true, "absent", "this core does not have the instruction"},
    {ROW_COMPOSED, '+', true, "composed", "composed of the register form and the access"},
    {ROW_ROUGH, '~', true, "rough",
     "microcode, a time that depends much on the data, or incomplete data of yours"},
    {ROW_NOT_FORWARDED, 'W', true, "not_forwarded", "waits for a store to reach the cache"},
    {ROW_FORWARDED, 'S', false, "forwarded", "loads what the kernel stored"},
    {ROW_FUSED, 'F', false, "fused", "fused with the next instruction"},
    {ROW_ELIMINATED, 'E', false, "eliminated", "a move that the renamer does"},
    {ROW_IDIOM, 'Z', false, "idiom", "an idiom that waits for no register"},
    {ROW_UNLAMINATED, 'U', false, "unlaminated", "its micro-fused pair is split before issue"},
    {ROW_STACK_SYNC, 'K', false, "stack_sync", "the stack engine adds a micro-op before it"},
    {ROW_SPLIT, 'L', false, "split", "crosses cache lines if its base is aligned"},
    {0},
};

__attribute__((format(printf, 2, 3))) static void warn(struct loop_warnings *warnings,
                                                       const char *format, ...)
{
    if (warnings->count == LOOP_MAX_WARNINGS)
        return;
    char *text = warnings->items[warnings->count++];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, LOOP_SENTENCE_SIZE, format, arguments);
    va_end(arguments);
    loop_clean_text(text);
}

static void warn_of_model(const struct loop_view *view, struct loop_warnings *warnings)
{
    const struct uarch *uarch = view->uarch;
    const struct prediction *prediction = view->prediction;
    if (uarch->host_note[0])
        warn(warnings, "%s", uarch->host_note);
    if (view->model_note)
        warn(warnings, "%s", view->model_note);
    if (uarch->borrowed_from)
        warn(warnings, "the model of %s is borrowed: it has the tables of %s", uarch->name,
             uarch->borrowed_from);
    if (!uarch->validated)
        warn(warnings, "the model of %s is unvalidated: it has not been compared with timed loops",
             uarch->name);
    if (prediction->unknown_count)
        warn(warnings, "unknown instructions, which count as free: %zu of %zu (%.0f%%)",
             prediction->unknown_count, prediction->instruction_count,
             100 * prediction->unknown_ratio);
    if (prediction->absent_count)
        warn(warnings, "%s does not have %zu of the instructions, so it cannot run this code",
             uarch->name, prediction->absent_count);
    if (prediction->rough_count)
        warn(warnings, "instructions whose cost is only roughly known: %zu",
             prediction->rough_count);
}

static void warn_of_flow(const struct kernel *kernel, struct loop_warnings *warnings)
{
    const struct kernel_instruction *last = kernel->instructions.items;
    last += kernel->instructions.count - 1;
    bool calls = false, skips = false, repeats = false;
    ARRAY_EACH (at, &kernel->instructions) {
        calls |= at->flow == FLOW_CALL || at->flow == FLOW_INDIRECT_CALL || at->flow == FLOW_SYSTEM;
        if (at == last || (at->flow != FLOW_BRANCH && at->flow != FLOW_JUMP))
            continue;
        skips |= at->target > at[1].address && at->target <= last->address;
        repeats |= at->target < at->address && at->target >= kernel->instructions.items->address;
    }
    if (calls)
        warn(warnings, "the code makes calls, and the time spent in them is not counted");
    if (skips)
        warn(warnings, "the code has several paths, and all their instructions are counted");
    if (repeats)
        warn(warnings, "the code holds a loop, whose body is counted once");
}

static void warn_of_input(const struct loop_view *view, struct loop_warnings *warnings)
{
    if (view->region->choice == CHOSEN_WHOLE)
        warn(warnings, "no markers and no loop were found, so the whole %s is taken",
             view->region->function ? "function" : "code");
    if (view->region->stray_line)
        warn(warnings, "line %u is no part of the listing, and is left out",
             view->region->stray_line);
    if (view->region->is_unrelocated)
        warn(warnings, "a listing of an object lacks the addresses of variables, so dependencies "
                       "through them may be wrong; give the object itself");
    if (view->input->warning)
        warn(warnings, "%s", view->input->warning);
}

void loop_find_warnings(const struct loop_view *view, struct loop_warnings *warnings)
{
    warnings->count = 0;
    if (view->input)
        warn_of_input(view, warnings);
    warn_of_flow(view->kernel, warnings);
    warn_of_model(view, warnings);
    if (view->measure_note)
        warn(warnings, "%s", view->measure_note);
}

static void name_ports(const struct uarch *uarch, port_set ports, char *end)
{
    for (const char *joint = " on "; ports;) {
        end = stpcpy(stpcpy(end, joint), uarch->ports[__builtin_ctzll(ports)]);
        ports &= ports - 1;
        joint = ports & (ports - 1) ? ", " : " and ";
    }
}

void loop_describe_bottleneck(const struct loop_view *view, char text[LOOP_SENTENCE_SIZE])
{
    const struct prediction *prediction = view->prediction;
    char *end = stpcpy(text, prediction_limit_texts[prediction->bottleneck].words);
    if (prediction->bottleneck == LIMIT_PORTS)
        name_ports(view->uarch, prediction->busiest_ports, end);
    else if (prediction->bottleneck == LIMIT_ISSUE)
        sprintf(end, " (%zu slots, %d a cycle)", prediction->slots,
                view->uarch->parameters.issue_width);
    else if (prediction->bottleneck == LIMIT_DEPENDENCIES && prediction->chain_count)
        stpcpy(end, prediction->chains->through_memory ? " through memory" : " through registers");
}

static void disassemble_x86(const struct kernel_instruction *instruction, char *text)
{
    ZydisDecoder decoder;
    ZydisFormatter formatter;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
    formatter.hex_uppercase = false;
    formatter.force_relative_riprel = true;
    formatter.imm_signedness = ZYDIS_SIGNEDNESS_AUTO;
    formatter.addr_padding_absolute = formatter.addr_padding_relative = ZYDIS_PADDING_DISABLED;
    formatter.disp_padding = formatter.imm_padding = ZYDIS_PADDING_DISABLED;
    if (ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, instruction->bytes, instruction->length,
                                            &decoded, operands)))
        ZydisFormatterFormatInstruction(&formatter, &decoded, operands,
                                        decoded.operand_count_visible, text, LOOP_TEXT_SIZE,
                                        instruction->address, NULL);
}

static void disassemble_a64(const struct kernel_instruction *instruction, char *text)
{
    uint32_t word;
    memcpy(&word, instruction->bytes, sizeof word);
    struct a64_instruction decoded;
    if (a64_decode(word, &decoded))
        a64_format(&decoded, instruction->address, text);
}

static const struct loop_row *row_at(const struct loop_view *view, size_t index)
{
    const struct loop_region *region = view->region;
    return region && index < region->rows.count ? &region->rows.items[index] : NULL;
}

const char *loop_row_text(const struct loop_view *view, size_t index, char buffer[LOOP_TEXT_SIZE])
{
    const struct loop_row *row = row_at(view, index);
    if (row && row->text)
        return row->text;
    const struct kernel_instruction *instruction = &view->kernel->instructions.items[index];
    stpcpy(buffer, "?");
    if (view->uarch->isa == UARCH_X86)
        disassemble_x86(instruction, buffer);
    else
        disassemble_a64(instruction, buffer);
    return buffer;
}

uint32_t loop_row_line(const struct loop_view *view, size_t index)
{
    const struct loop_row *row = row_at(view, index);
    return row ? row->line : 0;
}

const char *loop_row_place(const struct loop_view *view, size_t index, char buffer[LOOP_TEXT_SIZE])
{
    uint32_t line = loop_row_line(view, index);
    if (line)
        sprintf(buffer, "%u", line);
    else
        sprintf(buffer, "0x%" PRIx64, view->kernel->instructions.items[index].address);
    return buffer;
}

const char *loop_region_place(const struct loop_view *view, char buffer[LOOP_TEXT_SIZE])
{
    const struct loop_region *region = view->region;
    const struct kernel_instruction *first = view->kernel->instructions.items;
    if (!region || !region->first_line)
        sprintf(buffer, "0x%" PRIx64 "-0x%" PRIx64, first->address,
                first[view->kernel->instructions.count - 1].address);
    else if (region->first_line == region->last_line)
        sprintf(buffer, "line %u", region->first_line);
    else
        sprintf(buffer, "lines %u-%u", region->first_line, region->last_line);
    return buffer;
}

void loop_put_quoted(const char *text, FILE *out)
{
    putc_unlocked('"', out);
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            putc_unlocked('\\', out);
        putc_unlocked((unsigned char)*text < ' ' ? '?' : *text, out);
    }
    putc_unlocked('"', out);
}

void loop_put_integer(uint64_t value, FILE *out)
{
    char digits[20];
    size_t count = 0;
    do
        digits[count++] = '0' + value % 10;
    while (value /= 10);
    while (count)
        putc_unlocked(digits[--count], out);
}

void loop_put_number(double value, FILE *out)
{
    enum { SCALE = 10000 };
    uint64_t scaled = value > 0 ? (value < 1e14 ? value : 1e14) * SCALE + 0.5 : 0;
    loop_put_integer(scaled / SCALE, out);
    putc_unlocked('.', out);
    unsigned rest = scaled % SCALE;
    do {
        putc_unlocked('0' + rest * 10 / SCALE, out);
        rest = rest * 10 % SCALE;
    } while (rest);
}
