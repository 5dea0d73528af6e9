#include "io/sparse.h"

#include "base/error.h"
#include "base/numbers.h"
#include "matrix/view.h"

#include <inttypes.h>
#include <string.h>

enum {
    /* Each row and column costs memory, whether or not the file spends a byte on it. */
    FREE_LINES = 1 << 22,
    LINES_PER_ENTRY = 64,
    ENTRIES_PER_THREAD = 1 << 18
};

cof_status cof_sparse_check_shape(double rows, double columns, double count, cof_error *error)
{
    if (!(rows >= 0 && columns >= 0 && count >= 0) || rows > INT32_MAX || columns > INT32_MAX ||
        rows + columns > FREE_LINES + LINES_PER_ENTRY * count)
        return COF_FAIL(error, COF_BAD_INPUT,
                        "a shape of %.6g x %.6g with %.6g entries is past the limits (2^31 rows or "
                        "columns, and not nearly all of them empty); the file may be damaged",
                        rows, columns, count);
    return COF_OK;
}

cof_status cof_sparse_check_size(double rows, double columns, double count, cof_error *error)
{
    cof_status status = cof_sparse_check_shape(rows, columns, count, error);
    return status != COF_OK ? status
                            : cof_check_memory(8 * (count + rows), "the matrix",
                                               "use a part of it, or a larger machine", error);
}

cof_status cof_sparse_check_starts(const cof_sparse *sparse, cof_error *error)
{
    bool rising = sparse->starts[0] == 0 && sparse->starts[sparse->rows] == sparse->count;
    for (int64_t row = 0; row < sparse->rows; row++)
        rising &= sparse->starts[row] <= sparse->starts[row + 1];
    if (!rising)
        return COF_FAIL(error, COF_BAD_INPUT,
                        "'indptr' does not rise from 0 to the number of entries, as after an "
                        "overflow of 32-bit offsets; write the file again");
    return COF_OK;
}

cof_status cof_sparse_check_indices(const cof_sparse *sparse, cof_error *error)
{
    int outside = 0;
    for (int64_t i = 0; i < sparse->count; i++)
        outside |= (uint32_t)sparse->indices[i] >= (uint32_t)sparse->columns;
    if (outside)
        return COF_FAIL(error, COF_BAD_INPUT,
                        "'indices' points outside the matrix; the file is damaged");
    return COF_OK;
}

cof_status cof_sparse_check(const cof_sparse *sparse, cof_error *error)
{
    cof_status status = cof_sparse_check_starts(sparse, error);
    return status == COF_OK ? cof_sparse_check_indices(sparse, error) : status;
}

static size_t value_size(const cof_sparse *sparse)
{
    return sparse->type == COF_FLOAT32 ? sizeof(float) : sizeof(double);
}

/* Gives `items` in the order of their rows, and releases the old array. */
static void *regroup(const cof_sparse *sparse, const int32_t *entry_rows, void *items, size_t size)
{
    int64_t *next = cof_pool_copy(sparse->pool, sparse->starts, sparse->rows, sizeof *next);
    char *grouped = cof_pool_allocate(sparse->pool, sparse->count, size);
    if (!next || !grouped)
        return NULL;
    for (int64_t i = 0; i < sparse->count && size == 4; i++)
        memcpy(grouped + 4 * next[entry_rows[i]]++, (char *)items + 4 * i, 4);
    for (int64_t i = 0; i < sparse->count && size == 8; i++)
        memcpy(grouped + 8 * next[entry_rows[i]]++, (char *)items + 8 * i, 8);
    cof_pool_release(sparse->pool, next);
    cof_pool_release(sparse->pool, items);
    return grouped;
}

cof_status cof_sparse_group(cof_sparse *sparse, int32_t *entry_rows, cof_error *error)
{
    cof_pool_release(sparse->pool, sparse->starts);
    sparse->starts = COF_NEW(sparse->pool, int64_t, sparse->rows + 1);
    if (!sparse->starts)
        return COF_FAIL_MEMORY(error);
    for (int64_t i = 0; i < sparse->count; i++)
        sparse->starts[entry_rows[i] + 1]++;
    for (int64_t row = 0; row < sparse->rows; row++)
        sparse->starts[row + 1] += sparse->starts[row];
    sparse->indices = regroup(sparse, entry_rows, sparse->indices, sizeof *sparse->indices);
    sparse->values = regroup(sparse, entry_rows, sparse->values, value_size(sparse));
    cof_pool_release(sparse->pool, entry_rows);
    return sparse->indices && sparse->values ? COF_OK : COF_FAIL_MEMORY(error);
}

