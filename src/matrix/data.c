#include "matrix/data.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/random.h"
#include "kernels/products.h"
#include "matrix/gaps.h"
#include "matrix/view.h"

#include <math.h>
#include <string.h>

enum {
    SHARDS = 64,
    TILE_HEIGHT = 256,
    TILE_WIDTH = 16,
    THREADED_SIZE = 1 << 20
};

int64_t cof_data_stored_count(const cof_data *data)
{
    if (data->sketch_left)
        return (data->rows + data->columns) * data->sketch_left->columns;
    if (!data->starts)
        return data->rows * data->columns;
    return data->starts[data->transposed ? data->columns : data->rows];
}

cof_data cof_data_transposed(const cof_data *data)
{
    cof_data other = *data;
    other.rows = data->columns;
    other.columns = data->rows;
    other.of_rows = data->of_columns;
    other.of_columns = data->of_rows;
    other.sketch_left = data->sketch_right;
    other.sketch_right = data->sketch_left;
    other.transposed = !data->transposed;
    return other;
}

void cof_data_drop_unit(cof_data *data)
{
    data->lowest *= data->unit;
    data->highest *= data->unit;
    data->sum *= data->unit;
    data->squares *= data->unit * data->unit;
    data->unit = data->scale = 1;
}

int64_t cof_data_row(const cof_data *data, int64_t row, float *values, int32_t *columns)
{
    int64_t first = data->starts ? data->starts[row] : row * (data->transposed ? 1 : data->stride);
    int64_t stored = data->starts ? data->starts[row + 1] - first : data->columns;
    int64_t step = data->transposed ? data->stride : 1, count = 0;
    const uint8_t *group_of = data->of_columns.group_of;
    for (int64_t n = 0; n < stored; n++) {
        float value = data->values[first + n * step] * data->scale;
        int32_t column = columns[count] = data->starts ? data->indices[first + n] : (int32_t)n;
        values[count] = value;
        count += value > data->floor && value != 0 &&
                 !(group_of && group_of[column] == data->of_rows.group_of[row]);
    }
    return count;
}

double cof_scale_for(double largest, int largest_exponent)
{
    if (largest == 0 || isinf(largest) || (largest >= 0x1p-20 && largest <= 0x1p24))
        return 1;
    return ldexp(1, COF_MAX(-largest_exponent, COF_MIN(largest_exponent, -ilogb(largest))));
}

static void summarize(cof_data *data, const cof_job *job)
{
    const cof_dense_kernels *kernels = COF_KERNELS(cof_dense_kernels, job);
    int64_t count = cof_data_stored_count(data);
    int64_t length = data->transposed ? data->rows : data->columns;
    bool contiguous = data->starts || data->stride == length;
    int64_t pieces = contiguous ? count : count / length;
    cof_line_summary parts[SHARDS] = {{0}};
#pragma omp parallel for num_threads(job->threads) if (count > THREADED_SIZE)
    for (int shard = 0; shard < SHARDS; shard++) {
        int64_t first = pieces * shard / SHARDS, end = pieces * (shard + 1) / SHARDS;
        if (contiguous)
            kernels->summarize(data->values + first, end - first, data->scale, data->floor,
                               &parts[shard]);
        else
            for (int64_t line = first; line < end; line++)
                kernels->summarize(data->values + line * data->stride, length, data->scale,
                                   data->floor, &parts[shard]);
    }
    data->lowest = data->highest = data->sum = data->squares = 0;
    data->missing_count = 0;
    for (int shard = 0; shard < SHARDS; shard++) {
        data->lowest = COF_MIN(data->lowest, parts[shard].lowest);
        data->highest = COF_MAX(data->highest, parts[shard].highest);
        data->sum += parts[shard].sum;
        data->squares += parts[shard].squares;
        data->missing_count += parts[shard].missing;
    }
}

