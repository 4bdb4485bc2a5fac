/* The first entry that matches decides. The rules follow those for machine code, so that a program
 * has the same flops at both levels. Operands are found by their types (ir_effect.c), since their
 * places differ between releases of LLVM. */
#include "isa/ir_rules.h"

#include <string.h>

/* A name matches if it begins with one of the blank-separated patterns, and ends there or goes on
 * with a dot. In a pattern, `*` is any run of characters but dots. */
struct entry {
    const char *patterns;
    struct ir_rule rule;
};

// clang-format off
#define WORK(kind, count, subject, traits) {kind, count, SUBJECT_##subject, MEMORY_NONE, traits}
#define FLOPS(count) WORK(WORK_FLOP, count, RESULT, 0)
#define UNARY_FLOP WORK(WORK_FLOP, 1, RESULT, TRAIT_UNARY)
#define COMPARISON WORK(WORK_FP_OTHER, 1, OPERAND, 0)
#define INSPECTION WORK(WORK_FP_OTHER, 1, OPERAND, TRAIT_UNARY)
#define CONVERSION WORK(WORK_FP_OTHER, 1, CONVERSION, TRAIT_UNARY)
#define SIGN WORK(WORK_NONE, 1, RESULT, TRAIT_SIGN)
#define INTEGERS(count) WORK(WORK_INTEGER, count, RESULT, 0)
#define UNARY_INTEGER WORK(WORK_INTEGER, 1, RESULT, TRAIT_UNARY)
#define INTEGER_OF_OPERAND WORK(WORK_INTEGER, 1, OPERAND, 0)
#define LOADS(form) {.memory = MEMORY_##form}
#define STORES(form) {.memory = MEMORY_##form, .traits = TRAIT_STORES}
#define NOTHING {WORK_NONE}

/* Intrinsics, and functions of the C library with or without their `f` or `l`. */
static const struct entry mathematics[] = {
    {"fma fmuladd", FLOPS(2)},
    {"sqrt cbrt sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh exp exp2 exp10 expm1 "
     "log log2 log10 log1p erf erfc tgamma lgamma", UNARY_FLOP},
    {"fmin fmax fdim fmod remainder pow powi atan2 hypot ldexp scalbn "
     "minnum maxnum minimum maximum minimumnum maximumnum", FLOPS(1)},
    {"sincos sincospi", WORK(WORK_FLOP, 2, OPERAND, TRAIT_UNARY)},
    {"floor ceil trunc round roundeven rint nearbyint frexp modf", INSPECTION},
    {"lrint llrint lround llround", CONVERSION},
    {"fabs copysign", SIGN},
    {0},
};

/* Also with `vp.`, `experimental.` or `experimental.constrained.` in front. */
static const struct entry general[] = {
    {"fadd fsub fmul fdiv frem", FLOPS(1)},
    {"fcmp fcmps", COMPARISON},
    {"is.fpclass canonicalize roundtozero", INSPECTION},
    {"fpext fptrunc fptosi fptoui sitofp uitofp convert.*.fp16", CONVERSION},
    {"fneg", SIGN},
    {"vector.reduce.fadd vector.reduce.fmul reduce.f*", WORK(WORK_FLOP, 1, FOLDED, 0)},
    {"vector.partial.reduce.fadd", WORK(WORK_FLOP, 1, SECOND, 0)},
    {"vector.partial.reduce.add", WORK(WORK_INTEGER, 1, SECOND, 0)},
    {"vector.reduce.f*", WORK(WORK_FLOP, 1, REDUCED, 0)},
    {"vector.reduce", WORK(WORK_INTEGER, 1, REDUCED, 0)},
    {"reduce", WORK(WORK_INTEGER, 1, FOLDED, 0)},
    {"*.with.overflow icmp scmp ucmp cttz.elts", INTEGER_OF_OPERAND},
    {"abs ctpop ctlz cttz bitreverse", UNARY_INTEGER},
    {"add sub mul sdiv udiv srem urem and or xor shl lshr ashr smin smax umin umax fshl fshr "
     "*.sat *.fix ptrmask", INTEGERS(1)},

    {"memset", STORES(SET)},
    {"memcpy memmove", LOADS(COPY)},
    {"masked.load", LOADS(VECTORS)},
    {"masked.store store", STORES(VECTORS)},
    {"masked.expandload", LOADS(PACKED)},
    {"masked.compressstore", STORES(PACKED)},
    {"masked.gather gather", LOADS(POINTERS)},
    {"masked.scatter scatter", STORES(POINTERS)},
    {"load.relative", LOADS(RELATIVE)},
    {"strided.load", LOADS(STRIDED)},
    {"strided.store", STORES(STRIDED)},

    /* Moves, hints, and the business of the calling convention */
    {"assume expect noalias threadlocal stacksave stackrestore stackguard stackprotector bswap "
     "prefetch va_start va_end va_copy eh trap debugtrap ubsantrap dbg lifetime invariant "
     "*.invariant.group objectsize is.constant donothing sideeffect annotation *.annotation "
     "arithmetic.fence ssa.copy fake.use pseudoprobe allow type.test public.type.test ptrauth "
     "frameaddress returnaddress "
     "addressofreturnaddress sponentry thread.pointer read*counter read*_register write_register "
     "*.rounding *.fpenv *.fpmode get.dynamic.area.offset *.trampoline clear_cache "
     "callbr.landingpad vscale stepvector get.active.lane.mask get.vector.length vector.insert "
     "vector.extract vector.reverse vector.splice vector.*interleave* vector.compress "
     "select merge splat splice reverse zext sext ptrtoint inttoptr", NOTHING},
    {0},
};

