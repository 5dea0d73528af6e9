#include "cocluster/modules.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/random.h"
#include "cluster/components.h"
#include "cluster/kmeans.h"
#include "cofactor/agreement.h"

#include <math.h>
#include <string.h>

enum {
    MOST_AUTOMATIC = 40,
    PATIENCE = 5, /* counts tried beyond the best */
    KMEANS_STARTS = 6,
    KMEANS_SAMPLE = 4000,
    KMEANS_ITERATIONS = 50,
    LLOYD_ROUNDS = 10,
    LOADINGS = 8
};

/* Profiles that differ by this share of their variance are one module, however exactly measured. */
static const double tolerated_share = 0.05;

static const cof_modality *modality_at(const cof_modules *modules, int number)
{
    return modules->fit->image.preparation.modalities + number;
}

/* Weights give the noise a variance of at most 1: feature by feature, or over a whole modality. */
static void weigh_features(cof_modules *modules, const cof_profiles *profiles,
                           const cof_modality *of)
{
    const double *squares = modules->noise->squares;
    double pixels = (double)modules->noise->data->rows, all = 0, rest = 0;
    for (int i = of->first; i < of->first + of->features; i++) {
        all += squares[i];
        rest += squares[i] - cof_profile_squares(profiles, i);
    }
    double shared = all > 0 ? sqrt(pixels * of->features / fmax(rest, 1e-6 * all)) : 1;
    for (int i = of->first; i < of->first + of->features; i++)
        modules->weights[i] = !cof_modality_is_standard(of) ? shared
                              : squares[i] > 0              ? sqrt(pixels / squares[i])
                                                            : 0;
}

/* In whitened coordinates, a change of level moves a profile along L'1. */
static void measure_shapes(cof_modules *modules, const cof_profiles *profiles)
{
    int64_t segments = profiles->segments;
    double level[COF_MOST_SEGMENTS] = {0}, level_squares = 0;
    for (int r = 0; r < segments; r++) {
        for (int s = r; s < segments; s++)
            level[r] += profiles->open[s] ? profiles->factor[s * segments + r] : 0;
        level_squares += level[r] * level[r];
    }
    for (int number = 0; number < modules->fit->image.preparation.modality_count; number++) {
        const cof_modality *of = modality_at(modules, number);
        for (int i = of->first; i < of->first + of->features; i++) {
            const double *profile = profiles->whitened + i * segments;
            double along = 0;
            for (int r = 0; cof_modality_is_standard(of) && r < segments; r++)
                along += profile[r] * level[r] / level_squares;
            for (int r = 0; r < segments; r++)
                cof_skinny_row(&modules->shapes, i)[r] =
                    (float)(modules->weights[i] * (profile[r] - along * level[r]));
        }
    }
}

/* The rows that one modality's modules are drawn from. */
typedef struct grouping {
    cof_skinny points;
    int dimensions;
    int32_t *labels, *other;
    cof_job *job;
} grouping;

static cof_status group(const grouping *of, int count, int starts, int stream, int32_t *labels,
                        cof_error *error)
{
    cof_kmeans_plan plan = {count, starts, KMEANS_ITERATIONS,
                            cof_random_stream(~of->job->run.seed, stream).state, KMEANS_SAMPLE};
    return cof_kmeans(&of->points, &plan, labels, of->job, error);
}

/* Minus twice the log likelihood of the labelled points as a Gaussian mixture, plus Schwarz's price
 * for its centres. Features of one module may differ by more than noise, so the variance is fitted,
 * but it cannot be less than the noise's. Infinite with an empty cluster, and NaN without memory.
 */
static double criterion(const grouping *of, int count, const int32_t *labels)
{
    cof_pool pool = {0};
    cof_totals totals;
    cof_totals_new(&totals, &of->points, count, &pool);
    double *squares = COF_NEW(&pool, double, of->points.stride), value = NAN;
    if (!pool.failed && cof_rows_products(&of->points, &of->points, squares, of->job)) {
        cof_totals_update(&totals, labels, of->job);
        double points = (double)of->points.rows, entries = points * of->dimensions, rest = 0;
        value = count * of->dimensions * log(points);
        for (int i = 0; i < of->points.width; i++)
            rest += squares[i];
        double least_variance = 1 + tolerated_share * rest / fmax(entries, 1);
        for (int k = 0; k < count; k++) {
            const double *sums = totals.sums + k * of->points.stride;
            for (int i = 0; i < of->points.width; i++)
                rest -= sums[i] * sums[i] / COF_MAX(totals.sizes[k], 1);
            value += totals.sizes[k] > 0 ? 2 * totals.sizes[k] * log(points / totals.sizes[k])
                                         : INFINITY;
        }
        double variance = fmax(least_variance, rest / fmax(entries, 1));
        value += rest / variance + entries * log(variance);
    }
    cof_pool_free(&pool);
    return value;
}

