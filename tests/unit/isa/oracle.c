#include "oracle.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* `list` has a blank before and after each word. */
static bool is_among(const char *word, const char *list)
{
    char padded[40];
    snprintf(padded, sizeof padded, " %s ", word);
    return strstr(list, padded);
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static const char *without_v(const char *name)
{
    return name + (name[0] == 'v');
}

static bool is_x87(const char *name)
{
    return name[0] == 'f' && !starts_with(name, "fxsave") && !starts_with(name, "fxrstor") &&
           strcmp(name, "femms") != 0;
}

static bool is_3dnow(const char *name)
{
    return starts_with(name, "pf") || starts_with(name, "pi2f");
}

/* Such as vinsertf128 and vshuff32x4: the part from the f on, or NULL. */
static const char *chunk_spelling(const char *name)
{
    const char *f = strrchr(name, 'f');
    return name[0] == 'v' && f && (strcmp(f, "f128") == 0 || (isdigit(f[1]) && strchr(f, 'x')))
               ? f
               : NULL;
}

bool is_spelled_as_fp(const char *name)
{
    const char *bare = without_v(name);
    size_t length = strlen(bare);
    if (is_x87(name) || is_3dnow(name) || starts_with(bare, "cvt") || chunk_spelling(name) ||
        strstr(bare, "dup"))
        return true;
    if (length < 4 || !is_among(bare + length - 2, " ps pd ph ss sd sh "))
        return false;
    if (bare[0] == 'p') /* packed integers, but for the permutes */
        return starts_with(bare, "perm");
    return !is_among(bare, " clflush incsspd insd lodsd outsd psmash rdsspd scasd stosd tdpbssd "
                           "tdpbusd wrssd wrussd seamops ");
}

bool is_knights_corner_only(const char *name)
{
    return strstr(name, "fxpnt") || strstr(name, "hint") || strstr(name, "23ps") ||
           starts_with(name, "vloadunpack") || starts_with(name, "vmovnr") ||
           starts_with(name, "vgm") ||
           is_among(name, " vaddnpd vaddnps vaddsetsps vfixupnanpd vfixupnanps vfmadd233ps vlog2ps "
                          "vpermf32x4 vscaleps vsubrpd vsubrps ");
}

static unsigned element_bytes(char letter)
{
    return letter == 'h' ? 2 : letter == 's' ? 4 : 8;
}

static unsigned x87_memory_bytes(const struct form *form)
{
    static const uint8_t by_opcode_and_reg[8][8] = {
        {4, 4, 4, 4, 4, 4, 4, 4},   {4, 0, 4, 4, 28, 2, 28, 2}, {4, 4, 4, 4, 4, 4, 4, 4},
        {4, 4, 4, 4, 0, 10, 0, 10}, {8, 8, 8, 8, 8, 8, 8, 8},   {8, 8, 8, 8, 108, 0, 108, 2},
        {2, 2, 2, 2, 2, 2, 2, 2},   {2, 2, 2, 2, 10, 8, 10, 8},
    };
    if (form->opcode < 0xd8) /* fwait */
        return 0;
    unsigned bytes = by_opcode_and_reg[form->opcode - 0xd8][form->modrm >> 3 & 7];
    bool has_short_environment = bytes >= 28 && form->prefix == 0x66 && !form->is_wide;
    return has_short_environment ? bytes - 14 : bytes;
}

static bool predict_x87(const struct form *form, struct prediction *prediction)
{
    const char *stem = form->name + 1;
    prediction->precision = COUNTER_FLOPS_EXTENDED;
    prediction->bytes = x87_memory_bytes(form);
    prediction->is_store = strstr(stem, "st") && strcmp(stem, "rstor") != 0;
    prediction->is_store |= strcmp(stem, "nsave") == 0;
    if (strstr(stem, "add") || strstr(stem, "sub") || strstr(stem, "mul") || strstr(stem, "div") ||
        is_among(stem, " sqrt prem prem1 scale sin cos ptan patan 2xm1 yl2x yl2xp1 "))
        prediction->flops = 1;
    else if (strcmp(stem, "sincos") == 0)
        prediction->flops = 2;
    else if (strstr(stem, "com") ||
             is_among(stem, " tst xam rndint xtract ild ist istp isttp bld bstp "))
        prediction->fp_other = 1;
    else
        return starts_with(stem, "ld") || starts_with(stem, "st") || starts_with(stem, "cmov") ||
               starts_with(stem, "n") || strstr(stem, "_nop") ||
               is_among(stem, " abs chs xch free freep incstp decstp rstor wait ");
    return true;
}

static bool predict_3dnow(const struct form *form, struct prediction *prediction)
{
    bool is_other = strchr(form->name, '2') == form->name + 2 || strstr(form->name, "cmp");
    prediction->lanes = is_among(form->name, " pfrcp pfrsqrt ") ? 1 : 2;
    prediction->precision = COUNTER_FLOPS_SINGLE;
    prediction->width = prediction->lanes == 1 ? COUNTER_FLOPS_SCALAR : COUNTER_FLOPS_64BIT;
    prediction->bytes = 8;
    *(is_other ? &prediction->fp_other : &prediction->flops) = prediction->lanes;
    return true;
}

/* One side of a conversion, such as pd, udq or usi. */
static unsigned side_bytes(const char *side, const struct form *form)
{
    side += side[0] == 'u';
    if (starts_with(side, "si"))
        return form->is_wide ? 8 : 4;
    if (side[0] == 'w' || side[0] == 'b')
        return 2;
    if (side[0] == 'd' || starts_with(side, "pi"))
        return 4;
    return side[0] == 'q' ? 8 : element_bytes(side[1]);
}

static bool predict_conversion(const struct form *form, unsigned vector_bytes,
                               struct prediction *prediction)
{
    const char *from = without_v(form->name) + strlen("cvt");
    bool has_two_sources = starts_with(from, "ne2");
    from += has_two_sources ? 3 : starts_with(from, "ne") ? 2 : from[0] == 't';
    const char *to = strchr(from, '2') + 1;
    unsigned from_bytes = side_bytes(from, form), to_bytes = side_bytes(to, form);
    unsigned lanes = vector_bytes / (from_bytes > to_bytes ? from_bytes : to_bytes);
    if (to[0] == 's' || from[0] == 's')
        lanes = 1;
    if (starts_with(from, "pi") || starts_with(to, "pi"))
        lanes = 2;
    prediction->is_store = strcmp(form->name, "vcvtps2ph") == 0;
    prediction->bytes = lanes * (prediction->is_store ? to_bytes : from_bytes);
    if (form->is_broadcast)
        prediction->bytes = from_bytes;
    prediction->is_whole = has_two_sources;
    prediction->fp_other = prediction->lanes = has_two_sources ? 2 * lanes : lanes;
    return true;
}

static bool predict_chunk(const struct form *form, unsigned vector_bytes,
                          struct prediction *prediction)
{
    char *count;
    unsigned lane_bytes = strtoul(chunk_spelling(form->name) + 1, &count, 10) / 8;
    unsigned chunk_bytes = lane_bytes * (*count ? count[1] - '0' : 1);
    bool is_shuffle = starts_with(form->name, "vshuf") || starts_with(form->name, "vperm");
    prediction->is_store = starts_with(form->name, "vextract");
    prediction->is_whole = !prediction->is_store;
    prediction->lanes = (prediction->is_store ? chunk_bytes : vector_bytes) / lane_bytes;
    prediction->bytes = form->is_broadcast ? lane_bytes : is_shuffle ? vector_bytes : chunk_bytes;
    return true;
}

static bool predict_duplication(const struct form *form, unsigned vector_bytes,
                                struct prediction *prediction)
{
    bool is_double = strstr(form->name, "ddup");
    prediction->lanes = vector_bytes / (is_double ? 8 : 4);
    prediction->bytes = is_double && vector_bytes == 16 ? 8 : vector_bytes;
    prediction->is_whole = true;
    return true;
}

static bool predict_move(const struct form *form, const char *stem, unsigned lane_bytes,
                         struct prediction *prediction)
{
    if (strstr(stem, "gather") || strstr(stem, "scatter")) {
        unsigned index_bytes = stem[strlen(stem) - 1] == 'q' ? 8 : 4;
        if (index_bytes > lane_bytes)
            prediction->lanes /= 2;
        prediction->bytes = strstr(stem, "pf") ? 0 : prediction->lanes * lane_bytes;
        prediction->is_per_lane = true;
        prediction->is_store = stem[0] == 's';
        return true;
    }
    if (is_among(stem, " movl movh "))
        prediction->bytes = 8;
    if (is_among(stem, " insert extract "))
        prediction->bytes = 4;
    if (strcmp(stem, "broadcast") == 0)
        prediction->lanes = form->vector_bits / 8 / lane_bytes;
    prediction->is_whole =
        is_among(stem, " broadcast shuf unpckl unpckh perm permil permil2 permi2 permt2 ");
    prediction->is_store = is_among(stem, " movnt extract compress ") ||
                           (starts_with(stem, "mov") && form->opcode % 2) ||
                           (strcmp(stem, "maskmov") == 0 && form->opcode >= 0x2e);
    return prediction->is_whole || starts_with(stem, "mov") ||
           is_among(stem, " insert extract compress expand maskmov blend blendv blendm and andn or "
                          "xor test ");
}

static unsigned flops_per_lane(const char *stem)
{
    if (is_among(stem, " add sub mul div min max sqrt rcp rcp14 rcp28 rsqrt rsqrt14 rsqrt28 exp2 "
                       "scalef range addsub hadd hsub "))
        return 1;
    if (is_among(stem, " fmulc fcmulc "))
        return 4 + 2;
    if (is_among(stem, " fmaddc fcmaddc "))
        return 4 + 4;
    if (starts_with(stem, "4f"))
        return 4 * 2;
    if (strcmp(stem, "dpbf16") == 0)
        return 2 * 2;
    return starts_with(stem, "fm") || starts_with(stem, "fnm") ? 2 : 0;
}

/* A stem and two letters: packed or scalar, then the precision. */
static bool predict_regular(const struct form *form, unsigned vector_bytes,
                            struct prediction *prediction)
{
    const char *bare = without_v(form->name), *suffix = bare + strlen(bare) - 2;
    char stem[32];
    snprintf(stem, sizeof stem, "%.*s", (int)(suffix - bare), bare);
    bool is_complex = stem[0] == 'f' && suffix[-1] == 'c';
    unsigned lane_bytes = element_bytes(suffix[1]) * (is_complex ? 2 : 1);
    prediction->lanes = suffix[0] == 's' ? 1 : vector_bytes / lane_bytes;
    prediction->bytes = (form->is_broadcast ? 1 : prediction->lanes) * lane_bytes;
    prediction->precision = strstr(stem, "bf16") ? COUNTER_FLOPS_BFLOAT16
                            : suffix[1] == 'h'   ? COUNTER_FLOPS_HALF
                            : suffix[1] == 's'   ? COUNTER_FLOPS_SINGLE
                                                 : COUNTER_FLOPS_DOUBLE;
    if (suffix[0] == 'p')
        prediction->width = vector_bytes == 16   ? COUNTER_FLOPS_128BIT
                            : vector_bytes == 32 ? COUNTER_FLOPS_256BIT
                                                 : COUNTER_FLOPS_512BIT;
    if (stem[0] == '4') {
        prediction->bytes = 16;
        prediction->is_whole = true;
    }
    prediction->flops = flops_per_lane(stem) * prediction->lanes;
    if (strcmp(stem, "dp") == 0) /* a product a lane, summed within each 16 bytes */
        prediction->flops = 2 * prediction->lanes - vector_bytes / 16;
    if (strcmp(stem, "tdpbf16") == 0) {
        prediction->flops = 2 * 16 * 16 * 32;
        prediction->width = COUNTER_FLOPS_TILE;
    }
    if (is_among(stem,
                 " cmp comi ucomi round rndscale reduce frcz getexp getmant fixupimm fpclass "))
        prediction->fp_other = prediction->lanes;
    return prediction->flops || prediction->fp_other ||
           predict_move(form, stem, lane_bytes, prediction);
}

static bool predict_by_family(const struct form *form, struct prediction *prediction)
{
    unsigned vector_bytes = form->vector_bits ? form->vector_bits / 8 : 16;
    if (is_x87(form->name))
        return predict_x87(form, prediction);
    if (is_3dnow(form->name))
        return predict_3dnow(form, prediction);
    if (starts_with(without_v(form->name), "cvt"))
        return predict_conversion(form, vector_bytes, prediction);
    if (chunk_spelling(form->name))
        return predict_chunk(form, vector_bytes, prediction);
    if (strstr(form->name, "dup"))
        return predict_duplication(form, vector_bytes, prediction);
    return predict_regular(form, vector_bytes, prediction);
}

bool predict(const struct form *form, struct prediction *prediction)
{
    *prediction = (struct prediction){.lanes = 1, .width = COUNTER_FLOPS_SCALAR};
    bool is_known = predict_by_family(form, prediction);
    prediction->is_whole |= form->is_broadcast;
    if (!form->has_memory)
        prediction->bytes = 0;
    return is_known;
}
