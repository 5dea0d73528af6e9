/* Rows are dealt in turn to groups, whose number follows from the data alone. That fixes the order
 * of the sums, and since every group is a fair sample, one whose spread stands out must hold a
 * stray value. */
#include "matrix/moments.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/pool.h"
#include "kernels/columns.h"
#include "matrix/view.h"

#include <math.h>
#include <omp.h>

enum {
    GROUPS = 16,
    MOST_STRAY_GROUPS = 3,
    FEWEST_ROWS_TO_RESIST = 5 * GROUPS,
    PIECE = 512, /* columns whose tally stays in the first-level cache */
    DEPTH_OF_GROUP = 64,
    THREADED_SIZE = 1 << 11
};

static const double stray_share = 0.4;

/* The tally has a place for each group and column. */
typedef struct summing {
    const cof_row_source *source;
    cof_job *job;
    const cof_column_kernels *kernels;
    cof_column_tally tally;
    double *stored; /* of a sparse matrix */
    int groups;
    int64_t group_step, column_step;
    const double *offsets; /* NULL, or what the tally lacks */
} summing;

static cof_column_tally tally_from(cof_column_tally all, int64_t first)
{
    return (cof_column_tally){all.origin + first,  all.sum + first,     all.squares + first,
                              all.minimum + first, all.maximum + first, all.missing + first};
}

static void start_tally(cof_column_tally tally, int64_t count, double origin)
{
    for (int64_t at = 0; at < count; at++) {
        tally.origin[at] = origin;
        tally.minimum[at] = INFINITY;
        tally.maximum[at] = -INFINITY;
    }
}

static void add_sparse_row(cof_column_tally to, double *stored, const int32_t *columns,
                           int64_t count, const double *values)
{
    for (int64_t i = 0; i < count; i++) {
        int32_t column = columns[i];
        double value = values[i];
        stored[column]++;
        if (isnan(value)) {
            to.missing[column]++;
            continue;
        }
        to.sum[column] += value;
        to.squares[column] += value * value;
        to.minimum[column] = COF_MIN(value, to.minimum[column]);
        to.maximum[column] = COF_MAX(value, to.maximum[column]);
    }
}

static void sum_group(const summing *work, int group, double *values)
{
    const cof_row_source *source = work->source;
    const cof_matrix *matrix = source->matrix;
    cof_column_tally to = tally_from(work->tally, group * work->group_step);
    start_tally(to, matrix->columns, matrix->row_starts ? 0 : NAN);
    if (!cof_job_continues(work->job, "preprocessing", -1))
        return;
    for (int64_t row = group; row < source->count; row += work->groups) {
        const int32_t *columns;
        int64_t count =
            cof_matrix_entries(matrix, source->rows ? source->rows[row] : row, values, &columns);
        if (source->treat)
            source->treat(source->context, row, columns, count, values);
        if (columns)
            add_sparse_row(to, work->stored + group * work->group_step, columns, count, values);
        else
            work->kernels->add_rows(values, COF_FLOAT64, 1, 0, 0, count, to);
    }
}

/* Dense values that need no treatment are read where they lie. Taken a row of each group at a time,
 * a matrix by rows is a wider one, and so is each column of a matrix by columns. */
static void sum_in_place(summing *work)
{
    const cof_matrix *matrix = work->source->matrix;
    bool by_column = matrix->column_major;
    int64_t run = by_column ? 1 : matrix->columns, width = work->groups * run;
    int64_t rows = work->source->count / work->groups,
            rest = work->source->count % work->groups * run;
    int64_t pieces = by_column ? matrix->columns : 2 * cof_divide_up(width, 2 * PIECE);
    work->group_step = run;
    work->column_step = by_column ? work->groups : 1;
    work->offsets = matrix->offsets;
#pragma omp parallel for num_threads(work->job->threads) if (rows * matrix->columns > THREADED_SIZE)
    for (int64_t piece = 0; piece < pieces; piece++) {
        int64_t start = by_column ? piece * matrix->rows : 0;
        int64_t first = by_column ? 0 : width / 8 * piece / pieces * 8;
        int64_t end =
            by_column || piece == pieces - 1 ? width : width / 8 * (piece + 1) / pieces * 8;
        cof_column_tally to = tally_from(work->tally, by_column ? piece * work->groups : 0);
        start_tally(tally_from(to, first), end - first, NAN);
        if (!cof_job_continues(work->job, "preprocessing", -1))
            continue;
        work->kernels->add_rows(cof_matrix_address(matrix, start), matrix->type, rows, width, first,
                                end, to);
        work->kernels->add_rows(cof_matrix_address(matrix, start + rows * width), matrix->type, 1,
                                0, first, COF_MIN(end, rest), to);
    }
}

