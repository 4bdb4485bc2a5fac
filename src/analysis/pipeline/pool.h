/* Threads that give every parcel to every team. Only the source's thread calls these. */
#pragma once

#include "analysis/pipeline/parcel.h"

struct pool;

/* `workers` counts the calling thread, which helps rather than waits. NULL if memory ran out. */
struct pool *pool_create(struct team *teams, unsigned team_count, unsigned workers);
/* Parcels that are still queued are dropped. Accepts NULL. */
void pool_destroy(struct pool *pool);

/* The parcel that is being filled. */
struct parcel *pool_parcel(struct pool *pool);
/* Queues it, and returns the next once there is room. */
struct parcel *pool_send(struct pool *pool);
/* The same, but once all teams have had everything, so that no thread is at work. */
struct parcel *pool_drain(struct pool *pool);