static cof_status finish_opening(cof_data *data, bool clip_negative, cof_pool *pool,
                                 const cof_job *job, cof_error *error)
{
    data->scale = 1;
    data->floor = -INFINITY;
    summarize(data, job);
    bool clipped = clip_negative && data->lowest < 0 && !isinf(data->lowest);
    data->scale = (float)cof_scale_for(COF_MAX(data->highest, clipped ? 0 : -data->lowest), 126);
    data->unit /= data->scale;
    if (clipped)
        data->floor = 0;
    if (clipped || data->scale != 1)
        summarize(data, job);
    data->verbatim = !clipped && data->scale == 1 && data->missing_count == 0;
    return data->missing_count > 0 ? cof_gaps_find(data, pool, job, error) : COF_OK;
}

/* Gives the largest size. In tiles, so that a column-major source stays in the cache too. */
static double narrow_band(const cof_matrix *matrix, int64_t first, int64_t end, bool clip_negative,
                          double scale, float *values)
{
    int64_t columns = matrix->columns, width = matrix->column_major ? TILE_WIDTH : columns;
    int64_t down = matrix->column_major ? 1 : columns;
    int64_t across = matrix->column_major ? matrix->rows : 1;
    double largest = 0;
    for (int64_t left = 0; left < columns; left += width)
        for (int64_t row = first; row < end; row++)
            for (int64_t at = left; at < COF_MIN(left + width, columns); at++) {
                double value = cof_matrix_stored(matrix, row * down + at * across);
                if (matrix->offsets)
                    value += matrix->offsets[at];
                if (clip_negative && value < 0 && !isinf(value))
                    value = 0;
                largest = COF_MAX(fabs(value), largest);
                values[row * columns + at] = (float)(value * scale);
            }
    return largest;
}

/* Row by row whatever the source's order, which thus cannot change a fit. */
static void narrow(const cof_matrix *matrix, bool clip_negative, const cof_job *job, cof_data *data,
                   float *values)
{
    int64_t count = cof_data_stored_count(data);
    cof_matrix source = *matrix;
    if (matrix->row_starts)
        source = (cof_matrix){.rows = count, .columns = 1, matrix->type, matrix->values};
    int64_t height = COF_MIN(source.rows / job->threads + 1, TILE_HEIGHT);
    double largest = 0, scale = 1;
    do {
#pragma omp parallel for num_threads(job->threads) reduction(max                                   \
                                                             : largest) if (count > THREADED_SIZE)
        for (int64_t first = 0; first < source.rows; first += height) {
            double found = narrow_band(&source, first, COF_MIN(first + height, source.rows),
                                       clip_negative, scale, values);
            largest = COF_MAX(found, largest);
        }
        data->unit = 1 / scale;
        scale = cof_scale_for(largest, 1020);
    } while (scale * data->unit != 1);
    data->values = values;
    data->stride = matrix->columns;
    data->transposed = false;
}

cof_status cof_data_open(cof_data *data, const cof_matrix *matrix, bool clip_negative,
                         cof_pool *pool, const cof_job *job, cof_error *error)
{
    cof_status status = cof_matrix_check(matrix, error);
    if (status != COF_OK)
        return status;
    bool by_column = matrix->column_major && !matrix->row_starts;
    *data = (cof_data){.rows = matrix->rows,
                       .columns = matrix->columns,
                       .unit = 1,
                       .values = matrix->values,
                       .stride = by_column ? matrix->rows : matrix->columns,
                       .starts = matrix->row_starts,
                       .indices = matrix->column_indices,
                       .transposed = by_column};
    if (matrix->type != COF_FLOAT32 || matrix->offsets) {
        float *values = COF_NEW(pool, float, cof_data_stored_count(data));
        if (!values)
            return COF_FAIL_MEMORY(error);
        narrow(matrix, clip_negative, job, data, values);
    }
    return finish_opening(data, clip_negative, pool, job, error);
}

cof_status cof_data_open_skinny(cof_data *data, const cof_skinny *matrix, cof_pool *pool,
                                const cof_job *job, cof_error *error)
{
    *data = (cof_data){.rows = matrix->rows,
                       .columns = matrix->width,
                       .unit = 1,
                       .values = matrix->values,
                       .stride = matrix->stride};
    return finish_opening(data, false, pool, job, error);
}

