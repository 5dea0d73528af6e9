#include "workflow/slice_recipe.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/order.h"
#include "factor/fitting.h"
#include "matrix/prepared.h"
#include "workflow/factor_input.h"
#include "workflow/slice_survey.h"

#include <math.h>
#include <string.h>

typedef struct preparing {
    cof_slice_store *store;
    cof_recipe *recipe;
    cof_job *job;
    int64_t observations;
    double *totals;       /* NULL without normalization */
    cof_moments *moments; /* room for either side */
    double scale;         /* one over the unit */
} preparing;

static int64_t feature_at(const preparing *work, const cof_line *line, int64_t entry)
{
    return work->store->slices.of_features ? line->number : cof_line_place(line, entry);
}

static void clip(const void *context, const cof_line *line)
{
    if (((const preparing *)context)->recipe->clip_negative)
        for (int64_t i = 0; i < line->count; i++)
            line->values[i] = line->values[i] < 0 ? 0 : line->values[i];
}

/* To `row_total`, which is 1 until it has been learnt. */
static void normalize(const void *context, const cof_line *line)
{
    const preparing *work = context;
    clip(work, line);
    for (int64_t i = 0; work->totals && i < line->count; i++) {
        double total =
            work->totals[work->store->slices.of_features ? cof_line_place(line, i) : line->number];
        line->values[i] *= total > 0 ? work->recipe->row_total / total : 0;
    }
}

static void transform(const void *context, const cof_line *line)
{
    normalize(context, line);
    cof_transform_values(((const preparing *)context)->recipe->steps.transform, line->count,
                         line->values);
}

static void to_missing_shares(const void *context, const cof_line *line)
{
    const preparing *work = context;
    for (int64_t i = 0; i < line->count; i++)
        line->values[i] =
            isnan(line->values[i]) ? work->recipe->shares[feature_at(work, line, i)] : 0;
}

static cof_status measure(preparing *work, bool of_features, cof_line_treatment *treat,
                          cof_error *error)
{
    return cof_slices_moments(work->store, of_features, treat, work, work->moments, work->job,
                              error);
}

static cof_status learn_shares(preparing *work, cof_error *error)
{
    cof_status status = measure(work, true, normalize, error);
    cof_recipe_set_shares(work->recipe, work->moments);
    return status;
}

/* Missing entries are taken to hold their usual share. */
static cof_status correct_totals(preparing *work, const double *observed, cof_error *error)
{
    cof_status status = measure(work, false, to_missing_shares, error);
    for (int64_t row = 0; row < work->observations; row++)
        work->totals[row] = cof_total_with_gaps(observed[row], 1 - work->moments[row].mean *
                                                                       work->moments[row].count);
    return status;
}

static cof_status learn_normalization(preparing *work, cof_pool *pool, cof_error *error)
{
    work->totals = COF_NEW(pool, double, work->observations);
    double *observed = COF_NEW(pool, double, work->observations);
    cof_status status = pool->failed ? COF_FAIL_MEMORY(error) : measure(work, false, clip, error);
    if (status != COF_OK)
        return status;
    for (int64_t row = 0; row < work->observations; row++)
        observed[row] = work->totals[row] = work->moments[row].mean * work->moments[row].count;
    bool has_gaps = work->store->slices.whole.missing_count > 0;
    status = learn_shares(work, error);
    if (status == COF_OK && has_gaps && (status = correct_totals(work, observed, error)) == COF_OK)
        status = learn_shares(work, error);
    if (status != COF_OK)
        return status;
    cof_recipe_set_row_total(work->recipe, work->totals, work->observations);
    memcpy(work->totals, observed, (size_t)work->observations * sizeof *observed);
    return has_gaps ? correct_totals(work, observed, error) : COF_OK;
}

