#include "multiview/treatment.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/order.h"
#include "matrix/view.h"
#include "multiview/character.h"
#include "multiview/strays.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Features are in mixed units when the wide ones (90th percentile) have this many times the range
 * of the narrow ones (10th). */
static const double mixed_units = 4;
/* In one unit, no feature may have more than this many times the range of the wide ones. A stray
 * value then costs only its own feature. */
static const double widest_range = 3;
/* With this share of zeros, zero is the floor of the measurement, and there is no offset. */
static const double floor_share = 0.25;
/* The total of fewer intensities says more of the largest ones than of the sample's amount. */
static const int64_t fewest_normalized_intensities = 100;

const char *cof_view_name(const cof_views *views, int view, cof_pool *pool)
{
    const char *name = views->items[view].name;
    name = name ? name : cof_pool_format(pool, "view %d", view + 1);
    return name ? name : "a view";
}

static cof_status check_view(const cof_view *view, int64_t samples, bool *seen, cof_error *error)
{
    if (!(view->weight >= 0) || isinf(view->weight))
        return COF_FAIL(error, COF_BAD_CALL, "the weight must be a positive number");
    memset(seen, 0, (size_t)samples);
    for (int64_t row = 0; row < view->matrix.rows; row++) {
        int64_t sample = view->samples ? view->samples[row] : row;
        if (sample < 0 || sample >= samples || seen[sample])
            return COF_FAIL(error, COF_BAD_CALL,
                            "the sample of row %" PRId64 " is repeated, or not one of the %" PRId64,
                            row + 1, samples);
        seen[sample] = true;
    }
    return cof_preprocessing_check(view->preprocessing, error);
}

cof_status cof_views_check(const cof_views *views, cof_error *error)
{
    if (views->count < 1 || views->count > COF_MAX_VIEWS)
        return COF_FAIL(error, COF_BAD_CALL, "there are %d views; give 1 to %d", views->count,
                        COF_MAX_VIEWS);
    if (views->samples < 1 || views->samples > INT32_MAX)
        return COF_FAIL(error, COF_BAD_CALL, "the number of samples must be from 1 to %d",
                        INT32_MAX);
    cof_pool pool = {0};
    bool *seen = COF_NEW(&pool, bool, views->samples);
    cof_status status = seen ? COF_OK : COF_FAIL_MEMORY(error);
    for (int view = 0; view < views->count && status == COF_OK; view++)
        if ((status = check_view(&views->items[view], views->samples, seen, error)) != COF_OK)
            cof_error_prefix(error, cof_view_name(views, view, &pool));
    cof_pool_free(&pool);
    return status;
}

cof_status cof_profile_finite(const cof_matrix *matrix, cof_job *job, cof_profile *profile,
                              cof_error *error)
{
    cof_status status = cof_profile_matrix(matrix, job, profile, error);
    if (status != COF_OK || profile->infinite.count == 0)
        return status;
    return COF_FAIL(error, COF_BAD_INPUT,
                    "the value of row %" PRId64 ", feature %" PRId64 " is infinite (%" PRId64
                    " in all); replace such values, or leave them empty",
                    profile->infinite.row + 1, profile->infinite.column + 1,
                    profile->infinite.count);
}

cof_status cof_new_views_check(const cof_views *views, const cof_treatment *treatments, int count,
                               cof_job *job, cof_error *error)
{
    if (views->count != count)
        return COF_FAIL(error, COF_BAD_CALL,
                        "there are %d views, and the fit has %d; give an absent one no rows",
                        views->count, count);
    cof_pool pool = {0};
    cof_status status = cof_views_check(views, error);
    for (int view = 0; view < views->count && status == COF_OK; view++) {
        const cof_matrix *matrix = &views->items[view].matrix;
        cof_profile profile = {0};
        if (matrix->rows != 0 &&
            (status = cof_profile_finite(matrix, job, &profile, error)) != COF_OK)
            cof_error_prefix(error, cof_view_name(views, view, &pool));
        if (profile.is_signed && treatments[view].recipe.clip_negative)
            cof_job_say(job, COF_WARNING,
                        "%s is signed here but was not in the fit, so negative values count as "
                        "zero; check that it was prepared in the same way",
                        cof_view_name(views, view, &pool));
    }
    cof_pool_free(&pool);
    return status;
}

typedef struct learning {
    const cof_view *view;
    const char *name;
    cof_treatment_plan plan;
    cof_job *job;
    cof_profile profile;
    cof_character character;
    cof_moments *moments;
    double *ranges;
    cof_strays strays;
} learning;