static cof_moments moments_of(const summing *work, int group, int64_t column)
{
    cof_column_tally of =
        tally_from(work->tally, group * work->group_step + column * work->column_step);
    double rows = (double)cof_divide_up(work->source->count - group, work->groups);
    double count = rows - *of.missing;
    if (count == 0)
        return (cof_moments){0};
    bool has_zeros = work->stored && work->stored[group * work->group_step + column] < rows;
    double shift = *of.sum / count, offset = work->offsets ? work->offsets[column] : 0;
    return (cof_moments){
        .count = count,
        .mean = offset + *of.origin + shift,
        .squares = fmax(0, *of.squares - shift * *of.sum),
        .minimum = offset + (has_zeros ? COF_MIN(0, *of.minimum) : *of.minimum),
        .maximum = offset + (has_zeros ? COF_MAX(0, *of.maximum) : *of.maximum),
    };
}

cof_moments cof_moments_join(cof_moments all, cof_moments part)
{
    if (all.count == 0 || part.count == 0)
        return part.count > 0 ? part : all;
    double gap = part.mean - all.mean, share = part.count / (all.count + part.count);
    all.squares += part.squares + gap * gap * all.count * share;
    all.mean += gap * share;
    all.count += part.count;
    all.minimum = COF_MIN(all.minimum, part.minimum);
    all.maximum = COF_MAX(all.maximum, part.maximum);
    return all;
}

static cof_moments merge(const cof_moments *parts, int count)
{
    cof_moments all = {0};
    for (int i = 0; i < count; i++)
        all = cof_moments_join(all, parts[i]);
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
        cof_moments rest = merge(parts, GROUPS);
        if (rest.minimum == rest.maximum)
            break;
        all.count = rest.count, all.mean = rest.mean, all.squares = rest.squares;
    }
    return all;
}

/* Each group costs as much as a few dozen entries in every column. */
static int count_groups(const cof_row_source *source, bool in_place)
{
    const cof_matrix *matrix = source->matrix;
    int64_t depth = source->count;
    if (matrix->row_starts)
        depth = matrix->row_starts[matrix->rows] / matrix->columns;
    if (in_place && !matrix->column_major && matrix->columns >= 2 * PIECE)
        return 1;
    int groups = 2;
    while (groups < GROUPS && 2 * groups * DEPTH_OF_GROUP <= depth)
        groups *= 2;
    return groups;
}

cof_status cof_column_moments(const cof_row_source *source, bool resist_strays, cof_job *job,
                              cof_moments *moments, cof_error *error)
{
    cof_pool pool = {0};
    const cof_matrix *matrix = source->matrix;
    bool in_place = !matrix->row_starts && !source->rows && !source->treat;
    int groups = resist_strays ? GROUPS : count_groups(source, in_place);
    int64_t columns = matrix->columns, stride = cof_round_up(columns, 8),
            size = groups * stride + 8;
    double *memory = COF_NEW(&pool, double, (7 * size + job->threads * stride));
    if (!memory)
        return COF_FAIL_MEMORY(error);
    summing work = {source,
                    job,
                    COF_KERNELS(cof_column_kernels, job),
                    {memory, memory + size, memory + 2 * size, memory + 3 * size, memory + 4 * size,
                     memory + 5 * size},
                    .stored = matrix->row_starts ? memory + 6 * size : NULL,
                    .groups = groups,
                    .group_step = stride,
                    .column_step = 1};
    if (in_place) {
        sum_in_place(&work);
    } else {
#pragma omp parallel for num_threads(job->threads) schedule(dynamic)
        for (int group = 0; group < groups; group++)
            sum_group(&work, group, memory + 7 * size + omp_get_thread_num() * stride);
    }
#pragma omp parallel for num_threads(job->threads) if (columns > THREADED_SIZE)
    for (int64_t column = 0; column < columns; column++) {
        cof_moments parts[GROUPS];
        for (int group = 0; group < groups; group++)
            parts[group] = moments_of(&work, group, column);
        cof_moments all = merge(parts, groups);
        moments[column] = resist_strays ? without_strays(parts, all) : all;
    }
    cof_pool_free(&pool);
    return cof_job_status(job, error);
}
