/* Regions of interest for Sonde. Header only: C89 and later, and C++, with GCC or Clang on Linux.
 *
 *     sonde_region_begin("solve");    what all threads do from here is counted under "solve"
 *     sonde_region_end("solve");
 *     sonde_counting_off();           nothing is counted from here
 *     sonde_counting_on();
 *     sonde_tag_data(grid, "grid");   --objects shows the block that holds this address by name
 *     sonde_tag_range(row, bytes, "halo");   the same for any bytes, such as a part of a pool
 *
 * Regions nest and are process-wide. A name is open while its begins exceed its ends, so
 * recursion works, and every thread of a team may call. Names are cut to 255 bytes. No call
 * changes errno.
 *
 * Without Sonde a call is a load and a branch, unless SONDE_REGION_LOG names a file (%p is the
 * process id, %r the MPI rank). Then each region's wall time is appended there at exit, as
 * SECONDS<TAB>ENTRIES<TAB>NAME, and calls are not async-signal-safe. A library loaded by dlopen
 * keeps times of its own unless the program is linked with -rdynamic. */
#ifndef SONDE_REGION_H
#define SONDE_REGION_H

#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#ifdef __cplusplus
extern "C" {
#define SONDE_CAST(type, value) static_cast<type>(value)
#define SONDE_ADDRESS(pointer) reinterpret_cast<uintptr_t>(pointer)
#else
#define SONDE_CAST(type, value) ((type)(value))
#define SONDE_ADDRESS(pointer) ((uintptr_t)(pointer))
#endif

#define SONDE_INLINE static __inline__ __attribute__((__always_inline__, __unused__))
#define SONDE_LOCAL static __attribute__((__cold__, __noinline__, __unused__))
#ifdef __SONDE_IR__
#define SONDE_RUN_TIME __attribute__((__nothrow__))
#else
#define SONDE_RUN_TIME __attribute__((__nothrow__, __weak__))
#endif
#if defined(__GNUC__) && __GNUC__ >= 11 && !defined(__clang__)
#define SONDE_UNREAD __attribute__((__access__(__none__, 1))) /* the data may be uninitialized */
#else
#define SONDE_UNREAD
#endif

SONDE_INLINE void sonde_region_begin(const char *name);
SONDE_INLINE void sonde_region_end(const char *name);
SONDE_INLINE void sonde_counting_on(void);
SONDE_INLINE void sonde_counting_off(void);
SONDE_INLINE void sonde_tag_data(const volatile void *address, const char *name) SONDE_UNREAD;
SONDE_INLINE void sonde_tag_range(const volatile void *address, size_t bytes,
                                  const char *name) SONDE_UNREAD;

/* The rest is not for callers. */

/* Sonde answers prctl(SONDE_PRCTL, request, name, length, 0) with 0; Linux refuses it. A length
 * of all ones means that the name ends at a zero byte. A tag has a pointer to a struct sonde_range
 * in place of the 0. */
enum { SONDE_PRCTL = 0x534f4e44, SONDE_X86_64_SYS_PRCTL = 157 };
enum {
    SONDE_ASK_PROBE,
    SONDE_ASK_BEGIN,
    SONDE_ASK_END,
    SONDE_ASK_ON,
    SONDE_ASK_OFF,
    SONDE_ASK_TAG
};
enum {
    SONDE_MODE_IDLE,
    SONDE_MODE_COUNTED,
    SONDE_MODE_TIMED,
    SONDE_MODE_UNKNOWN,
    SONDE_MODE_RUN_TIME
};
enum { SONDE_NAME_MAX = 255, SONDE_PATH_MAX = 4096, SONDE_BUCKETS = 256, SONDE_MONOTONIC = 1 };

struct sonde_range {
    uint64_t address, bytes; /* 0 bytes: the whole object that holds the address */
};

struct sonde_timer {
    struct sonde_timer *next_in_bucket;
    uint64_t nanoseconds, opened_at;
    unsigned long entries, depth;
    char name[SONDE_NAME_MAX + 1];
};

struct sonde_log {
    pthread_mutex_t lock; /* all zeros is an unlocked one */
    struct sonde_timer *buckets[SONDE_BUCKETS];
    int users, has_lost_names; /* users: the executable and libraries whose exit hook is to come */
    char pattern[SONDE_PATH_MAX], first_directory[SONDE_PATH_MAX];
};

/* Weak, so that the linkers keep one: the log for the process, the rest for each executable or
 * library, which then needs no look-up to reach them. */
extern struct sonde_log sonde_log_1 __attribute__((__weak__, __visibility__("default")));
extern int sonde_mode __attribute__((__weak__, __visibility__("hidden")));
extern int sonde_uses_log __attribute__((__weak__, __visibility__("hidden")));
struct sonde_log sonde_log_1;
int sonde_mode = SONDE_MODE_UNKNOWN;
int sonde_uses_log;

/* The strict C modes hide these two, and a header cannot ask for them once others have come. */
struct sonde_timespec {
    long seconds, nanoseconds;
};
int sonde_clock_gettime(int clock_id, struct sonde_timespec *now) __asm__("clock_gettime");
char *sonde_secure_getenv(const char *name) __asm__("secure_getenv");

SONDE_LOCAL uint64_t sonde_now(void)
{
    struct sonde_timespec now;
    sonde_clock_gettime(SONDE_MONOTONIC, &now);
    return SONDE_CAST(uint64_t, now.seconds) * 1000000000 + SONDE_CAST(uint64_t, now.nanoseconds);
}

SONDE_LOCAL struct sonde_timer *sonde_find_timer(const char *name)
{
    struct sonde_timer **link;
    size_t length, hash = 0;
    for (length = 0; length < SONDE_NAME_MAX && name[length]; length++)
        hash = hash * 31 + SONDE_CAST(unsigned char, name[length]);
    link = &sonde_log_1.buckets[hash % SONDE_BUCKETS];
    while (*link && strncmp((*link)->name, name, SONDE_NAME_MAX) != 0)
        link = &(*link)->next_in_bucket;
    if (!*link) {
        struct sonde_timer *timer = SONDE_CAST(struct sonde_timer *, calloc(1, sizeof *timer));
        if (timer)
            memcpy(timer->name, name, length);
        else
            sonde_log_1.has_lost_names = 1;
        /* A fork by another thread must not find it half made. */
        __atomic_store_n(link, timer, __ATOMIC_RELEASE);
    }
    return *link;
}

SONDE_LOCAL const char *sonde_rank(void)
{
    static const char *const variables[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
                                            "SLURM_PROCID"};
    size_t at;
    for (at = 0; at < sizeof variables / sizeof variables[0]; at++) {
        const char *rank = getenv(variables[at]);
        if (rank && *rank && strlen(rank) <= 10 && !rank[strspn(rank, "0123456789")])
            return rank;
    }
    return "0";
}

/* Stops once the path is too long to open. `path` has room for 2 * SONDE_PATH_MAX bytes. */
SONDE_LOCAL void sonde_expand_path(char *path)
{
    const char *from = sonde_log_1.pattern;
    char *to = path;
    if (*from != '/' && *sonde_log_1.first_directory)
        to += sprintf(to, "%s/", sonde_log_1.first_directory);
    for (; *from && to - path < SONDE_PATH_MAX; from++) {
        int escape = from[0] == '%' ? from[1] : 0;
        if (escape == 'p')
            to += sprintf(to, "%d", getpid());
        else if (escape == 'r')
            to += sprintf(to, "%.10s", sonde_rank());
        else
            *to++ = *from;
        from += escape == 'p' || escape == 'r' || escape == '%';
    }
    *to = '\0';
}

SONDE_LOCAL void sonde_write_timer(FILE *file, struct sonde_timer *timer, uint64_t now)
{
    char *at;
    for (at = timer->name; *at; at++)
        if (SONDE_CAST(unsigned char, *at) < ' ' || *at == 0x7f)
            *at = '?';
    if (timer->depth) {
        timer->nanoseconds += now - timer->opened_at;
        fprintf(file, "# still open at exit: %s\n", timer->name);
    }
    /* Whole numbers, because %f would follow the locale. */
    fprintf(file, "%u.%09u\t%lu\t%s\n", SONDE_CAST(unsigned, timer->nanoseconds / 1000000000),
            SONDE_CAST(unsigned, timer->nanoseconds % 1000000000), timer->entries, timer->name);
    fflush(file); /* one write a line, so that processes can share the file */
}

/* Empties the log. Creates no file if this process has nothing to say. */
SONDE_LOCAL void sonde_write_log(void)
{
    char path[2 * SONDE_PATH_MAX];
    uint64_t now = sonde_now();
    FILE *file = NULL;
    int bucket, failed = sonde_log_1.has_lost_names;
    sonde_expand_path(path);
    errno = ENOMEM;
    for (bucket = 0; bucket < SONDE_BUCKETS; bucket++) {
        while (sonde_log_1.buckets[bucket]) {
            struct sonde_timer *timer = sonde_log_1.buckets[bucket];
            sonde_log_1.buckets[bucket] = timer->next_in_bucket;
            if (timer->entries && !failed) {
                file = file ? file : fopen(path, "ae");
                if (file)
                    sonde_write_timer(file, timer, now);
                failed = !file || ferror(file);
            }
            free(timer);
        }
    }
    if ((file && fclose(file) != 0) || failed)
        fprintf(stderr, "sonde: cannot write the region log '%s': %s\n", path, strerror(errno));
}

/* Runs at exit, or when the library that it is in is unloaded. */
SONDE_LOCAL void sonde_leave_log(void)
{
    int saved_errno = errno;
    pthread_mutex_lock(&sonde_log_1.lock);
    sonde_uses_log = 0;
    if (--sonde_log_1.users == 0)
        sonde_write_log();
    pthread_mutex_unlock(&sonde_log_1.lock);
    errno = saved_errno;
}

/* A child logs only the regions that it opens itself. */
SONDE_LOCAL void sonde_forget_parent(void)
{
    int bucket;
    memset(&sonde_log_1.lock, 0, sizeof sonde_log_1.lock); /* its holder was not forked */
    for (bucket = 0; bucket < SONDE_BUCKETS; bucket++) {
        struct sonde_timer *timer;
        for (timer = sonde_log_1.buckets[bucket]; timer; timer = timer->next_in_bucket)
            timer->nanoseconds = timer->entries = timer->depth = 0;
    }
}

/* Runs with the lock held. */
SONDE_LOCAL void sonde_join_log(void)
{
    const char *pattern = sonde_secure_getenv("SONDE_REGION_LOG");
    if (pattern && !*sonde_log_1.pattern) {
        strncat(sonde_log_1.pattern, pattern, SONDE_PATH_MAX - 1);
        if (!getcwd(sonde_log_1.first_directory, SONDE_PATH_MAX))
            *sonde_log_1.first_directory = '\0';
    }
    sonde_uses_log = atexit(sonde_leave_log) == 0;
    sonde_log_1.users += sonde_uses_log;
}

SONDE_LOCAL void sonde_time_region(int request, const char *name)
{
    struct sonde_timer *timer;
    pthread_mutex_lock(&sonde_log_1.lock);
    if (!sonde_uses_log)
        sonde_join_log();
    timer = sonde_find_timer(name);
    if (timer && request == SONDE_ASK_BEGIN && timer->depth++ == 0) {
        timer->entries++;
        timer->opened_at = sonde_now();
    } else if (timer && request == SONDE_ASK_END && timer->depth && --timer->depth == 0) {
        timer->nanoseconds += sonde_now() - timer->opened_at;
    }
    pthread_mutex_unlock(&sonde_log_1.lock);
}

/* True if Sonde took the request. */
SONDE_INLINE int sonde_ask(int request, const char *name)
{
    unsigned long wide_request = SONDE_CAST(unsigned long, request);
#if defined(__x86_64__) && !defined(__ILP32__)
    /* No call, since Sonde counts the instructions around the request. */
    long result = SONDE_X86_64_SYS_PRCTL;
    __asm__ __volatile__("{movq $-1, %%r10|mov r10, -1}\n\t"
                         "{xorl %%r8d, %%r8d|xor r8d, r8d}\n\t"
                         "syscall"
                         : "+a"(result)
                         : "D"(SONDE_CAST(long, SONDE_PRCTL)), "S"(wide_request), "d"(name)
                         : "rcx", "r8", "r10", "r11", "cc", "memory");
#else
    int saved_errno = errno;
    int result = prctl(SONDE_PRCTL, wide_request, name, ~0UL, 0UL);
    errno = saved_errno;
#endif
    return result == 0;
}

/* A program built by `sonde cc` has a run time that takes the same requests. Code that another
 * compiler has built finds it too, in the same executable or library. */
extern int sonde_ir_prctl(int option, unsigned long request, unsigned long name,
                          unsigned long length, unsigned long range) SONDE_RUN_TIME;

SONDE_INLINE int sonde_ask_run_time(int request, const char *name, const struct sonde_range *range)
{
#ifndef __SONDE_IR__
    if (!sonde_ir_prctl)
        return 0;
#endif
    return sonde_ir_prctl(SONDE_PRCTL, SONDE_CAST(unsigned long, request), SONDE_ADDRESS(name),
                          ~0UL, SONDE_ADDRESS(range)) == 0;
}

/* Threads may race here; they all come to the same answer. */
SONDE_LOCAL int sonde_probe(void)
{
    int mode = SONDE_MODE_COUNTED;
    if (!sonde_ask(SONDE_ASK_PROBE, NULL)) {
        const char *pattern = sonde_secure_getenv("SONDE_REGION_LOG");
        mode = pattern && *pattern ? SONDE_MODE_TIMED : SONDE_MODE_IDLE;
        if (sonde_ask_run_time(SONDE_ASK_PROBE, NULL, NULL))
            mode = SONDE_MODE_RUN_TIME;
    }
    if (mode == SONDE_MODE_TIMED)
        pthread_atfork(NULL, NULL, sonde_forget_parent);
    __atomic_store_n(&sonde_mode, mode, __ATOMIC_RELAXED);
    return mode;
}

/* The first call, and every call that is timed. True if the request is for Sonde. */
SONDE_LOCAL int sonde_request_slowly(int mode, int request, const char *name)
{
    int saved_errno = errno;
    if (mode == SONDE_MODE_UNKNOWN)
        mode = sonde_probe();
    if (mode == SONDE_MODE_TIMED && name && name[strspn(name, " ")]) /* a log line needs a name */
        sonde_time_region(request, name);
    if (mode == SONDE_MODE_RUN_TIME)
        sonde_ask_run_time(request, name, NULL);
    errno = saved_errno;
    return mode == SONDE_MODE_COUNTED;
}

SONDE_INLINE void sonde_request(int request, const char *name)
{
#ifdef __SONDE_IR__
    sonde_ask_run_time(request, name, NULL);
#else
    int mode = __atomic_load_n(&sonde_mode, __ATOMIC_RELAXED);
    if (mode == SONDE_MODE_IDLE)
        return;
    if (mode == SONDE_MODE_COUNTED || sonde_request_slowly(mode, request, name))
        sonde_ask(request, name);
#endif
}

SONDE_INLINE void sonde_region_begin(const char *name)
{
    sonde_request(SONDE_ASK_BEGIN, name);
}

SONDE_INLINE void sonde_region_end(const char *name)
{
    sonde_request(SONDE_ASK_END, name);
}

SONDE_INLINE void sonde_counting_on(void)
{
    sonde_request(SONDE_ASK_ON, NULL);
}

SONDE_INLINE void sonde_counting_off(void)
{
    sonde_request(SONDE_ASK_OFF, NULL);
}

SONDE_LOCAL void sonde_tag_slowly(int mode, uintptr_t address, size_t bytes, const char *name)
{
    struct sonde_range range;
    int saved_errno = errno;
    range.address = address;
    range.bytes = bytes;
    if (mode == SONDE_MODE_UNKNOWN)
        mode = sonde_probe();
    if (mode == SONDE_MODE_RUN_TIME)
        sonde_ask_run_time(SONDE_ASK_TAG, name, &range);
    if (mode == SONDE_MODE_COUNTED)
        prctl(SONDE_PRCTL, SONDE_CAST(unsigned long, SONDE_ASK_TAG), name ? name : "", ~0UL,
              &range);
    errno = saved_errno;
}

SONDE_INLINE void sonde_tag(uintptr_t address, size_t bytes, const char *name)
{
#ifdef __SONDE_IR__
    struct sonde_range range;
    range.address = address;
    range.bytes = bytes;
    sonde_ask_run_time(SONDE_ASK_TAG, name, &range);
#else
    int mode = __atomic_load_n(&sonde_mode, __ATOMIC_RELAXED);
    if (mode != SONDE_MODE_IDLE && mode != SONDE_MODE_TIMED)
        sonde_tag_slowly(mode, address, bytes, name);
#endif
}

SONDE_INLINE void sonde_tag_data(const volatile void *address, const char *name)
{
    sonde_tag(SONDE_ADDRESS(address), 0, name);
}

SONDE_INLINE void sonde_tag_range(const volatile void *address, size_t bytes, const char *name)
{
    if (bytes)
        sonde_tag(SONDE_ADDRESS(address), bytes, name);
}

#undef SONDE_ADDRESS
#undef SONDE_CAST
#undef SONDE_INLINE
#undef SONDE_LOCAL
#undef SONDE_RUN_TIME
#undef SONDE_UNREAD

#ifdef __cplusplus
}
#endif

#endif
