#include "io/values.h"

#include "base/error.h"
#include "base/numbers.h"
#include "kernels/products.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum {
    SAMPLE_VALUES = 1 << 18,
    SAMPLE_LINES = 16,
    TILE_HEIGHT = 512,
    TILE_WIDTH = 32,
    VALUES_PER_THREAD = 1 << 15
};

/* Above 0 if float32 cannot hold the value. A sum of these vectorizes, where one of flags does not.
 */
static double out_of_range(double value)
{
    double size = fabs(value);
    return (size > FLT_MAX ? size : 0) + (size < FLT_MIN ? size : 0);
}

/* The offset for a feature whose variation float32 would keep to less than four digits, else 0. */
static double offset_for(const double *values, int64_t count, int64_t stride)
{
    double low = INFINITY, high = -INFINITY;
    bool exact = true;
    for (int64_t i = 0; i < count; i++) {
        double value = values[i * stride];
        low = value < low ? value : low;
        high = value > high ? value : high;
        if (high - low >= fabs(low) / 1024 && high > low)
            return 0;
        exact &= isnan(value) || (float)value == value;
    }
    return high > low && !exact ? low : 0;
}

/* Whether all fit. A value far from its offset does not: 0 would come back as something else. */
static bool narrow_line(const cof_values *values, const double *line, int64_t count, float *target)
{
    double misfits = values->kind == COF_LINES_ARE_FEATURES && offset_for(line, count, 1) != 0;
    int64_t plain = values->offsets ? 0 : count;
#pragma omp simd reduction(+ : misfits)
    for (int64_t i = 0; i < plain; i++) {
        misfits += out_of_range(line[i]);
        target[i] = (float)line[i];
    }
    for (int64_t i = 0; i < count && values->offsets; i++) {
        double offset = values->offsets[i], rest = line[i] - offset;
        misfits += out_of_range(rest) + ((offset != 0) & (fabs(rest) > fabs(offset) / 2));
        target[i] = (float)rest;
    }
    return misfits == 0;
}

static bool narrow_lines(const cof_values *values, const double *lines, int64_t count,
                         int64_t stride, float *target, int threads)
{
    if (values->kind == COF_LINES_ARE_ENTRIES && stride == 1)
        return narrow_line(values, lines, count, target);
    bool fit = true;
    threads = (int)COF_MIN(threads, 1 + count * values->width / VALUES_PER_THREAD);
#pragma omp parallel for num_threads(threads) reduction(&& : fit)
    for (int64_t i = 0; i < count; i++)
        fit = narrow_line(values, lines + i * stride, values->width, target + i * values->width) &&
              fit;
    return fit;
}

static cof_status try_narrowing(cof_values *values, cof_error *error)
{
    const double *sample = values->data;
    for (int64_t i = 0; i < values->width && values->kind == COF_LINES_ARE_ROWS; i++) {
        double offset = offset_for(sample + i, values->lines, values->width);
        if (offset != 0 && !values->offsets)
            values->offsets = COF_NEW(values->pool, double, values->width);
        if (values->offsets)
            values->offsets[i] = offset;
    }
    float *narrow = COF_NEW(values->pool, float, values->lines * values->width);
    if (values->pool->failed)
        return COF_FAIL_MEMORY(error);
    values->narrow = narrow_lines(values, sample, values->lines, values->width, narrow, 1);
    values->keep_double = !values->narrow;
    cof_pool_release(values->pool, values->narrow ? (const void *)sample : narrow);
    if (values->narrow) {
        values->data = narrow;
        values->room = values->lines;
    } else {
        values->offsets = NULL;
    }
    return COF_OK;
}

static cof_status resize(cof_values *values, int64_t room, bool narrow, cof_error *error)
{
    size_t size = narrow ? sizeof(float) : sizeof(double);
    cof_status status =
        cof_check_memory((double)values->lines * (double)values->width * (double)size, "the table",
                         "split it, or leave features out", error);
    if (status != COF_OK)
        return status;
    void *data = cof_pool_resize(values->pool, values->data, room * values->width, size);
    if (!data)
        return COF_FAIL_MEMORY(error);
    values->data = data;
    values->room = room;
    return COF_OK;
}

static cof_status widen(cof_values *values, cof_error *error)
{
    cof_status status = resize(values, values->room, false, error);
    if (status != COF_OK)
        return status;
    char *bytes = values->data;
    for (int64_t i = values->lines * values->width - 1; i >= 0; i--) {
        float stored;
        memcpy(&stored, bytes + i * sizeof stored, sizeof stored);
        double value = stored + (values->offsets ? values->offsets[i % values->width] : 0);
        memcpy(bytes + i * sizeof value, &value, sizeof value);
    }
    values->offsets = NULL;
    values->narrow = false;
    values->keep_double = true;
    return COF_OK;
}

cof_status cof_values_add(cof_values *values, const double *lines, int64_t count, int64_t stride,
                          const cof_job *job, cof_error *error)
{
    cof_status status = COF_OK;
    int64_t total = values->lines + count, start = values->lines * values->width;
    if (total > values->room || !values->data)
        status = resize(values, total + total / 8, values->narrow, error);
    if (status == COF_OK && values->narrow &&
        !narrow_lines(values, lines, count, stride, (float *)values->data + start, job->threads))
        status = widen(values, error);
    if (status != COF_OK)
        return status;
    for (int64_t i = 0; i < count && !values->narrow; i++)
        memcpy((double *)values->data + start + i * values->width, lines + i * stride,
               values->width * sizeof *lines);
    values->lines = total;
    bool sampled = total * values->width >= SAMPLE_VALUES &&
                   (total >= SAMPLE_LINES || values->kind != COF_LINES_ARE_ROWS);
    return sampled && !values->narrow && !values->keep_double ? try_narrowing(values, error)
                                                              : COF_OK;
}