/* `*largest` is about that of the values, before and after. */
static cof_status learn(preparing *work, double *largest, cof_pool *kept, cof_pool *pool,
                        cof_error *error)
{
    cof_recipe *recipe = work->recipe;
    recipe->row_total = 1;
    recipe->shares = COF_NEW(kept, double, recipe->columns);
    recipe->centres = COF_NEW(kept, double, recipe->columns);
    recipe->factors = COF_NEW(kept, double, recipe->columns);
    work->moments = COF_NEW(pool, cof_moments, COF_MAX(recipe->columns, work->observations));
    cof_status status = kept->failed || pool->failed ? COF_FAIL_MEMORY(error) : COF_OK;
    if (status == COF_OK && recipe->steps.normalize == COF_NORMALIZE_TOTAL) {
        status = learn_normalization(work, pool, error);
        *largest = recipe->row_total;
    }
    cof_transform_values(recipe->steps.transform, 1, largest);
    bool scales = recipe->steps.scale > COF_SCALE_NONE;
    if (status == COF_OK && scales)
        status = measure(work, true, transform, error);
    if (status != COF_OK)
        return status;
    cof_recipe_set_scale(recipe, recipe->steps.scale, work->moments);
    for (int64_t column = 0; scales && column < recipe->columns; column++)
        *largest = fmax(column > 0 ? *largest : 0,
                        (work->moments[column].maximum - recipe->centres[column]) *
                            recipe->factors[column]);
    return work->store->slices.sparse ? cof_check_stays_sparse(recipe, error) : COF_OK;
}

static cof_status rewrite(void *context, int index, const cof_matrix *matrix, float *target,
                          cof_error *error)
{
    const preparing *work = context;
    const cof_recipe *recipe = work->recipe;
    cof_pool pool = {0};
    double *room = COF_NEW(&pool, double, matrix->columns);
    if (!room)
        return COF_FAIL_MEMORY(error);
    for (int64_t row = 0; row < matrix->rows; row++) {
        cof_line line = cof_slice_line(work->store, index, matrix, row, room);
        transform(work, &line);
        for (int64_t i = 0; recipe->steps.scale > COF_SCALE_NONE && i < line.count; i++) {
            int64_t feature = feature_at(work, &line, i);
            room[i] = (room[i] - recipe->centres[feature]) * recipe->factors[feature];
        }
        for (int64_t i = 0; i < line.count; i++)
            *target++ = (float)(room[i] * work->scale);
    }
    cof_pool_free(&pool);
    return COF_OK;
}

/* The leader names the place, and the others only stop. */
static cof_status check_values(const preparing *work, const cof_profile *profile, cof_error *error)
{
    const cof_slice_inputs *inputs = work->store->inputs;
    const cof_recipe *recipe = work->recipe;
    if (inputs->slicing->team->member > 0)
        return COF_OK;
    cof_dataset named = inputs->whole;
    const cof_finding *first =
        profile->infinite.count > 0 ? &profile->infinite : &profile->negative;
    int64_t line = inputs->of_features ? first->column : first->row;
    for (int file = 0; file < inputs->slicing->path_count && line >= 0; file++) {
        named.path = inputs->slicing->paths[file];
        line -= inputs->facts[file].sizes[inputs->of_features];
    }
    return cof_check_profile(&named, profile, recipe->steps, recipe->clip_negative, work->job,
                             error);
}

cof_status cof_slices_prepare(cof_slice_store *store, cof_recipe *recipe, cof_pool *pool,
                              cof_job *job, cof_error *error)
{
    preparing work = {store, recipe, job, .observations = store->inputs->whole.matrix.rows};
    cof_data *whole = &store->slices.whole;
    cof_pool scratch = {0};
    cof_profile profile;
    bool acts = cof_preprocessing_acts(recipe->steps);
    recipe->columns = store->inputs->whole.matrix.columns;
    cof_status status = cof_slices_survey(store, &profile, job, error);
    if (status == COF_OK)
        status = cof_team_agree(store->slices.team, check_values(&work, &profile, error), error);
    double largest = whole->highest;
    if (status == COF_OK && acts)
        status = learn(&work, &largest, pool, &scratch, error);
    work.scale = cof_scale_for(largest, 1020);
    whole->unit = 1 / work.scale;
    if (status == COF_OK && (acts || whole->lowest < 0 || work.scale != 1 || store->has_doubles))
        status = cof_store_rewrite(store, rewrite, &work, job, error);
    cof_pool_free(&scratch);
    if (status == COF_OK)
        status = cof_slices_survey(store, &profile, job, error);
    if (status != COF_OK || whole->highest > 0)
        return status;
    status = cof_refuse_zeros(whole->missing_count, error);
    cof_error_prefix(error, store->inputs->slicing->paths[0]);
    return status;
}