/* After `x86.`, the extension and `mask.` */
static const struct entry x86[] = {
    {"vfmul vfcmul", WORK(WORK_FLOP, 6, RESULT, TRAIT_HALF)},
    {"vfmadd.c*h vfcmadd", WORK(WORK_FLOP, 8, RESULT, TRAIT_HALF)},
    {"vfmadd vfmaddsub", FLOPS(2)},
    {"add sub mul div min max addsub hadd hsub range scalef", FLOPS(1)},
    {"sqrt rcp rcp14 rsqrt rsqrt14", UNARY_FLOP},
    {"dp dpps dppd", WORK(WORK_FLOP, 1, DOT, 0)},
    {"dpbf16ps", WORK(WORK_FLOP, 4, RESULT, TRAIT_BFLOAT16)},
    {"cmp *comi* fixupimm", COMPARISON},
    {"round rndscale reduce getexp getmant fpclass vfrcz", INSPECTION},
    {"cvtne2ps2bf16", WORK(WORK_FP_OTHER, 1, RESULT, TRAIT_UNARY)},
    {"cvt* vcvtp* vcvts* vcvtt* vcvtd* vcvtq* vcvtu* vcvtneps* sitofp uitofp", CONVERSION},

    {"ldu", LOADS(VECTORS)},
    {"maskload", LOADS(X86_MASKED)},
    {"maskstore maskmov.dqu", STORES(X86_MASKED)},
    {"gather gather3*", LOADS(X86_GATHER)},
    {"scatter scatterdiv* scattersiv*", STORES(X86_GATHER)},
    {"atomic", {WORK_INTEGER, 1, SUBJECT_RESULT, MEMORY_ATOMIC, 0}},

    {"vpmadd52*", INTEGERS(2)},
    {"pmadd pmaddw pmaddubs", INTEGERS(3)},
    {"vpdpw*", INTEGERS(4)},
    {"vpdpb*", INTEGERS(8)},
    {"mpsadbw dbpsadbw", INTEGERS(4)},
    {"psad ptest* vtest* pcmp*str* phminposuw crc32 ktest* kadd", INTEGER_OF_OPERAND},
    {"addcarry subborrow", WORK(WORK_INTEGER, 1, SECOND, 0)},
    {"aes*c aes*last aeskeygenassist sha1* sha256* pclmulqdq",
     WORK(WORK_INTEGER, 1, RESULT, TRAIT_BLOCKS)},
    {"conflict", UNARY_INTEGER},
    {"pavg pmul pmulh* psll* psrl* psra* psign phadd phsub pternlog vgf2p8* bextr* bzhi pdep pext",
     INTEGERS(1)},

    {"pack* pshuf perm* vperm* blendv* pblendvb movmsk pmovmskb insertps compress expand "
     "pmov*.*.128 pmov*.*.256 pmov*.*.512 pmultishift broadcastm* vzero* *fence pause clflush* "
     "clwb cldemote rdtsc* rdpid rdpmc rdrand rdseed xgetbv flags *mxcsr", NOTHING},
    {0},
};

