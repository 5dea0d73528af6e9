#include "io/stored_lines.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/tasks.h"
#include "io/sparse.h"
#include "kernels/products.h"

#include <string.h>

typedef struct copying {
    cof_stored_reader *reader;
    cof_wanted_lines wanted;
    cof_tile region; /* of the stored array */
    cof_h5_form form;
    int64_t size; /* of a value */
    char *values;
    int32_t *indices;
} copying;

static int64_t count_steps(int64_t first, int64_t count, int64_t step)
{
    return count > 0 ? cof_divide_up(first + count, step) - first / step : 0;
}

static int count_tiles(const copying *work)
{
    cof_tile grid = work->reader->tile, region = work->region;
    return (int)(count_steps(region.first, region.lines, grid.lines) *
                 count_steps(region.at, region.length, grid.length));
}

/* Where the reader's grid meets the region. */
static cof_tile tile_at(const copying *work, int number)
{
    cof_tile grid = work->reader->tile, region = work->region;
    int64_t abreast = count_steps(region.at, region.length, grid.length);
    int64_t top = (region.first / grid.lines + number / abreast) * grid.lines;
    int64_t left = (region.at / grid.length + number % abreast) * grid.length;
    cof_tile tile = {.first = COF_MAX(top, region.first), .at = COF_MAX(left, region.at)};
    tile.lines = COF_MIN(top + grid.lines, region.first + region.lines) - tile.first;
    tile.length = COF_MIN(left + grid.length, region.at + region.length) - tile.at;
    return tile;
}

static cof_status read_indices(const copying *work, cof_tile tile, int32_t *indices,
                               cof_error *error)
{
    cof_status status = cof_stored_read(work->reader, tile, COF_H5_INDICES, indices, error);
    cof_sparse part = {
        .columns = work->reader->stored->length, .count = tile.lines, .indices = indices};
    return status == COF_OK ? cof_sparse_check_indices(&part, error) : status;
}

static void place_tile(const copying *work, cof_tile tile, const char *source, const cof_job *job)
{
    int64_t line = tile.first - work->region.first, at = tile.at - work->region.at,
            size = work->size;
    if (!work->wanted.across) {
        for (int64_t i = 0; i < tile.lines; i++)
            memcpy(work->values + ((line + i) * work->region.length + at) * size,
                   source + i * tile.length * size, (size_t)(tile.length * size));
        return;
    }
    int64_t stride = work->region.lines;
    char *target = work->values + (at * stride + line) * size;
    if (work->form == COF_H5_FLOATS)
        COF_KERNELS(cof_dense_kernels, job)
            ->transpose((cof_lines){(const float *)source, tile.lines, tile.length, tile.length},
                        (float *)target, stride);
    for (int64_t j = 0; work->form == COF_H5_DOUBLES && j < tile.length; j++)
        for (int64_t i = 0; i < tile.lines; i++)
            ((double *)target)[j * stride + i] = ((const double *)source)[i * tile.length + j];
}

static cof_status copy_tile(void *context, int number, cof_job *job, cof_error *error)
{
    const copying *work = context;
    cof_tile tile = tile_at(work, number);
    int64_t done = (tile.first - work->region.first) * tile.length;
    cof_status status =
        work->indices ? read_indices(work, tile, work->indices + done, error) : COF_OK;
    if (status != COF_OK)
        return status;
    if (!work->wanted.across && tile.length == work->region.length)
        return cof_stored_read(work->reader, tile, work->form, work->values + done * work->size,
                               error);
    cof_pool pool = {0};
    char *room = cof_pool_allocate(&pool, tile.lines * tile.length, (size_t)work->size);
    status = room ? cof_stored_read(work->reader, tile, work->form, room, error)
                  : COF_FAIL_MEMORY(error);
    if (status == COF_OK)
        place_tile(work, tile, room, job);
    cof_pool_free(&pool);
    return status;
}

/* Without `values`, only count. `next` is each wanted line's next place, and `*line` the stored
 * line that the tile begins in. */
