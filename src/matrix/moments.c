/* Rows are dealt in turn to a fixed number of groups. That fixes the order of the sums, and since
 * every group is a fair sample, one whose spread stands out must hold a stray value. */
#include "matrix/moments.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/pool.h"
#include "matrix/view.h"

#include <math.h>

enum {
    GROUPS = 16,
    MOST_STRAY_GROUPS = 3,
    FEWEST_ROWS_TO_RESIST = 5 * GROUPS
};

static const double stray_share = 0.4;

/* Sums are taken around `origin`, a value of the column, so that a large offset costs no digits. */
typedef struct group {
    double *values, *origin, *sum, *squares, *minimum, *maximum, *missing, *stored;
    int64_t rows;
} group;

enum {
    GROUP_ARRAYS = 8
};

static inline void add_value(const group *to, int64_t column, double value)
{
    bool observed = value == value;
    double deviation = observed ? value - to->origin[column] : 0;
    to->sum[column] += deviation;
    to->squares[column] += deviation * deviation;
    to->missing[column] += observed ? 0.0 : 1.0;
    to->minimum[column] = value < to->minimum[column] ? value : to->minimum[column];
    to->maximum[column] = value > to->maximum[column] ? value : to->maximum[column];
}

static void add_dense_row(group to, int64_t count)
{
#pragma omp simd
    for (int64_t column = 0; column < count; column++) {
        double value = to.values[column], origin = to.origin[column];
        to.origin[column] = origin == origin ? origin : value;
        add_value(&to, column, value);
    }
}

static void sum_group(const cof_row_source *source, int number, group *to, cof_job *job)
{
    const cof_matrix *matrix = source->matrix;
    for (int64_t column = 0; column < matrix->columns; column++) {
        to->origin[column] = matrix->row_starts ? 0 : NAN;
        to->minimum[column] = INFINITY;
        to->maximum[column] = -INFINITY;
    }
    if (!cof_job_continues(job, "preprocessing", -1))
        return;
    for (int64_t row = number; row < source->count; row += GROUPS, to->rows++) {
        const int32_t *columns;
        int64_t count = cof_matrix_entries(matrix, source->rows ? source->rows[row] : row,
                                           to->values, &columns);
        if (source->treat)
            source->treat(source->context, row, columns, count, to->values);
        if (!columns)
            add_dense_row(*to, count);
        for (int64_t i = 0; columns && i < count; i++) {
            add_value(to, columns[i], to->values[i]);
            to->stored[columns[i]]++;
        }
    }
}

static cof_moments moments_of(const group *of, int64_t column, bool sparse)
{
    double count = (double)of->rows - of->missing[column];
    if (count == 0)
        return (cof_moments){0};
    bool has_zeros = sparse && of->stored[column] < (double)of->rows;
    double shift = of->sum[column] / count;
    return (cof_moments){
        .count = count,
        .mean = of->origin[column] + shift,
        .squares = fmax(0, of->squares[column] - shift * of->sum[column]),
        .minimum = has_zeros ? fmin(0, of->minimum[column]) : of->minimum[column],
        .maximum = has_zeros ? fmax(0, of->maximum[column]) : of->maximum[column],
    };
}

static cof_moments merge(const cof_moments *parts)
{
    cof_moments all = {0};
    for (int i = 0; i < GROUPS; i++) {
        cof_moments part = parts[i];
        if (all.count == 0 || part.count == 0) {
            all = part.count > 0 ? part : all;
            continue;
        }
        double gap = part.mean - all.mean, share = part.count / (all.count + part.count);
        all.squares += part.squares + gap * gap * all.count * share;
        all.mean += gap * share;
        all.count += part.count;
        all.minimum = COF_MIN(all.minimum, part.minimum);
        all.maximum = COF_MAX(all.maximum, part.maximum);
    }
    return all;
}

static cof_moments without_strays(cof_moments *parts, cof_moments all)
{
    for (int dropped = 0; dropped < MOST_STRAY_GROUPS; dropped++) {
        int widest = 0;
        for (int i = 1; i < GROUPS; i++)
            widest = parts[i].squares > parts[widest].squares ? i : widest;
        if (all.count < FEWEST_ROWS_TO_RESIST || parts[widest].squares <= stray_share * all.squares)
            break;
        parts[widest] = (cof_moments){0};
        cof_moments rest = merge(parts);
        if (rest.minimum == rest.maximum)
            break;
        all.count = rest.count, all.mean = rest.mean, all.squares = rest.squares;
    }
    return all;
}

cof_status cof_column_moments(const cof_row_source *source, bool resist_strays, cof_job *job,
                              cof_moments *moments, cof_error *error)
{
    cof_pool pool = {0};
    int64_t columns = source->matrix->columns, stride = cof_round_up(columns, 8);
    double *memory = COF_NEW(&pool, double, stride *GROUPS *GROUP_ARRAYS);
    if (!memory)
        return COF_FAIL_MEMORY(error);
    group groups[GROUPS];
#pragma omp parallel for num_threads(job->threads) schedule(dynamic)
    for (int i = 0; i < GROUPS; i++) {
        double *at = memory + stride * GROUP_ARRAYS * i;
        group sums = {at,
                      at + stride,
                      at + 2 * stride,
                      at + 3 * stride,
                      at + 4 * stride,
                      at + 5 * stride,
                      at + 6 * stride,
                      at + 7 * stride,
                      0};
        sum_group(source, i, &sums, job);
        groups[i] = sums;
    }
    for (int64_t column = 0; column < columns; column++) {
        cof_moments parts[GROUPS];
        for (int i = 0; i < GROUPS; i++)
            parts[i] = moments_of(groups + i, column, source->matrix->row_starts);
        moments[column] = resist_strays ? without_strays(parts, merge(parts)) : merge(parts);
    }
    cof_pool_free(&pool);
    return cof_job_status(job, error);
}
