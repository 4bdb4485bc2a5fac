#include "models.h"

#include <stdio.h>
#include <string.h>

struct uarch *open_model(const char *name)
{
    struct uarch *uarch = NULL;
    struct error error;
    if (uarch_open(name, &uarch, &error) < 0)
        fail_msg("%s", error.message);
    return uarch;
}

struct decoded decode_hex(const char *hex)
{
    uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
    size_t size = strlen(hex) / 2;
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)strtoul((char[]){hex[2 * i], hex[2 * i + 1], 0}, NULL, 16);
    ZydisDecoder decoder;
    struct decoded decoded;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    assert_true(ZYAN_SUCCESS(
        ZydisDecoderDecodeFull(&decoder, bytes, size, &decoded.instruction, decoded.operands)));
    assert_int_equal(decoded.instruction.length, size);
    return decoded;
}

const char *describe(const struct uarch *uarch, const struct form_cost *cost)
{
    static char text[4096];
    char *end = text + sprintf(text, "%g+%g %u:", cost->latency, cost->load_latency, cost->slots);
    for (const struct port_use *use = cost->uses; use < cost->uses + cost->use_count; use++) {
        end += use->cycles == 1 ? sprintf(end, " ") : sprintf(end, " %g*", use->cycles);
        for (port_set rest = use->ports; rest; rest &= rest - 1)
            end += sprintf(end, "%s%s", rest == use->ports ? "" : "|",
                           uarch->ports[__builtin_ctzll(rest)]);
    }
    sprintf(end, "%s%s", cost->flags & COST_INDEPENDENT ? " independent" : "",
            cost->flags & COST_COMPOSED ? " composed" : "");
    return text;
}

static const char *describe_result(const struct uarch *uarch, bool found,
                                   const struct form_cost *cost)
{
    return found ? describe(uarch, cost) : cost->flags & COST_ABSENT ? "absent" : "unknown";
}

const char *describe_key(const struct uarch *uarch, const char *key)
{
    struct form_cost cost;
    return describe_result(uarch, uarch_find(uarch, key, &cost), &cost);
}

const char *describe_hex(const struct uarch *uarch, const char *hex)
{
    struct decoded decoded = decode_hex(hex);
    struct form_cost cost;
    char key[UARCH_KEY_SIZE];
    bool found = uarch_x86_cost(uarch, &decoded.instruction, decoded.operands, &cost, key);
    return describe_result(uarch, found, &cost);
}