static cof_status choose_count(cof_fit *fit, int modality, const grouping *of, int *count,
                               cof_error *error)
{
    int most = of->dimensions > 0 ? (int)COF_MIN(MOST_AUTOMATIC, of->points.rows) : 1;
    double least = INFINITY;
    *count = 1;
    for (int tried = 1; tried <= most && tried <= *count + PATIENCE; tried++) {
        cof_agreement agreement;
        cof_status status = group(of, tried, KMEANS_STARTS / 2, 0, of->labels, error);
        if (status == COF_OK)
            status = group(of, tried, KMEANS_STARTS / 2, 1, of->other, error);
        if (status == COF_OK)
            status = cof_compare_labels(of->labels, of->other, of->points.rows, &agreement, error);
        if (status != COF_OK)
            return status;
        double first = criterion(of, tried, of->labels), second = criterion(of, tried, of->other);
        cof_candidate *candidate = cof_fit_add_candidates(fit, 1);
        if (!candidate || isnan(first + second))
            return COF_FAIL_MEMORY(error);
        *candidate = (cof_candidate){modality, tried, fmin(first, second), agreement.adjusted_rand};
        if (candidate->criterion < least)
            least = candidate->criterion, *count = tried;
    }
    return COF_OK;
}

/* One segment tells no features apart, so they are grouped by their loadings instead. */
static cof_status loadings_of(const cof_modules *modules, const cof_modality *modality,
                              cof_skinny *loadings, cof_pool *pool, cof_error *error)
{
    cof_truncated_svd svd;
    cof_status status =
        cof_leading_components(modules->noise->data, modality->first, modality->features, LOADINGS,
                               &svd, pool, modules->fit->job, error);
    if (status == COF_OK)
        *loadings = svd.right;
    return status;
}

static cof_status seed_modality(cof_modules *modules, int number, cof_pool *pool, cof_error *error)
{
    cof_fit *fit = modules->fit;
    const cof_modality *modality = modality_at(modules, number);
    const double *weights = modules->weights + modality->first;
    int count = fit->result->options.modules, varying = 0;
    int dimensions = modules->shapes.width - cof_modality_is_standard(modality);
    for (int i = 0; i < modality->features; i++)
        varying += weights[i] > 0;
    if (varying < COF_MAX(count, 1))
        return varying == 0
                   ? COF_FAIL(error, COF_BAD_INPUT,
                              "every feature is constant after preprocessing, so nothing tells the "
                              "pixels apart")
                   : COF_FAIL(error, COF_BAD_INPUT,
                              "%d modules were asked for, but only %d features vary; ask for fewer",
                              count, varying);
    cof_skinny source = cof_skinny_part(&modules->shapes, modality->first, modality->features);
    cof_status status = dimensions == 0 && count > 1
                            ? loadings_of(modules, modality, &source, pool, error)
                            : COF_OK;
    grouping of = {cof_skinny_new(pool, varying, source.width), dimensions,
                   COF_NEW(pool, int32_t, varying), COF_NEW(pool, int32_t, varying), fit->job};
    if (status != COF_OK || pool->failed)
        return status != COF_OK ? status : COF_FAIL_MEMORY(error);
    for (int i = 0, row = 0; i < modality->features; i++)
        if (weights[i] > 0)
            memcpy(cof_skinny_row(&of.points, row++), cof_skinny_row(&source, i),
                   (size_t)source.width * sizeof(float));
    /* What all features share, such as being low off the tissue, is no part of their variance. */
    if (!cof_rows_centre(&of.points, NULL, fit->job))
        return COF_FAIL_MEMORY(error);
    if (count == COF_AUTO)
        status = choose_count(fit, number, &of, &count, error);
    if (status == COF_OK)
        status = group(&of, count, 2 * KMEANS_STARTS, 0, of.labels, error);
    /* Identical features can leave clusters empty, which get no number. */
    int32_t numbers[COF_MAX_CLUSTERS] = {0};
    for (int i = 0, row = 0; status == COF_OK && i < modality->features; i++) {
        int32_t *taken = weights[i] > 0 ? numbers + of.labels[row++] : NULL;
        if (taken && *taken == 0)
            *taken = ++modules->count;
        modules->module_of[modality->first + i] = taken ? *taken - 1 : -1;
    }
    modules->starts[number + 1] = modules->count;
    return status;
}

