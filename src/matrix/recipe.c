#include "matrix/recipe.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/order.h"
#include "matrix/view.h"

#include <math.h>
#include <string.h>

const char *const *cof_normalize_names(void)
{
    static const char *const names[] = {"default", "none", "total", NULL};
    return names;
}

const char *const *cof_transform_names(void)
{
    static const char *const names[] = {"default", "none", "sqrt", "log", NULL};
    return names;
}

const char *const *cof_scale_names(void)
{
    static const char *const names[] = {"default", "none",  "standard", "sd",
                                        "max",     "shift", "range",    NULL};
    return names;
}

cof_status cof_preprocessing_check(cof_preprocessing steps, cof_error *error)
{
    if ((unsigned)steps.normalize > COF_NORMALIZE_TOTAL ||
        (unsigned)steps.transform > COF_TRANSFORM_LOG || (unsigned)steps.scale > COF_SCALE_RANGE)
        return COF_FAIL(error, COF_BAD_CALL, "unknown normalization, transform or scaling");
    return COF_OK;
}

static void clip(const cof_recipe *recipe, int64_t count, double *values)
{
    if (recipe->clip_negative)
        for (int64_t i = 0; i < count; i++)
            values[i] = values[i] < 0 ? 0 : values[i];
}

/* Missing entries are taken to hold their usual share. */
static double row_total(const double *shares, const int32_t *columns, int64_t count,
                        const double *values)
{
    double total = 0, seen_share = 1;
#pragma omp simd reduction(+ : total)
    for (int64_t i = 0; i < count; i++)
        total += values[i];
    if (!isnan(total))
        return total;
    total = 0;
    for (int64_t i = 0; i < count; i++) {
        if (!isnan(values[i]))
            total += values[i];
        else if (shares)
            seen_share -= shares[columns ? columns[i] : i];
    }
    return cof_total_with_gaps(total, seen_share);
}

/* A row of counts has few distinct values, so recent results are kept. */
static void take_logarithms(double *values, int64_t count)
{
    struct {
        double value, logarithm;
    } kept[64] = {{0}};
    for (int64_t i = 0; i < count; i++) {
        uint64_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        uint64_t slot = bits * 0x9e3779b97f4a7c15U >> 58;
        if (kept[slot].value != values[i]) {
            kept[slot].value = values[i];
            kept[slot].logarithm = log1p(values[i]);
        }
        values[i] = kept[slot].logarithm;
    }
}

void cof_transform_values(cof_transform transform, int64_t count, double *values)
{
    if (transform == COF_TRANSFORM_SQRT)
        for (int64_t i = 0; i < count; i++)
            values[i] = sqrt(values[i]);
    if (transform == COF_TRANSFORM_LOG)
        take_logarithms(values, count);
}

static double normalize_and_transform(const cof_recipe *recipe, const int32_t *columns,
                                      int64_t count, double *values)
{
    double brightness = 1;
    clip(recipe, count, values);
    if (recipe->steps.normalize == COF_NORMALIZE_TOTAL) {
        brightness = row_total(recipe->shares, columns, count, values) / recipe->row_total;
        double factor = brightness > 0 ? 1 / brightness : 0;
        for (int64_t i = 0; i < count; i++)
            values[i] *= factor;
    }
    cof_transform_values(recipe->steps.transform, count, values);
    return brightness;
}

double cof_recipe_apply(const cof_recipe *recipe, const int32_t *columns, int64_t count,
                        double *values)
{
    double brightness = normalize_and_transform(recipe, columns, count, values);
    const double *centres = recipe->centres, *factors = recipe->factors;
    if (columns)
        for (int64_t i = 0; i < count; i++)
            values[i] = (values[i] - centres[columns[i]]) * factors[columns[i]];
    else
        for (int64_t i = 0; i < count; i++)
            values[i] = (values[i] - centres[i]) * factors[i];
    double cap = recipe->cap;
    if (cap > 0)
        for (int64_t i = 0; i < count; i++) {
            double below_cap = values[i] > cap ? cap : values[i];
            values[i] = below_cap < -cap ? -cap : below_cap;
        }
    return brightness;
}

typedef struct learning {
    const cof_recipe *recipe;
    double *totals;
} learning;

static void to_shares(const void *context, int64_t row, const int32_t *columns, int64_t count,
                      double *values)
{
    const learning *state = context;
    clip(state->recipe, count, values);
    double total = state->totals[row] = row_total(state->recipe->shares, columns, count, values);
    double factor = total > 0 ? 1 / total : 0;
    for (int64_t i = 0; i < count; i++)
        values[i] *= factor;
}

