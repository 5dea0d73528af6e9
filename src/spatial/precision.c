#include "spatial/precision.h"

#include "base/error.h"
#include "base/numbers.h"
#include "matrix/lapack.h"

#include <math.h>

const char *const *cof_precision_names(void)
{
    static const char *const names[] = {"auto", "exact", "sparse", NULL};
    return names;
}

typedef struct dense {
    int32_t size;
    double *entries;
} dense;

/* The diagonal is at least 1, so entries this small are far below float32 data's rounding. */
static int32_t make_dense_row(const void *context, int32_t point, int32_t *marks, int32_t *offsets,
                              double *weights)
{
    (void)marks;
    const dense *inverse = context;
    const double *row = inverse->entries + (int64_t)point * inverse->size;
    int32_t length = 1;
    offsets[0] = 0;
    weights[0] = row[point];
    for (int32_t other = 0; other < inverse->size; other++)
        if (other != point && fabs(row[other]) > 1e-9) {
            offsets[length] = other - point;
            weights[length++] = row[other];
        }
    return length;
}

cof_status cof_precision_exact(cof_precision *precision, const cof_layout *layout,
                               const cof_covariance *covariance, cof_pool *pool, cof_job *job,
                               cof_error *error)
{
    cof_pool scratch = {0};
    dense matrix = {layout->count, NULL};
    matrix.entries = COF_NEW(&scratch, double, ((int64_t)matrix.size * matrix.size));
    if (!matrix.entries)
        return COF_FAIL_MEMORY(error);
    cof_correlations(layout, covariance, NULL, matrix.size, matrix.entries);
    cof_status status;
    if (cof_cholesky(matrix.size, matrix.entries)) {
        precision->log_determinant = cof_cholesky_log_determinant(matrix.size, matrix.entries);
        cof_cholesky_invert(matrix.size, matrix.entries);
        cof_stencil_maker maker = {NULL, make_dense_row, &matrix, matrix.size, false};
        status = cof_make_stencils(&precision->rows, matrix.size, &maker, pool, job, error);
    } else {
        status = COF_FAIL(error, COF_NUMERIC_ERROR,
                          "with phi = %g the pixels are too alike to tell apart; give a smaller "
                          "--phi or a --nugget",
                          covariance->phi);
    }
    cof_pool_free(&scratch);
    return status;
}

typedef struct squaring {
    const cof_regression *regression;
    cof_sources sources;
} squaring;

static bool product_repeats(const void *context, int32_t point, cof_stencil previous)
{
    (void)previous;
    const squaring *of = context;
    return cof_sources_repeat(&of->sources, &of->regression->earlier, point);
}

/* Row j of U'U is the sum of U's rows i, each times U[i][j]. A mark is a position plus one. */
static int32_t make_product_row(const void *context, int32_t point, int32_t *marks,
                                int32_t *offsets, double *weights)
{
    const squaring *of = context;
    const cof_stencils *earlier = &of->regression->earlier;
    int32_t length = 0;
    int64_t first = of->sources.starts[point];
    for (int64_t at = first - 1; at < of->sources.starts[point + 1]; at++) {
        int32_t source = at < first ? point : of->sources.points[at];
        cof_stencil row = cof_stencil_at(earlier, source);
        double own = of->regression->own[earlier->of_point[source]];
        double factor = at < first ? own : row.weights[of->sources.positions[at]];
        for (int32_t i = -1; i < row.length; i++) {
            int32_t column = source + (i < 0 ? 0 : row.offsets[i]);
            if (!marks[column]) {
                offsets[length] = column - point;
                weights[length] = 0;
                marks[column] = ++length;
            }
            weights[marks[column] - 1] += factor * (i < 0 ? own : row.weights[i]);
        }
    }
    for (int32_t i = 0; i < length; i++)
        marks[point + offsets[i]] = 0;
    return length;
}

cof_status cof_precision_sparse(cof_precision *precision, const cof_layout *layout,
                                cof_regression *regression, const cof_covariance *covariance,
                                cof_pool *pool, cof_job *job, cof_error *error)
{
    cof_status status = cof_regression_solve(regression, layout, covariance, job, error);
    if (status != COF_OK)
        return status;
    precision->log_determinant = regression->log_determinant;
    cof_pool scratch = {0};
    squaring of = {.regression = regression};
    if (cof_stencil_sources(&of.sources, &regression->earlier, layout->count, &scratch)) {
        int64_t longest = (of.sources.most + 1) * (int64_t)(regression->neighbours + 1);
        cof_stencil_maker maker = {product_repeats, make_product_row, &of,
                                   (int32_t)COF_MIN(longest, layout->count), true};
        status = cof_make_stencils(&precision->rows, layout->count, &maker, pool, job, error);
    } else {
        status = COF_FAIL_MEMORY(error);
    }
    cof_pool_free(&scratch);
    return status;
}
