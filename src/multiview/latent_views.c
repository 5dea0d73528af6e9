#include "multiview/latent_views.h"

#include "base/error.h"
#include "base/order.h"
#include "matrix/view.h"

#include <inttypes.h>
#include <math.h>

/* A Bernoulli view costs time for its zeros too. */
static const double most_automatic_bernoulli = 1e8;
/* The starts and stopping rules of GFA and MOFA+ suit features whose variance is about 1. */
static const double lowest_variance = 1e-3, highest_variance = 1e2;

/* One feature with more than this many times the spread of the wide ones (90th percentile), such as
 * one with a stray value, would decide MOFA+'s start and its stop. */
static const double widest_spread = 20;

static bool is_binary(const cof_matrix *matrix)
{
    for (int64_t at = 0, count = cof_matrix_stored_count(matrix); at < count; at++) {
        double value = cof_matrix_stored(matrix, at);
        if (matrix->offsets)
            value +=
                matrix->offsets[matrix->column_major ? at / matrix->rows : at % matrix->columns];
        if (value != 0 && value != 1 && !isnan(value))
            return false;
    }
    return true;
}

static cof_status choose_likelihood(const cof_view *view, const char *name, const cof_job *job,
                                    cof_likelihood *likelihood, cof_error *error)
{
    const cof_matrix *matrix = &view->matrix;
    cof_likelihood asked = *likelihood;
    if ((unsigned)asked > COF_LIKELIHOOD_BERNOULLI)
        return COF_FAIL(error, COF_BAD_CALL, "unknown likelihood");
    if (asked == COF_LIKELIHOOD_GAUSSIAN)
        return COF_OK;
    cof_status status = cof_matrix_check(matrix, error);
    bool binary = status == COF_OK && is_binary(matrix);
    if (status == COF_OK && !binary && asked == COF_LIKELIHOOD_BERNOULLI)
        return COF_FAIL(error, COF_BAD_INPUT,
                        "a Bernoulli view may hold only 0, 1 and missing values; name the views "
                        "that do, as in --likelihood VIEW=bernoulli");
    bool too_large = asked == COF_LIKELIHOOD_AUTO && matrix->row_starts &&
                     (double)matrix->rows * (double)matrix->columns > most_automatic_bernoulli;
    *likelihood = binary && !too_large ? COF_LIKELIHOOD_BERNOULLI : COF_LIKELIHOOD_GAUSSIAN;
    if (binary)
        cof_job_say(job, COF_NOTE, "%s holds only 0 and 1, and is taken as %s", name,
                    too_large ? "Gaussian for its size; --likelihood bernoulli is far slower"
                              : "Bernoulli, with no preprocessing");
    return status;
}

static cof_status settle_view(cof_view *view, const cof_latent_options *options, int index,
                              const cof_job *job, cof_likelihood *likelihood, cof_error *error)
{
    if (options->method != COF_PCA && view->weight != 0 && view->weight != 1)
        return COF_FAIL(error, COF_BAD_CALL,
                        "weights apply only to pca; %s finds how much each view counts",
                        cof_latent_method_names()[options->method]);
    if (view->features)
        return COF_FAIL(error, COF_BAD_CALL, "a map of features is for a projection, not a fit");
    if (options->method == COF_GFA && view->preprocessing.scale == COF_SCALE_DEFAULT)
        view->preprocessing.scale = COF_SCALE_STANDARD;
    *likelihood = options->method != COF_MOFA ? COF_LIKELIHOOD_GAUSSIAN
                  : options->likelihoods      ? options->likelihoods[index]
                                              : COF_LIKELIHOOD_AUTO;
    cof_status status = choose_likelihood(view, view->name, job, likelihood, error);
    if (*likelihood == COF_LIKELIHOOD_BERNOULLI)
        view->preprocessing =
            (cof_preprocessing){COF_NORMALIZE_NONE, COF_TRANSFORM_NONE, COF_SCALE_NONE};
    return status;
}

/* Returns how many features are of no use. */
static int64_t centre_on_means(cof_treatment *treatment, double *spreads)
{
    cof_recipe *recipe = &treatment->recipe;
    int64_t unused = 0;
    for (int64_t j = 0; j < recipe->columns; j++) {
        cof_moments *of = (cof_moments *)&treatment->moments[j];
        double size = fabs(recipe->centres[j] * recipe->factors[j]) + fabs(of->mean);
        /* Normalizing leaves rounding errors in a feature that is constant. */
        bool varies = of->squares > 0 && of->maximum - of->minimum > 1e-14 * size;
        if (recipe->factors[j] > 0)
            recipe->centres[j] += of->mean / recipe->factors[j];
        recipe->factors[j] *= varies;
        spreads[j] = varies ? sqrt(of->squares / of->count) : 0;
        of->mean = 0;
        unused += !varies;
    }
    return unused;
}