static void find_centres(cof_modules *modules)
{
    int64_t segments = modules->shapes.width;
    memset(modules->sizes, 0, (size_t)modules->count * sizeof(int32_t));
    memset(modules->centres, 0, (size_t)(modules->count * segments) * sizeof(double));
    for (int i = 0; i < modules->shapes.rows; i++) {
        int32_t k = modules->module_of[i];
        if (k < 0)
            continue;
        modules->sizes[k]++;
        double *centre = modules->centres + k * segments;
        for (int r = 0; r < segments; r++)
            centre[r] += (cof_skinny_row(&modules->shapes, i)[r] - centre[r]) / modules->sizes[k];
    }
}

cof_status cof_modules_seed(cof_modules *modules, cof_fit *fit, const cof_noise *noise,
                            const cof_profiles *profiles, cof_error *error)
{
    int modalities = fit->image.preparation.modality_count, most = modalities * COF_MAX_CLUSTERS;
    *modules = (cof_modules){
        .fit = fit,
        .noise = noise,
        .starts = COF_NEW(&fit->pool, int, modalities + 1),
        .module_of = COF_NEW(&fit->pool, int32_t, profiles->features),
        .weights = COF_NEW(&fit->pool, double, profiles->features),
        .shapes = cof_skinny_new(&fit->pool, profiles->features, profiles->segments),
        .sizes = COF_NEW(&fit->pool, int32_t, most),
        .centres = COF_NEW(&fit->pool, double, (most * profiles->segments)),
    };
    if (fit->pool.failed)
        return COF_FAIL_MEMORY(error);
    for (int number = 0; number < modalities; number++)
        weigh_features(modules, profiles, modality_at(modules, number));
    measure_shapes(modules, profiles);
    cof_status status = COF_OK;
    for (int number = 0; status == COF_OK && number < modalities; number++) {
        cof_pool pool = {0};
        if ((status = seed_modality(modules, number, &pool, error)) == COF_BAD_INPUT)
            cof_blame_modality(&fit->image, number, error);
        cof_pool_free(&pool);
    }
    return status;
}

/* Write a feature's squared distance to each module of its modality, and return the nearest. */
static int nearest_module(const cof_modules *modules, int modality, int feature, double *distances)
{
    int first = modules->starts[modality], segments = modules->shapes.width, nearest = 0;
    const float *shape = cof_skinny_row(&modules->shapes, feature);
    for (int k = 0; k < modules->starts[modality + 1] - first; k++) {
        const double *centre = modules->centres + (first + k) * segments;
        distances[k] = 0;
        for (int r = 0; r < segments; r++)
            distances[k] += (shape[r] - centre[r]) * (shape[r] - centre[r]);
        nearest = distances[k] < distances[nearest] ? k : nearest;
    }
    return first + nearest;
}

int cof_modules_improve(cof_modules *modules, const cof_profiles *profiles)
{
    double distances[COF_MAX_CLUSTERS] = {0};
    int moved = 0, before = -1;
    measure_shapes(modules, profiles);
    for (int round = 0; profiles->segments > 1 && round < LLOYD_ROUNDS && moved > before; round++) {
        before = moved;
        find_centres(modules);
        for (int number = 0; number < modules->fit->image.preparation.modality_count; number++) {
            const cof_modality *of = modality_at(modules, number);
            for (int i = of->first; i < of->first + of->features; i++) {
                int32_t *own = modules->module_of + i,
                        nearest = nearest_module(modules, number, i, distances);
                if (*own < 0 || nearest == *own || modules->sizes[*own] == 1)
                    continue;
                modules->sizes[*own]--;
                modules->sizes[ *own = nearest]++;
                moved++;
            }
        }
    }
    return moved;
}

void cof_modules_conclude(cof_modules *modules, const cof_profiles *profiles)
{
    cof_fit *fit = modules->fit;
    double distances[COF_MAX_CLUSTERS] = {0};
    measure_shapes(modules, profiles);
    find_centres(modules);
    fit->modules = modules->count;
    for (int number = 0; number < fit->image.preparation.modality_count; number++) {
        const cof_modality *of = modality_at(modules, number);
        int first = modules->starts[number], count = modules->starts[number + 1] - first;
        double spread = 0;
        for (int i = of->first; i < of->first + of->features; i++) {
            int nearest = nearest_module(modules, number, i, distances),
                own = modules->module_of[i];
            fit->module_of[i] = own < 0 ? nearest : own;
            spread += own < 0 ? 0
                              : distances[own - first] / of->features /
                                    COF_MAX(profiles->segments - 1, 1);
        }
        for (int i = of->first; i < of->first + of->features; i++) {
            nearest_module(modules, number, i, distances);
            for (int k = 0; k < count; k++)
                distances[k] /= fmax(spread, 1);
            fit->feature_confidence[i] =
                modules->module_of[i] < 0
                    ? 0
                    : cof_likelihood_share(distances, count, fit->module_of[i] - first);
        }
    }
}