static void to_transformed(const void *context, int64_t row, const int32_t *columns, int64_t count,
                           double *values)
{
    (void)row;
    normalize_and_transform(context, columns, count, values);
}

void cof_recipe_set_shares(cof_recipe *recipe, const cof_moments *moments)
{
    double sum = 0;
    for (int64_t column = 0; column < recipe->columns; column++)
        sum += moments[column].mean;
    for (int64_t column = 0; column < recipe->columns; column++)
        recipe->shares[column] = sum > 0 ? moments[column].mean / sum : 0;
}

void cof_recipe_set_row_total(cof_recipe *recipe, double *totals, int64_t count)
{
    int64_t positive = 0;
    for (int64_t row = 0; row < count; row++)
        if (totals[row] > 0)
            totals[positive++] = totals[row];
    recipe->row_total = positive > 0 ? cof_median(totals, positive) : 1;
}

static cof_status learn_normalization(cof_recipe *recipe, cof_row_source source,
                                      cof_moments *moments, cof_job *job, cof_error *error)
{
    cof_pool pool = {0};
    learning state = {recipe, COF_NEW(&pool, double, source.count)};
    if (pool.failed)
        return COF_FAIL_MEMORY(error);
    source.treat = to_shares;
    source.context = &state;
    cof_status status = COF_OK;
    /* With gaps, the first round's shares correct the second round's totals. */
    bool has_gaps = true;
    for (int round = 0; round < 2 && has_gaps && status == COF_OK; round++) {
        status = cof_column_moments(&source, false, job, moments, error);
        has_gaps = false;
        for (int64_t column = 0; column < recipe->columns; column++)
            has_gaps |= moments[column].count < (double)source.count;
        cof_recipe_set_shares(recipe, moments);
    }
    cof_recipe_set_row_total(recipe, state.totals, source.count);
    cof_pool_free(&pool);
    return status;
}

static void learn_scaling(cof_scale scale, const cof_moments *of, double *centre, double *factor)
{
    double largest = fmax(fabs(of->minimum), fabs(of->maximum));
    /* Normalizing leaves rounding errors in a feature that is constant. */
    bool varies = of->maximum - of->minimum > 1e-14 * largest;
    double divisor = 1;
    if (scale == COF_SCALE_STANDARD || scale == COF_SCALE_SD)
        divisor = varies ? sqrt(of->squares / of->count) : 0;
    else if (scale == COF_SCALE_MAX)
        divisor = largest;
    else if (scale == COF_SCALE_RANGE)
        divisor = varies ? of->maximum - of->minimum : 0;
    *factor = divisor > 0 ? 1 / divisor : 0;
    if (scale == COF_SCALE_STANDARD)
        *centre = of->mean;
    else if (scale == COF_SCALE_SHIFT || scale == COF_SCALE_RANGE)
        *centre = of->minimum;
}

void cof_recipe_set_scale(cof_recipe *recipe, cof_scale scale, const cof_moments *moments)
{
    recipe->steps.scale = scale;
    for (int64_t column = 0; column < recipe->columns; column++)
        learn_scaling(scale, moments + column, recipe->centres + column, recipe->factors + column);
}

cof_status cof_recipe_learn(cof_recipe *recipe, const cof_matrix *matrix, const int32_t *rows,
                            int64_t row_count, cof_pool *pool, cof_job *job, cof_error *error)
{
    cof_pool scratch = {0};
    cof_status status = COF_OK;
    recipe->columns = matrix->columns;
    recipe->row_total = 1;
    recipe->shares = COF_NEW(pool, double, matrix->columns);
    recipe->centres = COF_NEW(pool, double, matrix->columns);
    recipe->factors = COF_NEW(pool, double, matrix->columns);
    cof_moments *moments = COF_NEW(&scratch, cof_moments, matrix->columns);
    if (pool->failed || scratch.failed) {
        status = COF_FAIL_MEMORY(error);
        goto out;
    }
    cof_row_source source = {matrix, rows, row_count, to_transformed, recipe};
    if (recipe->steps.normalize == COF_NORMALIZE_TOTAL)
        status = learn_normalization(recipe, source, moments, job, error);
    if (status == COF_OK && recipe->steps.scale > COF_SCALE_NONE)
        status = cof_column_moments(&source, recipe->cap > 0, job, moments, error);
    cof_recipe_set_scale(recipe, recipe->steps.scale, moments);
out:
    cof_pool_free(&scratch);
    return status;
}