cof_status cof_sparse_transpose(cof_sparse *sparse, cof_error *error)
{
    int32_t *entry_rows = sparse->indices;
    sparse->indices = COF_NEW(sparse->pool, int32_t, sparse->count);
    if (!sparse->indices)
        return COF_FAIL_MEMORY(error);
    int64_t old_rows = sparse->rows;
    for (int64_t row = 0; row < old_rows; row++)
        for (int64_t i = sparse->starts[row]; i < sparse->starts[row + 1]; i++)
            sparse->indices[i] = (int32_t)row;
    sparse->rows = sparse->columns;
    sparse->columns = old_rows;
    return cof_sparse_group(sparse, entry_rows, error);
}

typedef struct entry {
    double value;
    int32_t column;
} entry;

static double value_at(const cof_sparse *sparse, int64_t position)
{
    return cof_matrix_stored(&(cof_matrix){.type = sparse->type, .values = sparse->values},
                             position);
}

static void set_entry(const cof_sparse *sparse, int64_t position, entry item)
{
    sparse->indices[position] = item.column;
    if (sparse->type == COF_FLOAT32)
        ((float *)sparse->values)[position] = (float)item.value;
    else
        ((double *)sparse->values)[position] = item.value;
}

/* A radix sort, since some writers leave every row of a large matrix unsorted. */
static void sort_row(const cof_sparse *sparse, int64_t start, int64_t count, entry *items)
{
    entry *spare = items + count;
    for (int64_t i = 0; i < count; i++)
        items[i] = (entry){value_at(sparse, start + i), sparse->indices[start + i]};
    for (int shift = 0; (sparse->columns - 1) >> shift; shift += 8) {
        int64_t places[257] = {0};
        for (int64_t i = 0; i < count; i++)
            places[(items[i].column >> shift & 255) + 1]++;
        for (int digit = 0; digit < 256; digit++)
            places[digit + 1] += places[digit];
        for (int64_t i = 0; i < count; i++)
            spare[places[items[i].column >> shift & 255]++] = items[i];
        entry *sorted = spare;
        spare = items;
        items = sorted;
    }
    for (int64_t i = 0; i < count; i++)
        set_entry(sparse, start + i, items[i]);
}

static bool rises_strictly(const int32_t *indices, int64_t count)
{
    int faults = 0;
    for (int64_t i = 1; i < count; i++)
        faults |= indices[i - 1] >= indices[i];
    return !faults;
}

static void add_up_repeats(cof_sparse *sparse)
{
    int64_t kept = 0;
    for (int64_t row = 0, i = 0; row < sparse->rows; row++) {
        while (i < sparse->starts[row + 1]) {
            entry sum = {0, sparse->indices[i]};
            for (; i < sparse->starts[row + 1] && sparse->indices[i] == sum.column; i++)
                sum.value += value_at(sparse, i);
            set_entry(sparse, kept++, sum);
        }
        sparse->starts[row + 1] = kept;
    }
    sparse->count = kept;
}

cof_status cof_sparse_finish(cof_sparse *sparse, const cof_job *job, cof_matrix *matrix,
                             cof_error *error)
{
    bool repeats = false, failed = false;
    int threads = (int)COF_MIN(job->threads, 1 + sparse->count / ENTRIES_PER_THREAD);
#pragma omp parallel num_threads(threads) reduction(|| : repeats, failed)
    {
        cof_pool pool = {0};
        entry *items = NULL;
        int64_t room = 0;
#pragma omp for schedule(dynamic, 256)
        for (int64_t row = 0; row < sparse->rows; row++) {
            int64_t start = sparse->starts[row], count = sparse->starts[row + 1] - start;
            if (rises_strictly(sparse->indices + start, count))
                continue;
            if (count > room) {
                room = count;
                items = cof_pool_resize(&pool, items, 2 * room, sizeof *items);
            }
            if (items)
                sort_row(sparse, start, count, items);
            repeats = repeats || !rises_strictly(sparse->indices + start, count);
        }
        failed = pool.failed;
        cof_pool_free(&pool);
    }
    if (failed)
        return COF_FAIL_MEMORY(error);
    if (repeats)
        add_up_repeats(sparse);
    *matrix = (cof_matrix){.rows = sparse->rows,
                           .columns = sparse->columns,
                           .type = sparse->type,
                           .values = sparse->values,
                           .row_starts = sparse->starts,
                           .column_indices = sparse->indices};
    return COF_OK;
}