static cof_status choose_steps(const learning *work, cof_recipe *recipe, cof_error *error)
{
    cof_preprocessing asked = work->view->preprocessing;
    bool is_signed = work->profile.is_signed,
         positive = !is_signed && !work->character.has_signed_feature;
    bool counts = positive && work->character.counts,
         intensities = positive && work->plan.non_negative && work->character.intensities;
    bool has_depth =
        counts || (intensities && work->view->matrix.columns >= fewest_normalized_intensities);
    recipe->steps = (cof_preprocessing){asked.normalize, asked.transform, COF_SCALE_NONE};
    if (asked.normalize == COF_NORMALIZE_DEFAULT)
        recipe->steps.normalize = has_depth ? COF_NORMALIZE_TOTAL : COF_NORMALIZE_NONE;
    if (asked.transform == COF_TRANSFORM_DEFAULT)
        recipe->steps.transform = counts || intensities ? COF_TRANSFORM_LOG : COF_TRANSFORM_NONE;
    bool needs_non_negative = recipe->steps.normalize != COF_NORMALIZE_NONE ||
                              recipe->steps.transform != COF_TRANSFORM_NONE;
    if (is_signed && needs_non_negative)
        return COF_FAIL(error, COF_BAD_INPUT,
                        "the values are signed, so they cannot be normalized or transformed; name "
                        "the views that should be, as in --transform VIEW=log");
    /* A small signed feature among large ones is no stray, and a scale that centres can take it. */
    bool centres = asked.scale != COF_SCALE_NONE && asked.scale != COF_SCALE_SD &&
                   asked.scale != COF_SCALE_MAX;
    bool shifts_negatives = centres && work->character.has_signed_feature;
    recipe->clip_negative =
        !is_signed && (needs_non_negative || (work->plan.non_negative && !shifts_negatives));
    if (recipe->clip_negative && work->profile.negative.count > 0)
        cof_job_say(work->job, COF_NOTE, "%s: took %" PRId64 " stray negative values as zero",
                    work->name, work->profile.negative.count);
    return COF_OK;
}

static void apply_recipe(const void *recipe, int64_t row, const int32_t *columns, int64_t count,
                         double *values)
{
    (void)row;
    cof_recipe_apply(recipe, columns, count, values);
}

static cof_status resist_stray_samples(learning *work, const cof_recipe *recipe, cof_error *error)
{
    if (!work->plan.non_negative || work->view->preprocessing.scale != COF_SCALE_DEFAULT ||
        work->character.zero_share >= floor_share)
        return COF_OK;
    cof_status status = cof_limit_stray_rows(&work->view->matrix, recipe, work->job, work->moments,
                                             &work->strays, error);
    if (work->strays.count > 0)
        cof_job_say(work->job, COF_WARNING,
                    "%s: row %" PRId64 " lies far from the others in most features (%" PRId64
                    " in all), so extreme values are limited; check its unit",
                    work->name, work->strays.first_row + 1, work->strays.count);
    return status;
}

static void scale_by_default(const learning *work, cof_recipe *recipe)
{
    int64_t varying = 0;
    for (int64_t j = 0; j < recipe->columns; j++)
        if (work->moments[j].maximum > work->moments[j].minimum)
            work->ranges[varying++] = work->moments[j].maximum - work->moments[j].minimum;
    if (varying == 0)
        return;
    double narrow = cof_select(work->ranges, varying, (varying - 1) / 10);
    double wide = cof_select(work->ranges, varying, (varying - 1) * 9 / 10);
    bool has_floor = work->character.zero_share >= floor_share;
    bool logged_counts = recipe->steps.transform == COF_TRANSFORM_LOG &&
                         (work->character.counts || work->character.intensities);
    if (has_floor && work->profile.is_signed)
        cof_recipe_set_scale(recipe, COF_SCALE_MAX, work->moments);
    else if (!logged_counts && (has_floor || wide > mixed_units * narrow || varying < 10))
        cof_recipe_set_scale(recipe, COF_SCALE_RANGE, work->moments);
    else
        cof_recipe_set_scale(recipe, COF_SCALE_SHIFT, work->moments);
    for (int64_t j = 0; recipe->steps.scale == COF_SCALE_SHIFT && j < recipe->columns; j++) {
        double range = work->moments[j].maximum - work->moments[j].minimum;
        recipe->factors[j] = range > 0 ? fmin(1, widest_range * wide / range) : 0;
    }
}

/* The square root of the total variance, without squaring anything that could overflow. */
static double total_spread(const learning *work, const cof_recipe *recipe)
{
    double spread = 0;
    for (int64_t j = 0; j < recipe->columns; j++) {
        const cof_moments *of = &work->moments[j];
        if (of->maximum > of->minimum)
            spread = hypot(spread, sqrt(of->squares / of->count) * recipe->factors[j]);
    }
    return spread;
}

static cof_status scale_and_weigh(const learning *work, cof_treatment *treatment, cof_error *error)
{
    cof_recipe *recipe = &treatment->recipe;
    cof_scale asked = work->view->preprocessing.scale;
    if (asked != COF_SCALE_DEFAULT)
        cof_recipe_set_scale(recipe, asked, work->moments);
    else if (work->plan.non_negative)
        scale_by_default(work, recipe);
    double spread = total_spread(work, recipe);
    if (spread == 0)
        return COF_FAIL(error, COF_BAD_INPUT,
                        "no feature differs between samples; leave this view out");
    if (!isfinite(spread))
        return COF_FAIL(error, COF_BAD_INPUT, "the values are too large; the limit is about 1e150");
    double weight = work->view->weight > 0 ? work->view->weight : 1;
    treatment->multiplier = sqrt(weight) / (work->plan.balance ? spread : 1);
    for (int64_t j = 0; j < recipe->columns; j++) {
        double factor = recipe->factors[j] *= treatment->multiplier, centre = recipe->centres[j];
        cof_moments *of = &work->moments[j];
        *of = (cof_moments){of->count, (of->mean - centre) * factor, of->squares * factor * factor,
                            (of->minimum - centre) * factor, (of->maximum - centre) * factor};
        treatment->split |= work->plan.non_negative && of->minimum < 0;
        if (work->strays.count > 0)
            recipe->cap = fmax(recipe->cap, of->maximum);
    }
    treatment->moments = work->moments;
    return COF_OK;
}

