#include "multiview/strays.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/order.h"
#include "matrix/view.h"

#include <math.h>
#include <string.h>

enum {
    SAMPLED_ROWS = 101
};

/* The usual range, in median absolute deviations: 4 standard deviations of a normal law. */
static const double usual_reach = 6;

typedef struct limits {
    const cof_recipe *recipe;
    double *lowest, *highest;
    bool *is_stray;
} limits;

/* True if in most features one value holds much more of the variance than chance gives it. */
static bool extremes_dominate(const cof_moments *moments, int64_t columns)
{
    int64_t varying = 0, dominated = 0;
    for (const cof_moments *of = moments; of < moments + columns; of++) {
        if (of->maximum == of->minimum)
            continue;
        double farthest = fmax(of->maximum - of->mean, of->mean - of->minimum);
        varying++;
        dominated += farthest * farthest > fmax(0.1, 10 / of->count) * of->squares;
    }
    return varying >= 5 && 2 * dominated > varying;
}

static void find_limits(const cof_matrix *matrix, int64_t sampled, double *rows,
                        const limits *usual)
{
    int64_t columns = matrix->columns;
    for (int64_t i = 0; i < sampled; i++) {
        cof_matrix_row(matrix, i * matrix->rows / sampled, rows + i * columns);
        cof_recipe_apply(usual->recipe, NULL, columns, rows + i * columns);
    }
    for (int64_t j = 0; j < columns; j++) {
        double values[SAMPLED_ROWS];
        int64_t count = 0;
        for (int64_t i = 0; i < sampled; i++)
            if (!isnan(rows[i * columns + j]))
                values[count++] = rows[i * columns + j];
        double median = count > 0 ? cof_median(values, count) : 0;
        for (int64_t i = 0; i < count; i++)
            values[i] = fabs(values[i] - median);
        double reach = count > 0 ? usual_reach * cof_median(values, count) : 0;
        usual->lowest[j] = reach > 0 ? median - reach : -INFINITY;
        usual->highest[j] = reach > 0 ? median + reach : INFINITY;
    }
}

static void limit_row(const void *context, int64_t row, const int32_t *columns, int64_t count,
                      double *values)
{
    const limits *usual = context;
    int64_t observed = 0, outside = 0;
    cof_recipe_apply(usual->recipe, columns, count, values);
    for (int64_t i = 0; i < count; i++) {
        int64_t j = columns ? columns[i] : i;
        if (isnan(values[i]))
            continue;
        double limited = fmin(fmax(values[i], usual->lowest[j]), usual->highest[j]);
        observed++;
        outside += limited != values[i];
        values[i] = limited;
    }
    usual->is_stray[row] = 2 * outside > observed;
}

cof_status cof_limit_stray_rows(const cof_matrix *matrix, const cof_recipe *recipe, cof_job *job,
                                cof_moments *moments, cof_strays *strays, cof_error *error)
{
    *strays = (cof_strays){0};
    int64_t columns = matrix->columns, sampled = COF_MIN(matrix->rows, SAMPLED_ROWS);
    if (!extremes_dominate(moments, columns))
        return COF_OK;
    cof_pool pool = {0};
    limits usual = {recipe, COF_NEW(&pool, double, columns), COF_NEW(&pool, double, columns),
                    COF_NEW(&pool, bool, matrix->rows)};
    double *rows = COF_NEW(&pool, double, (sampled * columns));
    cof_moments *limited = COF_NEW(&pool, cof_moments, columns);
    if (pool.failed) {
        cof_pool_free(&pool);
        return COF_FAIL_MEMORY(error);
    }
    find_limits(matrix, sampled, rows, &usual);
    cof_row_source source = {matrix, NULL, matrix->rows, limit_row, &usual};
    cof_status status = cof_column_moments(&source, false, job, limited, error);
    for (int64_t row = matrix->rows - 1; row >= 0; row--)
        if (usual.is_stray[row])
            *strays = (cof_strays){strays->count + 1, row};
    if (strays->count > 0)
        memcpy(moments, limited, (size_t)columns * sizeof *moments);
    cof_pool_free(&pool);
    return status;
}