static void deal_entries(const copying *work, cof_tile tile, const int32_t *indices,
                         const char *values, int64_t *line, int64_t *next)
{
    const int64_t *starts = work->reader->starts, *ends = work->wanted.starts + 1;
    for (int64_t i = 0; i < tile.lines; i++) {
        int64_t wanted = indices[i] - work->wanted.first;
        if (wanted < 0 || wanted >= work->wanted.count)
            continue;
        int64_t place = next[wanted]++;
        if (!values || place >= ends[wanted])
            continue;
        while (starts[*line + 1] <= tile.first + i)
            ++*line;
        place -= work->wanted.starts[0];
        work->indices[place] = (int32_t)*line;
        if (work->form == COF_H5_FLOATS)
            ((float *)work->values)[place] = ((const float *)values)[i];
        else
            ((double *)work->values)[place] = ((const double *)values)[i];
    }
}

static cof_status scan(copying *work, int64_t *next, cof_error *error)
{
    cof_stored_reader *reader = work->reader;
    cof_pool pool = {0};
    work->region = (cof_tile){0, reader->stored->count, 0, 1};
    int64_t room = COF_MIN(reader->tile.lines, reader->stored->count), line = 0;
    int32_t *indices = COF_NEW(&pool, int32_t, room);
    char *values = work->values ? cof_pool_allocate(&pool, room, (size_t)work->size) : NULL;
    cof_status status = pool.failed ? COF_FAIL_MEMORY(error) : COF_OK;
    for (int number = 0, count = count_tiles(work); number < count && status == COF_OK; number++) {
        cof_tile tile = tile_at(work, number);
        cof_job_continues(reader->job, "reading", (double)number / count);
        status = cof_job_status(reader->job, error);
        if (status == COF_OK)
            status = read_indices(work, tile, indices, error);
        if (status == COF_OK && values)
            status = cof_stored_read(reader, tile, work->form, values, error);
        if (status == COF_OK)
            deal_entries(work, tile, indices, values, &line, next);
    }
    cof_pool_free(&pool);
    return status;
}

cof_status cof_lines_count(cof_stored_reader *reader, cof_wanted_lines wanted, cof_error *error)
{
    int64_t *starts = wanted.starts;
    for (int64_t i = 0; i <= wanted.count; i++)
        starts[i] =
            wanted.across ? 0 : reader->starts[wanted.first + i] - reader->starts[wanted.first];
    if (!wanted.across)
        return COF_OK;
    cof_status status = scan(&(copying){.reader = reader, .wanted = wanted}, starts + 1, error);
    for (int64_t i = 0; i < wanted.count; i++)
        starts[i + 1] += starts[i];
    return status;
}

cof_status cof_lines_copy(cof_stored_reader *reader, cof_wanted_lines wanted, cof_number_type type,
                          void *values, int32_t *indices, cof_error *error)
{
    const cof_stored *stored = reader->stored;
    bool floats = type == COF_FLOAT32;
    copying work = {reader,
                    wanted,
                    {wanted.first, wanted.count, 0, stored->length},
                    floats ? COF_H5_FLOATS : COF_H5_DOUBLES,
                    floats ? 4 : 8,
                    values,
                    NULL};
    if (stored->sparse)
        work.indices = indices;
    if (stored->sparse && wanted.across) {
        cof_pool pool = {0};
        int64_t *next = cof_pool_copy(&pool, wanted.starts, wanted.count, sizeof *next);
        cof_status status = next ? scan(&work, next, error) : COF_FAIL_MEMORY(error);
        cof_pool_free(&pool);
        return status;
    }
    if (stored->sparse)
        work.region = (cof_tile){reader->starts[wanted.first],
                                 wanted.starts[wanted.count] - wanted.starts[0], 0, 1};
    else if (wanted.across)
        work.region = (cof_tile){0, stored->lines, wanted.first, wanted.count};
    return cof_run_tasks(copy_tile, &work, count_tiles(&work), reader->threads == 1, "reading",
                         reader->job, error);
}
