#include "factor/strays.h"

#include "base/error.h"
#include "base/numbers.h"

#include <math.h>
#include <string.h>

enum {
    MOST_PASSES = 8, /* each takes at most one entry from a row */
    RARITY = 20      /* entries above zero for each stray, at least */
};

/* Of a factor through the entry. */
static const double least_share = 0.2;
/* Of the mean squared error along the longer lines. The next factor gains at least that mean. */
static const double least_size = 0.2;
/* Of the data's sum of squares: what an exact fit may leave. */
static const double rounding = 1e-6;

typedef struct peak {
    double square, row_squares;
    int32_t column;
} peak;

typedef struct survey {
    cof_skinny left, right; /* the model is left right' */
    float *values;          /* of one row */
    int32_t *columns;
    peak *peaks; /* each row's highest residual */
    double *column_squares;
    int64_t positive_count;
} survey;

static cof_skinny join_factors(const cof_factor *factors, int count, int64_t rows, cof_pool *pool)
{
    if (count == 1)
        return factors->values;
    cof_skinny product = cof_skinny_new(pool, rows, factors->values.width);
    if (product.values)
        cof_khatri_rao(factors, count, -1, &product);
    return product;
}

static float predict(const survey *found, int64_t row, int64_t column)
{
    float sum = 0;
    for (int j = 0; j < found->left.width; j++)
        sum += cof_skinny_row(&found->left, row)[j] * cof_skinny_row(&found->right, column)[j];
    return sum;
}

/* Of the entries above `least`, which leaves out the zeros. Gives the highest residual. */
static double take_survey(const cof_data *data, double least, survey *found)
{
    double highest = 0;
    found->positive_count = 0;
    memset(found->column_squares, 0, (size_t)data->columns * sizeof(double));
    for (int64_t row = 0; row < data->rows; row++) {
        peak top = {0};
        int64_t count = cof_data_row(data, row, found->values, found->columns);
        found->positive_count += count;
        for (int64_t n = 0; n < count; n++) {
            if (found->values[n] <= least)
                continue;
            int32_t column = found->columns[n];
            double residual = COF_MAX(found->values[n] - predict(found, row, column), 0);
            double square = residual * residual;
            found->column_squares[column] += square;
            top.row_squares += square;
            if (square > top.square)
                top = (peak){square, top.row_squares, column};
        }
        found->peaks[row] = top;
        highest = fmax(highest, top.square);
    }
    return sqrt(highest);
}

static cof_status set_aside(cof_screened *screened, int64_t row, int32_t column, cof_error *error)
{
    cof_data *data = &screened->data;
    if (!screened->copy) {
        int64_t lines = data->transposed ? data->columns : data->rows;
        screened->copy =
            cof_pool_copy(screened->pool, data->values,
                          data->starts ? data->starts[lines] : lines * data->stride, sizeof(float));
        if (!screened->copy)
            return COF_FAIL_MEMORY(error);
        data->values = screened->copy;
    }
    int64_t line = data->transposed ? column : row, place = data->transposed ? row : column;
    int64_t at = data->starts ? data->starts[line] : line * data->stride + place;
    while (data->starts && data->indices[at] != place)
        at++;
    screened->copy[at] = NAN;
    screened->stray_count++;
    return COF_OK;
}

cof_status cof_screen_strays(cof_screened *screened, const cof_model *model, double squares,
                             const cof_job *job, cof_error *error)
{
    cof_data *data = &screened->data;
    double least = sqrt(fmax(least_size * squares / (double)COF_MIN(data->rows, data->columns),
                             rounding * data->squares));
    if (data->highest <= least)
        return COF_OK;
    cof_pool pool = {0};
    survey found = {.values = COF_NEW(&pool, float, data->columns),
                    .columns = COF_NEW(&pool, int32_t, data->columns),
                    .peaks = COF_NEW(&pool, peak, data->rows),
                    .column_squares = COF_NEW(&pool, double, data->columns)};
    if (model) {
        int modes = cof_model_row_modes(model, data);
        found.left = join_factors(model->factors, modes, data->rows, &pool);
        found.right =
            join_factors(model->factors + modes, model->order - modes, data->columns, &pool);
    }
    cof_status status = pool.failed ? COF_FAIL_MEMORY(error) : COF_OK;
    int64_t at_first = screened->stray_count;
    bool more = status == COF_OK && take_survey(data, least, &found) > least;
    for (int pass = 0; more && pass < MOST_PASSES; pass++) {
        int64_t before = screened->stray_count;
        take_survey(data, 0, &found);
        for (int64_t row = 0; status == COF_OK && row < data->rows; row++) {
            peak top = found.peaks[row];
            if (top.square > least * least &&
                RARITY * (screened->stray_count + 1) <= found.positive_count &&
                top.square * top.square >
                    least_share * top.row_squares * found.column_squares[top.column])
                status = set_aside(screened, row, top.column, error);
        }
        more = status == COF_OK && screened->stray_count > before;
    }
    cof_pool_free(&pool);
    if (status != COF_OK || screened->stray_count == at_first)
        return status;
    return cof_data_reopen(data, screened->pool, job, error);
}