/* Returns how many features were scaled down. `room` is as long as the spreads. */
static int64_t limit_spreads(cof_treatment *treatment, double *spreads, double *room)
{
    int64_t used = 0, limited = 0;
    for (int64_t j = 0; j < treatment->recipe.columns; j++)
        if (spreads[j] > 0)
            room[used++] = spreads[j];
    double limit = widest_spread * cof_select(room, used, (used - 1) * 9 / 10);
    for (int64_t j = 0; j < treatment->recipe.columns; j++) {
        if (spreads[j] <= limit)
            continue;
        double factor = limit / spreads[j];
        treatment->recipe.factors[j] *= factor;
        ((cof_moments *)treatment->moments)[j].squares *= factor * factor;
        spreads[j] = limit;
        limited++;
    }
    return limited;
}

/* Adds to the counts of the features that are left out and that are scaled down. */
static cof_status finish_view(cof_latent *fit, int index, const cof_view *source, cof_pool *pool,
                              int64_t *unused, int64_t *limited, cof_error *error)
{
    cof_latent_view *view = &fit->views[index];
    cof_treatment *treatment = &fit->treatments[index];
    view->features = source->matrix.columns;
    view->preprocessing = treatment->recipe.steps;
    view->spreads = COF_NEW(cof_owner_pool(fit), double, view->features);
    double *room = COF_NEW(pool, double, view->features);
    if (!view->spreads || !room)
        return COF_FAIL_MEMORY(error);
    int64_t own = centre_on_means(treatment, view->spreads);
    if (own == view->features)
        return COF_FAIL(error, COF_BAD_INPUT,
                        "%s: no feature differs between samples; leave this view out",
                        source->name);
    *unused += own;
    if (fit->method == COF_MOFA && source->preprocessing.scale == COF_SCALE_DEFAULT &&
        view->preprocessing.transform == COF_TRANSFORM_NONE)
        *limited += limit_spreads(treatment, view->spreads, room);
    return COF_OK;
}

cof_status cof_latent_learn_views(cof_latent *fit, const cof_views *views,
                                  const cof_latent_options *options, cof_job *job, cof_error *error)
{
    cof_pool *kept = cof_owner_pool(fit), pool = {0};
    cof_view *items = cof_pool_copy(&pool, views->items, views->count, sizeof *items);
    fit->views = COF_NEW(kept, cof_latent_view, views->count);
    cof_status status = items && fit->views ? COF_OK : COF_FAIL_MEMORY(error);
    for (int v = 0; status == COF_OK && v < views->count; v++) {
        items[v].name = cof_view_name(views, v, &pool);
        status = settle_view(&items[v], options, v, job, &fit->views[v].likelihood, error);
        if (status != COF_OK)
            cof_error_prefix(error, items[v].name);
    }
    if (status == COF_OK)
        status = cof_treatments_learn(&(cof_views){views->count, items, views->samples},
                                      (cof_treatment_plan){.balance = options->balance}, kept, job,
                                      &fit->treatments, error);
    int64_t unused = 0, limited = 0;
    for (int v = 0; status == COF_OK && v < views->count; v++)
        status = finish_view(fit, v, &items[v], &pool, &unused, &limited, error);
    if (status == COF_OK && limited > 0)
        cof_job_say(job, COF_WARNING,
                    "%" PRId64
                    " of the features vary far more than the rest of their view, and were "
                    "scaled down; look for stray values or mixed units, or give --scale",
                    limited);
    if (status == COF_OK && unused > 0)
        cof_job_say(job, COF_WARNING,
                    "%" PRId64
                    " of the features are constant or wholly missing; they are left out, "
                    "and their loadings are 0",
                    unused);
    cof_pool_free(&pool);
    return status;
}

void cof_latent_centre_on_half(cof_latent *fit, int view)
{
    cof_treatment *treatment = &fit->treatments[view];
    for (int64_t j = 0; j < treatment->recipe.columns; j++) {
        ((cof_moments *)treatment->moments)[j].mean = treatment->recipe.centres[j] - 0.5;
        treatment->recipe.centres[j] = 0.5;
        fit->views[view].spreads[j] = fit->views[view].spreads[j] > 0 ? 0.5 : 0;
    }
}

/* The root mean square of the used features' spreads. */
static double typical_spread(const cof_latent_view *view)
{
    double largest = 0, squares = 0, count = 0;
    for (int64_t j = 0; j < view->features; j++)
        largest = COF_MAX(largest, view->spreads[j]);
    for (int64_t j = 0; largest > 0 && j < view->features; j++) {
        squares += (view->spreads[j] / largest) * (view->spreads[j] / largest);
        count += view->spreads[j] > 0;
    }
    return largest > 0 ? largest * sqrt(squares / count) : 1;
}

void cof_latent_units(const cof_latent *fit, double *units)
{
    double largest = 0;
    for (int v = 0; v < fit->view_count; v++)
        largest = fmax(largest, units[v] = typical_spread(&fit->views[v]));
    for (int v = 0; v < fit->view_count; v++) {
        double variance = units[v] * units[v];
        if (fit->method == COF_PCA || fit->method == COF_MVMDS)
            units[v] = ldexp(1, ilogb(largest));
        else if (fit->views[v].likelihood == COF_LIKELIHOOD_BERNOULLI ||
                 (variance >= lowest_variance && variance <= highest_variance))
            units[v] = 1;
    }
}
