#include "base/pool.h"

#include "base/error.h"
#include "base/numbers.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* Lies right before the memory that it describes. */
typedef struct cof_block {
    struct cof_block *next, *previous;
    size_t lead; /* bytes from the start of the allocation to the memory */
    size_t bytes;
} cof_block;

enum {
    ALIGNMENT = 64,
    OVERHEAD = ALIGNMENT + sizeof(cof_block),
    HUGE_PAGE = 2 << 20
};

static bool size_in_bytes(int64_t count, size_t size, size_t *bytes)
{
    return count >= 0 && !__builtin_mul_overflow(count, size, bytes) && *bytes < PTRDIFF_MAX;
}

static char *aligned_start(char *allocation)
{
    char *start = allocation + sizeof(cof_block);
    return start + (-(uintptr_t)start & (ALIGNMENT - 1));
}

/* Small pages cost more in faults than a pass over the data does. The advice covers the whole
 * mapping, since realloc cannot move one that is split. */
static void ask_for_huge_pages(char *allocation, size_t bytes)
{
#ifdef MADV_HUGEPAGE
    size_t lead = (uintptr_t)allocation % (size_t)sysconf(_SC_PAGESIZE);
    if (bytes >= (size_t)2 * HUGE_PAGE)
        (void)madvise(allocation - lead, lead + bytes + OVERHEAD, MADV_HUGEPAGE);
#else
    (void)allocation, (void)bytes;
#endif
}

static void *attach(cof_pool *pool, char *allocation, size_t bytes)
{
    ask_for_huge_pages(allocation, bytes);
    cof_block *block = (cof_block *)aligned_start(allocation) - 1;
    *block =
        (cof_block){.next = pool->blocks, .lead = (char *)(block + 1) - allocation, .bytes = bytes};
    if (block->next)
        block->next->previous = block;
    pool->blocks = block;
    return block + 1;
}

static void detach(cof_pool *pool, const cof_block *block)
{
    if (block->previous)
        block->previous->next = block->next;
    else
        pool->blocks = block->next;
    if (block->next)
        block->next->previous = block->previous;
}

static void *fail(cof_pool *pool)
{
    pool->failed = true;
    return NULL;
}

void *cof_pool_allocate(cof_pool *pool, int64_t count, size_t size)
{
    size_t bytes;
    char *allocation = size_in_bytes(count, size, &bytes) ? calloc(1, bytes + OVERHEAD) : NULL;
    return allocation ? attach(pool, allocation, bytes) : fail(pool);
}

void *cof_pool_resize(cof_pool *pool, void *memory, int64_t count, size_t size)
{
    if (!memory)
        return cof_pool_allocate(pool, count, size);
    cof_block old = ((cof_block *)memory)[-1];
    size_t bytes;
    char *allocation = size_in_bytes(count, size, &bytes)
                           ? realloc((char *)memory - old.lead, bytes + OVERHEAD)
                           : NULL;
    if (!allocation)
        return fail(pool);
    detach(pool, &old);
    if (aligned_start(allocation) != allocation + old.lead)
        memmove(aligned_start(allocation), allocation + old.lead, COF_MIN(bytes, old.bytes));
    return attach(pool, allocation, bytes);
}

void *cof_pool_copy(cof_pool *pool, const void *source, int64_t count, size_t size)
{
    void *copy = cof_pool_allocate(pool, count, size);
    if (copy && count > 0)
        memcpy(copy, source, (size_t)count * size);
    return copy;
}

char *cof_pool_format(cof_pool *pool, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text;
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        return fail(pool);
    char *copy = cof_pool_copy(pool, text, length + 1, 1);
    free(text);
    return copy;
}

void cof_pool_release(cof_pool *pool, const void *memory)
{
    if (!memory)
        return;
    const cof_block *block = (const cof_block *)memory - 1;
    detach(pool, block);
    free((char *)(block + 1) - block->lead);
}

void cof_pool_free(cof_pool *pool)
{
    for (cof_block *block = pool->blocks, *next; block; block = next) {
        next = block->next;
        free((char *)(block + 1) - block->lead);
    }
    *pool = (cof_pool){0};
}

void *cof_owner_new(size_t size)
{
    cof_pool *pool = calloc(1, sizeof *pool + size);
    return pool ? pool + 1 : NULL;
}

cof_pool *cof_owner_pool(void *owner)
{
    return (cof_pool *)owner - 1;
}

void cof_owner_free(void *owner)
{
    if (!owner)
        return;
    cof_pool_free(cof_owner_pool(owner));
    free(cof_owner_pool(owner));
}

static double limit_on(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY
               ? (double)limit.rlim_cur
               : INFINITY;
}

double cof_memory_cap(void)
{
    return fmin(limit_on(RLIMIT_AS), limit_on(RLIMIT_DATA));
}

cof_status cof_check_memory(double bytes, const char *what, const char *remedy, cof_error *error)
{
    double available = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    available = fmin(available, cof_memory_cap());
    if (bytes <= available)
        return COF_OK;
    return COF_FAIL(error, COF_NO_MEMORY, "%s needs %.1f GB of memory, and there are %.1f GB; %s",
                    what, bytes / 1e9, available / 1e9, remedy);
}