/* After `aarch64.neon.` or `aarch64.sve.` */
static const struct entry arm_vectors[] = {
    {"fmla fmls fmad fmsb fnmla fnmls fnmad fnmsb frecps frsqrts ftmad fcmla vcmla fclamp",
     FLOPS(2)},
    {"fmlal* fmlsl*", WORK(WORK_FLOP, 2, RESULT, TRAIT_HALF)},
    {"bfmlal* bfmlsl*", WORK(WORK_FLOP, 2, RESULT, TRAIT_BFLOAT16)},
    {"bfdot", WORK(WORK_FLOP, 4, RESULT, TRAIT_BFLOAT16)},
    {"bfmmla", WORK(WORK_FLOP, 8, RESULT, TRAIT_BFLOAT16)},
    {"fmmla", FLOPS(4)},
    {"fadda", WORK(WORK_FLOP, 1, FOLDED, 0)},
    {"faddv fmaxv fminv fmaxnmv fminnmv", WORK(WORK_FLOP, 1, REDUCED, 0)},
    {"fadd faddp fsub fsubr fmul fmulx fdiv fdivr fabd fmax fmaxp fmaxnm fmaxnmp fmin fminp fminnm "
     "fminnmp fscale ftsmul fcadd vcadd", FLOPS(1)},
    {"fsqrt frecpe frecpx frsqrte fexpa", UNARY_FLOP},
    {"fcmp* facg*", COMPARISON},
    {"frint*", INSPECTION},
    {"fcvt* scvtf ucvtf vcvt* bfcvt* flogb", CONVERSION},
    {"fabs fneg", SIGN},

    {"ld1.gather ldnt1.gather", LOADS(SVE_GATHER)},
    {"st1.scatter stnt1.scatter", STORES(SVE_GATHER)},
    {"ld1 ldnt1 ld2 ld3 ld4 ld1x*", LOADS(VECTORS)},
    {"st1 stnt1 st2 st3 st4 st1x*", STORES(VECTORS)},
    {"ld2r ld3r ld4r ld*lane", LOADS(ELEMENTS)},
    {"st*lane", STORES(ELEMENTS)},

    /* Moves, and what is done to predicates */
    {"tbl* tbx* vcopy dup* sel splice compact ext extq insr index last* clast* rev* trn* uzp* zip* "
     "*unpk* sxt* uxt* *xtn* *xtun* scalar.*xt* convert ptrue pfirst pnext ptest brk* while* *.z "
     "cntb cnth cntw cntd cntp prf* *ffr", NOTHING},

    {"*dot", INTEGERS(8)},
    {"smmla ummla usmmla", INTEGERS(16)},
    {"mla mls mad msb *mlal* *mlsl* sqrdml*h saba* uaba* *sra", INTEGERS(2)},
    {"*addv *addlv *maxv *minv andv orv eorv", WORK(WORK_INTEGER, 1, REDUCED, 0)},
    {"cmp* match nmatch", INTEGER_OF_OPERAND},
    {"*abs *neg not cnot cls clz cnt rbit urecpe ursqrte", UNARY_INTEGER},
    {"*add* *sub* *mul* *div* *abd* *max* *min* *shl* *shr* asr* lsl lsr and orr eor* bic bsl* "
     "nbsl vsli vsri sli sri adr*", INTEGERS(1)},
    {0},
};

/* After `aarch64.` */
static const struct entry arm_others[] = {
    {"sisd.fabd", FLOPS(1)},
    {"sisd.fcvtxn fjcvtzs", CONVERSION},
    {"frint*", INSPECTION},
    {"crc32* sdiv udiv cls*", INTEGERS(1)},
    {"crypto", WORK(WORK_INTEGER, 1, RESULT, TRAIT_BLOCKS)},
    {"dmb dsb isb hint clrex prefetch *.fpcr *.fpsr", NOTHING},
    {0},
};
// clang-format on

/* Returns the rest of the name after the pattern, which ends at a blank; or NULL. */
static const char *match(const char *name, const char *pattern)
{
    for (; *pattern && *pattern != ' ' && *pattern != '*'; pattern++, name++)
        if (*pattern != *name)
            return NULL;
    if (*pattern != '*')
        return !*name || *name == '.' ? name : NULL;
    for (;; name++) {
        const char *rest = match(name, pattern + 1);
        if (rest || !*name || *name == '.')
            return rest;
    }
}

