/* Parcels form a ring, which each team reads at its own pace. A free thread takes the team that is
 * furthest behind, and that no other thread has. So the slowest analysis runs without a pause, and
 * the others share what is left, without anyone knowing their costs. When the ring is full, the
 * source's thread takes teams too, a parcel at a time, until it can go on. */
#include "analysis/pipeline/pool.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

enum { RING = 12, MAX_TEAMS = MAX_ANALYSES + 1 };

struct reader {
    struct team *team;
    uint64_t done; /* parcels */
    bool is_taken;
};

struct pool {
    struct parcel ring[RING];
    pthread_t threads[MAX_TEAMS];
    unsigned thread_count, reader_count;

    pthread_mutex_t lock; /* over all that follows */
    pthread_cond_t has_work, has_progress;
    struct reader readers[MAX_TEAMS];
    uint64_t sent;
    uint64_t awaited; /* the source sleeps until all teams have done so many parcels; or 0 */
    bool is_closing;
};

static struct reader *find_work(struct pool *pool)
{
    struct reader *best = NULL;
    for (struct reader *reader = pool->readers; reader < pool->readers + pool->reader_count;
         reader++)
        if (!reader->is_taken && reader->done < (best ? best->done : pool->sent))
            best = reader;
    return best;
}

static bool all_have_done(const struct pool *pool, uint64_t parcels)
{
    for (unsigned i = 0; i < pool->reader_count; i++)
        if (pool->readers[i].done < parcels)
            return false;
    return true;
}

/* Called with the lock, which it gives up meanwhile. */
static void work_until(struct pool *pool, struct reader *reader, uint64_t parcels)
{
    reader->is_taken = true;
    while (reader->done < parcels && !pool->is_closing) {
        const struct parcel *parcel = &pool->ring[reader->done % RING];
        bool leaves_work = find_work(pool);
        pthread_mutex_unlock(&pool->lock);
        if (leaves_work)
            pthread_cond_signal(&pool->has_work);
        parcel_deliver(parcel, reader->team);
        pthread_mutex_lock(&pool->lock);
        reader->done++;
        if (pool->awaited && all_have_done(pool, pool->awaited))
            pthread_cond_signal(&pool->has_progress);
    }
    reader->is_taken = false;
}

static void *run_worker(void *context)
{
    struct pool *pool = context;
    pthread_mutex_lock(&pool->lock);
    while (!pool->is_closing) {
        struct reader *reader = find_work(pool);
        if (reader)
            work_until(pool, reader, pool->sent); /* while the team's state is in this cache */
        else
            pthread_cond_wait(&pool->has_work, &pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

/* Signals are for the caller's threads. If no thread starts, the source does all the work. */
static void start_threads(struct pool *pool, unsigned count)
{
    sigset_t all, old;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    while (pool->thread_count < count &&
           pthread_create(&pool->threads[pool->thread_count], NULL, run_worker, pool) == 0)
        pool->thread_count++;
    pthread_sigmask(SIG_SETMASK, &old, NULL);
}

struct pool *pool_create(struct team *teams, unsigned team_count, unsigned workers)
{
    struct pool *pool = aligned_alloc(_Alignof(struct pool), sizeof *pool);
    if (!pool)
        return NULL;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->has_work, NULL);
    pthread_cond_init(&pool->has_progress, NULL);
    pool->sent = pool->awaited = pool->thread_count = 0;
    pool->is_closing = false;
    pool->reader_count = team_count;
    for (unsigned i = 0; i < team_count; i++)
        pool->readers[i] = (struct reader){.team = &teams[i]};
    parcel_clear(pool_parcel(pool));
    start_threads(pool, workers - 1 < team_count ? workers - 1 : team_count);
    return pool;
}

void pool_destroy(struct pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->is_closing = true;
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_broadcast(&pool->has_work);
    for (unsigned i = 0; i < pool->thread_count; i++)
        pthread_join(pool->threads[i], NULL);
    pthread_cond_destroy(&pool->has_progress);
    pthread_cond_destroy(&pool->has_work);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

struct parcel *pool_parcel(struct pool *pool)
{
    return &pool->ring[pool->sent % RING];
}

static void help_until(struct pool *pool, uint64_t parcels)
{
    while (!all_have_done(pool, parcels)) {
        struct reader *reader = find_work(pool);
        if (reader) {
            work_until(pool, reader, reader->done + 1);
        } else {
            pool->awaited = parcels;
            pthread_cond_wait(&pool->has_progress, &pool->lock);
            pool->awaited = 0;
        }
    }
}

/* Returns when at most `backlog` parcels are unfinished. */
static struct parcel *send(struct pool *pool, unsigned backlog)
{
    pthread_mutex_lock(&pool->lock);
    pool->sent += pool_parcel(pool)->bytes > 0;
    if (pool->sent > backlog)
        help_until(pool, pool->sent - backlog);
    bool leaves_work = find_work(pool);
    pthread_mutex_unlock(&pool->lock);
    if (leaves_work)
        pthread_cond_signal(&pool->has_work);
    parcel_clear(pool_parcel(pool));
    return pool_parcel(pool);
}

struct parcel *pool_send(struct pool *pool)
{
    return send(pool, RING - 1);
}

struct parcel *pool_drain(struct pool *pool)
{
    return send(pool, 0);
}