/* A signed model needs no profile unless the values are to be normalized or transformed. */
static cof_status examine(learning *work, cof_error *error)
{
    const cof_matrix *matrix = &work->view->matrix;
    cof_preprocessing asked = work->view->preprocessing;
    bool raw = asked.normalize == COF_NORMALIZE_NONE && asked.transform == COF_TRANSFORM_NONE;
    bool changes = asked.normalize > COF_NORMALIZE_NONE || asked.transform > COF_TRANSFORM_NONE;
    cof_status status = work->plan.non_negative || changes
                            ? cof_profile_finite(matrix, work->job, &work->profile, error)
                            : cof_matrix_check(matrix, error);
    if (status == COF_OK && (work->plan.non_negative || !raw))
        status = cof_judge_character(matrix, !work->plan.non_negative, &work->character, error);
    if (status == COF_OK && !work->plan.non_negative && !changes && work->character.counts)
        status = cof_profile_finite(matrix, work->job, &work->profile, error);
    return status;
}

static cof_status refuse_infinite(learning *work, cof_error *error)
{
    for (int64_t j = 0; j < work->view->matrix.columns; j++)
        if (!isfinite(work->moments[j].maximum - work->moments[j].minimum))
            return cof_profile_finite(&work->view->matrix, work->job, &work->profile, error);
    return COF_OK;
}

static cof_status learn(learning *work, cof_pool *pool, cof_treatment *treatment, cof_error *error)
{
    const cof_matrix *matrix = &work->view->matrix;
    cof_recipe *recipe = &treatment->recipe;
    cof_row_source source = {matrix, NULL, matrix->rows, apply_recipe, recipe};
    cof_status status = examine(work, error);
    if (status != COF_OK)
        return status;
    work->moments = COF_NEW(pool, cof_moments, matrix->columns);
    work->ranges = COF_NEW(pool, double, matrix->columns);
    status = pool->failed ? COF_FAIL_MEMORY(error) : choose_steps(work, recipe, error);
    if (status == COF_OK)
        status = cof_recipe_learn(recipe, matrix, NULL, matrix->rows, pool, work->job, error);
    if (recipe->steps.normalize == COF_NORMALIZE_NONE &&
        recipe->steps.transform == COF_TRANSFORM_NONE &&
        !(recipe->clip_negative && work->profile.negative.count > 0))
        source.treat = NULL;
    if (status == COF_OK)
        status = cof_column_moments(&source, false, work->job, work->moments, error);
    if (status == COF_OK)
        status = refuse_infinite(work, error);
    if (status == COF_OK)
        status = resist_stray_samples(work, recipe, error);
    if (status == COF_OK)
        status = scale_and_weigh(work, treatment, error);
    cof_pool_release(pool, work->ranges);
    if (status == COF_OK)
        cof_job_say(work->job, COF_NOTE, "%s: normalize %s, transform %s, scale %s%s, times %.3g",
                    work->name, cof_normalize_names()[recipe->steps.normalize],
                    cof_transform_names()[recipe->steps.transform],
                    cof_scale_names()[recipe->steps.scale],
                    treatment->split ? ", split by sign" : "", treatment->multiplier);
    return status;
}

cof_status cof_treatments_learn(const cof_views *views, cof_treatment_plan plan, cof_pool *pool,
                                cof_job *job, cof_treatment **treatments, cof_error *error)
{
    cof_status status = cof_views_check(views, error);
    if (status != COF_OK)
        return status;
    if (!(*treatments = COF_NEW(pool, cof_treatment, views->count)))
        return COF_FAIL_MEMORY(error);
    for (int view = 0; view < views->count && status == COF_OK; view++) {
        learning work = {.view = &views->items[view],
                         .name = cof_view_name(views, view, pool),
                         .plan = plan,
                         .job = job};
        if ((status = learn(&work, pool, &(*treatments)[view], error)) != COF_OK)
            cof_error_prefix(error, work.name);
    }
    return status;
}

double cof_treatment_undo(const cof_treatment *treatment, int64_t feature, double value)
{
    const cof_recipe *recipe = &treatment->recipe;
    double factor = recipe->factors[feature];
    value = recipe->centres[feature] + (factor > 0 ? value / factor : 0);
    if (recipe->steps.transform == COF_TRANSFORM_SQRT)
        return value * value;
    return recipe->steps.transform == COF_TRANSFORM_LOG ? expm1(value) : value;
}
