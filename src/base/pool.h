/* A pool owns many allocations, so that a function checks once and frees once:
 *
 *     cof_pool pool = {0};
 *     double *sums = COF_NEW(&pool, double, rows * columns);
 *     int32_t *sizes = COF_NEW(&pool, int32_t, rows);
 *     if (pool.failed) ...
 *     cof_pool_free(&pool);
 *
 * One pool serves one thread at a time. */
#ifndef COF_BASE_POOL_H
#define COF_BASE_POOL_H

#include "cofactor/base.h"

typedef struct cof_pool {
    struct cof_block *blocks;
    bool failed; /**< some allocation has returned NULL */
} cof_pool;

/** Zeroed and aligned to 64 bytes; NULL only on failure, also for a count of 0. */
void *cof_pool_allocate(cof_pool *pool, int64_t count, size_t size);
#define COF_NEW(pool, type, count) ((type *)cof_pool_allocate(pool, count, sizeof(type)))

/** Grow or shrink `memory` (which may be NULL). Added bytes are not zeroed. On failure the old
 *  memory stays in the pool. */
void *cof_pool_resize(cof_pool *pool, void *memory, int64_t count, size_t size);

void *cof_pool_copy(cof_pool *pool, const void *source, int64_t count, size_t size);
__attribute__((format(printf, 2, 3))) char *cof_pool_format(cof_pool *pool, const char *format,
                                                            ...);

/** Free one allocation early. */
void cof_pool_release(cof_pool *pool, const void *memory);
void cof_pool_free(cof_pool *pool);

/** A zeroed struct with a pool of its own, for results handed to the caller. */
void *cof_owner_new(size_t size);
cof_pool *cof_owner_pool(void *owner);
void cof_owner_free(void *owner);

/** The process's limit on its address space, in bytes, or infinity. */
double cof_memory_cap(void);

/** Refuse a job whose `bytes` exceed the machine's memory or the process's limit. */
cof_status cof_check_memory(double bytes, const char *what, const char *remedy, cof_error *error);

#endif