cof_status cof_data_reopen(cof_data *data, cof_pool *pool, const cof_job *job, cof_error *error)
{
    data->unit *= data->scale;
    return finish_opening(data, data->floor == 0, pool, job, error);
}

static void copy_row(const cof_data *data, int64_t row, float *values, int32_t *indices)
{
    if (data->starts) {
        size_t count = (size_t)(data->starts[row + 1] - data->starts[row]);
        memcpy(values, data->values + data->starts[row], count * sizeof *values);
        memcpy(indices, data->indices + data->starts[row], count * sizeof *indices);
        return;
    }
    for (int64_t at = 0; at < data->columns; at++)
        values[at] =
            data->values[data->transposed ? at * data->stride + row : row * data->stride + at];
}

cof_status cof_data_sample(const cof_data *data, int64_t count, uint64_t seed, cof_pool *pool,
                           const cof_job *job, cof_data *sample, cof_error *error)
{
    int64_t *rows = COF_NEW(pool, int64_t, count), *starts = COF_NEW(pool, int64_t, count + 1);
    if (pool->failed)
        return COF_FAIL_MEMORY(error);
    cof_random random = cof_random_stream(seed, 2);
    for (int64_t row = 0, taken = 0; taken < count; row++)
        if (cof_random_below(&random, data->rows - row) < count - taken) {
            int64_t length =
                data->starts ? data->starts[row + 1] - data->starts[row] : data->columns;
            starts[taken + 1] = starts[taken] + length;
            rows[taken++] = row;
        }
    float *values = COF_NEW(pool, float, starts[count]);
    int32_t *indices = COF_NEW(pool, int32_t, data->starts ? starts[count] : 0);
    if (pool->failed)
        return COF_FAIL_MEMORY(error);
#pragma omp parallel for num_threads(job->threads)
    for (int64_t i = 0; i < count; i++)
        copy_row(data, rows[i], values + starts[i], indices + (data->starts ? starts[i] : 0));
    *sample = (cof_data){.rows = count,
                         .columns = data->columns,
                         .unit = data->unit * data->scale,
                         .values = values,
                         .stride = data->columns,
                         .starts = data->starts ? starts : NULL,
                         .indices = indices};
    return finish_opening(sample, data->floor == 0, pool, job, error);
}

/* Column by column, since the kernels run along stored lines. `scales` may be NULL. */
static const cof_data *store_thin(const cof_skinny *matrix, const double *scales, cof_pool *pool,
                                  const cof_job *job)
{
    int64_t stride = cof_spread_stride(matrix->rows);
    cof_data *thin = COF_NEW(pool, cof_data, 1);
    float *values = COF_NEW(pool, float, (stride * matrix->width));
    if (!thin || !values)
        return NULL;
    COF_KERNELS(cof_dense_kernels, job)
        ->transpose((cof_lines){matrix->values, matrix->rows, matrix->width, matrix->stride},
                    values, stride);
    for (int j = 0; scales && j < matrix->width; j++)
        for (int64_t row = 0; row < matrix->rows; row++)
            values[j * stride + row] *= (float)scales[j];
    *thin = (cof_data){.rows = matrix->rows,
                       .columns = matrix->width,
                       .values = values,
                       .stride = stride,
                       .transposed = true,
                       .verbatim = true};
    return thin;
}

cof_status cof_data_sketch(const cof_data *data, const cof_skinny *left, const double *values,
                           const cof_skinny *right, cof_pool *pool, const cof_job *job,
                           cof_data *sketch, cof_error *error)
{
    *sketch = (cof_data){.rows = data->rows,
                         .columns = data->columns,
                         .unit = data->unit,
                         .sum = data->sum,
                         .squares = data->squares,
                         .sketch_left = store_thin(left, values, pool, job),
                         .sketch_right = store_thin(right, NULL, pool, job)};
    return pool->failed ? COF_FAIL_MEMORY(error) : COF_OK;
}