static const char *match_any(const char *name, const char *patterns)
{
    for (const char *pattern = patterns;; pattern++) {
        const char *rest = match(name, pattern);
        if (rest || !(pattern = strchr(pattern, ' ')))
            return rest;
    }
}

/* Moves past the pattern and its dot, if the name begins so. */
static bool skip(const char **name, const char *patterns)
{
    const char *rest = match_any(*name, patterns);
    if (rest && *rest)
        *name = rest + 1;
    return rest && *rest;
}

static bool look_up(const struct entry *entry, const char *name, struct ir_rule *rule)
{
    while (entry->patterns && !match_any(name, entry->patterns))
        entry++;
    *rule = entry->rule;
    return entry->patterns;
}

/* MMX's type does not tell its lanes. */
static bool is_mmx(const struct ir_instruction *call, const char *name)
{
    return call->operands[0].type.kind == IR_TYPE_OTHER || match_any(name, "cvt*pi*");
}

static bool find_x86(const struct ir_instruction *call, const char *name, struct ir_rule *rule)
{
    skip(&name, "sse* ssse3 avx* fma bmi tbm aesni xop");
    bool is_masked = skip(&name, "mask maskz") || match_any(name, "rcp14 rsqrt14");
    if (is_mmx(call, name) || !look_up(x86, name, rule))
        return false;
    if (is_masked)
        rule->traits |= TRAIT_X86_MASK;
    if (match_any(name, "*.ss *.sd *.sh *.csh *cvt*ss2* *cvt*sd2* *cvt*sh2* *2ss* *2sd* *2sh*"))
        rule->traits |= TRAIT_ONE_LANE;
    return true;
}

static bool find_arm(const char *name, struct ir_rule *rule)
{
    bool is_sve = skip(&name, "sve");
    if (!is_sve && !skip(&name, "neon"))
        return look_up(arm_others, name, rule);
    /* SME's forms work on several vectors at once. */
    if (match_any(name, "*.x2 *.x4 *.*.x2 *.*.x4 *.vg* *.*.vg* *qv") ||
        !look_up(arm_vectors, name, rule))
        return false;
    rule->traits |= (is_sve ? TRAIT_PREDICATE : 0) | (strstr(name, ".index") ? TRAIT_SCALED : 0) |
                    (strstr(name, ".uxtw") ? TRAIT_UNSIGNED : 0);
    return true;
}

static bool find_general(const char *name, struct ir_rule *rule)
{
    skip(&name, "experimental");
    skip(&name, "constrained");
    bool is_vp = skip(&name, "vp");
    if (match_any(name, "memset.pattern load.ff"))
        return false;
    if (is_vp && match_any(name, "trunc"))
        *rule = (struct ir_rule)NOTHING;
    else if (is_vp && match_any(name, "load"))
        *rule = (struct ir_rule)LOADS(VECTORS);
    else if (!look_up(mathematics, name, rule) && !look_up(general, name, rule))
        return false;
    rule->traits |= is_vp ? TRAIT_VP : 0;
    return true;
}

/* Whether a call becomes an intrinsic depends on options such as -fno-math-errno, and the counts
 * should not. The unmasked functions of vector libraries are named like _ZGVdN4v_sin. */
static bool find_library(char *name, struct ir_rule *rule)
{
    if (match_any(name, "_ZGV*N*_*"))
        name = strchr(name + 1, '_') + 1;
    size_t length = strlen(name);
    if (!length || strchr(name, '.'))
        return false;
    if (look_up(mathematics, name, rule))
        return true;
    if (name[length - 1] != 'f' && name[length - 1] != 'l')
        return false;
    name[length - 1] = '\0';
    return look_up(mathematics, name, rule);
}

bool ir_rule_find(const struct ir_instruction *call, struct ir_rule *rule)
{
    char text[IR_TEXT_SIZE]; /* beyond that there are only the names of types */
    size_t length = call->name_length < sizeof text ? call->name_length : sizeof text - 1;
    *(char *)mempcpy(text, call->name, length) = '\0';
    const char *name = text;
    if (!skip(&name, "llvm"))
        return !(call->flags & IR_CALLEE_IS_HERE) && ir_type_is_fp(call->operands[0].type) &&
               find_library(text, rule);
    if (skip(&name, "x86"))
        return find_x86(call, name, rule);
    return skip(&name, "aarch64") ? find_arm(name, rule) : find_general(name, rule);
}