void cof_values_adopt(cof_values *values, float *lines, int64_t count)
{
    values->data = lines;
    values->lines = values->room = count;
    values->narrow = true;
}

cof_status cof_values_finish(cof_values *values, cof_matrix *matrix, cof_error *error)
{
    cof_status status = resize(values, values->lines, values->narrow, error);
    if (status == COF_OK && !values->narrow && !values->keep_double)
        status = try_narrowing(values, error);
    matrix->values = values->data;
    matrix->type = values->narrow ? COF_FLOAT32 : COF_FLOAT64;
    matrix->offsets = values->offsets;
    if (values->kind != COF_LINES_ARE_ENTRIES) {
        matrix->column_major = values->kind == COF_LINES_ARE_FEATURES;
        matrix->rows = matrix->column_major ? values->width : values->lines;
        matrix->columns = matrix->column_major ? values->lines : values->width;
    }
    return status;
}

static double *offsets_of(const cof_matrix *matrix, cof_pool *pool)
{
    int64_t rows = COF_MIN(matrix->rows, COF_MAX(SAMPLE_LINES, SAMPLE_VALUES / matrix->columns));
    const double *first = matrix->values;
    double *offsets = NULL;
    for (int64_t j = 0; j < matrix->columns && !pool->failed; j++) {
        double offset = matrix->column_major ? offset_for(first + j * matrix->rows, rows, 1)
                                             : offset_for(first + j, rows, matrix->columns);
        if (offset != 0 && !offsets)
            offsets = COF_NEW(pool, double, matrix->columns);
        if (offsets)
            offsets[j] = offset;
    }
    return offsets;
}

/* Tiles of a column-major matrix are narrowed down their columns, and turned in the cache. */
static bool narrow_tile(const cof_matrix *matrix, const double *offsets, int64_t number,
                        float *target, const cof_job *job)
{
    int64_t across = (matrix->columns + TILE_WIDTH - 1) / TILE_WIDTH;
    int64_t top = number / across * TILE_HEIGHT, left = number % across * TILE_WIDTH;
    int64_t first = left * matrix->rows + top;
    float tile[TILE_WIDTH][TILE_HEIGHT + 16];
    cof_lines columns = {*tile, COF_MIN(TILE_WIDTH, matrix->columns - left),
                         COF_MIN(TILE_HEIGHT, matrix->rows - top), COF_LENGTH(*tile)};
    bool fit = true;
    for (int64_t j = 0; j < columns.count && matrix->type == COF_FLOAT64; j++) {
        double repeated[TILE_HEIGHT];
        for (int64_t i = 0; offsets && i < columns.length; i++)
            repeated[i] = offsets[left + j];
        fit &= narrow_line(&(cof_values){.offsets = offsets ? repeated : NULL},
                           (const double *)matrix->values + first + j * matrix->rows,
                           columns.length, tile[j]);
    }
    if (matrix->type == COF_FLOAT32) {
        columns.values = (const float *)matrix->values + first;
        columns.stride = matrix->rows;
    }
    COF_KERNELS(cof_dense_kernels, job)
        ->transpose(columns, target + top * matrix->columns + left, matrix->columns);
    return fit;
}

static bool narrow_matrix(const cof_matrix *matrix, int64_t count, double *offsets, float *target,
                          cof_job *job)
{
    bool by_tiles = matrix->column_major && !matrix->row_starts, fit = true;
    int64_t length = offsets ? matrix->columns : VALUES_PER_THREAD;
    int64_t pieces = by_tiles ? (matrix->columns + TILE_WIDTH - 1) / TILE_WIDTH *
                                    ((matrix->rows + TILE_HEIGHT - 1) / TILE_HEIGHT)
                              : (count + length - 1) / length;
    int threads = (int)COF_MIN(job->threads, 1 + count / VALUES_PER_THREAD);
#pragma omp parallel for num_threads(threads) reduction(&& : fit)
    for (int64_t i = 0; i < pieces; i++)
        fit = fit && cof_job_continues(job, "reading", -1) &&
              (by_tiles ? narrow_tile(matrix, offsets, i, target, job)
                        : narrow_line(&(cof_values){.offsets = offsets},
                                      (const double *)matrix->values + i * length,
                                      COF_MIN(length, count - i * length), target + i * length));
    return fit;
}

cof_status cof_values_store(cof_matrix *matrix, cof_pool *pool, cof_job *job, cof_error *error)
{
    bool is_dense = !matrix->row_starts, is_wide = matrix->type == COF_FLOAT64;
    if (matrix->offsets || !(is_wide || (is_dense && matrix->column_major)))
        return COF_OK;
    int64_t count = is_dense ? matrix->rows * matrix->columns : matrix->row_starts[matrix->rows];
    cof_status status = cof_check_memory((double)count * sizeof(float), "a copy of the table",
                                         "split it, or leave features out", error);
    if (status != COF_OK)
        return status;
    double *offsets = is_dense && is_wide ? offsets_of(matrix, pool) : NULL;
    float *narrow = COF_NEW(pool, float, count);
    if (pool->failed)
        return COF_FAIL_MEMORY(error);
    if (narrow_matrix(matrix, count, offsets, narrow, job))
        *matrix =
            (cof_matrix){matrix->rows,       matrix->columns,        COF_FLOAT32, narrow, false,
                         matrix->row_starts, matrix->column_indices, offsets};
    else
        cof_pool_release(pool, narrow);
    return cof_job_status(job, error);
}
