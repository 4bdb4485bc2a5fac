/* Loops made of a few instructions and sites, on a Skylake core in a machine of round figures. */
#pragma once

#include "../base/support.h"
#include "verdict/judge/judge.h"

#include <math.h>

#define assert_near(found, wanted)                                                                 \
    do {                                                                                           \
        if (!(fabs((double)(found) - (wanted)) <= 1e-6 * fabs((double)(wanted))))                  \
            fail_msg("%s is %.9g, not %.9g", #found, (double)(found), (double)(wanted));           \
    } while (0)

/* Each ends with a branch to its start. The figure is its cycles. */
#define SUM "f20f58064883c6084839fe75f3"                /* 4: addsd xmm0, [rsi] */
#define PREFIX_SUM "f20f5806f20f11064883c6084839fe75ef" /* 4: the same, and each sum is stored */
#define DOT_PRODUCT "c4e2f1b9064883c6084839fe75f2"      /* 4: vfmadd231sd xmm0, xmm1, [rsi] */
#define FUSED_HORNER "c4e2f1a9c248ffcf75f6"             /* 4: vfmadd213sd xmm0, xmm1, xmm2 */
#define HORNER "f20f59c1f20f58c248ffcf75f3"             /* 8: mulsd xmm0, xmm1; addsd xmm0, xmm2 */
#define SUM_IN_MEMORY "f20f1002f20f5806f20f11024883c6084839fe75eb" /* 9: [rdx] += [rsi] */
#define DIVISIONS "c5f35e064883c6084839fe75f3"                     /* 4: vdivsd xmm0, xmm1, [rsi] */
#define DIVISION_CHAIN "f20f5ec148ffcf75f7"                        /* 14: divsd xmm0, xmm1 */
#define MULTIPLIES "486bc603486bde05486bce0748ffcf75ef"            /* 3: three independent imul */
#define PRODUCTS "c5f359c2c5f359dac5f359e2c5f359ea48ffcf75eb"      /* 2: four independent vmulsd */
#define NOPS "909090909090909090909048ffcf75f0"                    /* 3: twelve slots */
#define SUMS_OF_LOADS "48030648035e0848034e104803561848ffcf75ec"   /* 2: four add r, [rsi+n] */
#define INTEGER_DIVISIONS "89f031d248f7f148ffcf75f4" /* 22: div rcx, on a fresh dividend */
#define LOAD "488b064883c6084839fe75f4"              /* 1: mov rax, [rsi] */
#define GATHER                                                                                     \
    "8b06480314c14883c6044839fe75f1"        /* 1: mov eax, [rsi]; at 2: add rdx, [rcx+rax*8]       \
                                             */
#define CHASE "488b0048ffcf75f8"            /* 4: mov rax, [rax] */
#define TWO_CHASES "488b00488b1b48ffcf75f5" /* 4: the same; at 3: mov rbx, [rbx] */

enum { TRIPS = 1000000, KIB = 1 << 10, MIB = 1 << 20 };

/*
 * A cycle takes 1 ns. A line read from L2, L3 and memory takes 2, 4 and 16 ns, and its write-back
 * half of that. A random line takes 3, 6 and 20 ns, and latencies are 4, 14, 44 and 204 ns. Of its
 * 8 threads, 2 saturate memory. The model's caches have 32 KiB, 1 MiB and 32 MiB.
 */
struct trial {
    struct machine machine;
    struct judge_evidence evidence;
    struct judge_site sites[4];
    uint64_t curve[24];
    struct judge_verdict verdict;
    struct judge_words words;
};

extern struct trial trial;

/* A loop that is entered once, for TRIPS iterations. */
void trial_start(const char *code);
/* A site of TRIPS accesses, of which these shares miss L1, L2 and L3. */
struct judge_site *trial_site(enum judge_pattern pattern, double l1, double l2, double l3);
void trial_object(struct judge_site *site, uint64_t bytes);
/* The site's TRIPS touches come back after more than half of `bytes`, but for the cold ones. */
void trial_reuse(struct judge_site *site, uint64_t bytes, uint64_t cold);
/* Returns the nanoseconds of an iteration. */
double trial_judge(void);
/* Judges, and returns the keys of the advice or of the caveats, parted by blanks. */
const char *trial_advice(void);
const char *trial_caveats(void);

/* The time of a loop whose core and data take these. */
static inline double together(double core, double data)
{
    return pow(pow(core, 3) + pow(data, 3), 1 / 3.0);
}
