#include "multiview/settle.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/order.h"
#include "matrix/lapack.h"
#include "multiview/rounds.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* The share of the mean variance that every direction of the prior has at least. */
static const double least_variance = 1e-3;

cof_part_fit *cof_measure_parts(const cof_parts *parts, cof_steps *steps, const cof_skinny *scores,
                                const cof_skinny *loadings, const bool *counted, cof_pool *pool)
{
    cof_part_fit *fits = COF_NEW(pool, cof_part_fit, parts->count);
    double *overlaps = COF_NEW(pool, double, (parts->count * scores->width));
    if (!fits || !overlaps)
        return NULL;
    for (int index = 0; index < parts->count; index++) {
        fits[index].overlaps = overlaps + index * scores->width;
        cof_steps_measure(steps, index, scores, loadings, counted, &fits[index]);
    }
    return fits;
}

double cof_relative_error(const cof_part *parts, const cof_part_fit *fits, int count)
{
    double squares = 0, misfit = 0;
    for (int index = 0; index < count; index++) {
        squares += parts[index].data.squares;
        misfit += fits[index].misfit;
    }
    return squares > 0 ? sqrt(fmax(1 + misfit / squares, 0)) : 0;
}

/* The prior is learnt from the half of the samples that lack least. True if any lacks anything. */
static bool mark_best_observed(const cof_parts *parts, const double *unseen, double *room,
                               bool *counted)
{
    int64_t count = 0;
    bool any_lacking = false;
    for (int64_t sample = 0; sample < parts->samples; sample++)
        if (cof_parts_have_sample(parts, sample))
            room[count++] = unseen[sample];
    double median = cof_median(room, count);
    for (int64_t sample = 0; sample < parts->samples; sample++) {
        counted[sample] = unseen[sample] <= median && cof_parts_have_sample(parts, sample);
        any_lacking |= unseen[sample] > 0;
    }
    return any_lacking;
}

static void describe_scores(const cof_skinny *scores, const bool *counted, double *mean,
                            double *covariance)
{
    int rank = scores->width;
    double count = 0;
    for (int64_t sample = 0; sample < scores->rows; sample++) {
        const float *own = cof_skinny_row(scores, sample);
        count += counted[sample];
        for (int j = 0; counted[sample] && j < rank; j++) {
            mean[j] += own[j];
            for (int l = 0; l <= j; l++)
                covariance[j * rank + l] += (double)own[j] * own[l];
        }
    }
    for (int j = 0; j < rank; j++) {
        mean[j] /= count;
        for (int l = 0; l <= j; l++)
            covariance[l * rank + j] = covariance[j * rank + l] =
                covariance[j * rank + l] / count - mean[j] * mean[l];
    }
}

/* Residuals are correlated, so the noise that the prior is set against is not their variance. It is
 * how far single parts disagree with the scores of all, and never less than that variance. */
static double effective_noise(const cof_parts *parts, const cof_part_fit *fits)
{
    double gradients = 0, scale = 0, residuals = 0, entries = 0;
    for (int index = 0; index < parts->count; index++) {
        const cof_data *data = &parts->items[index].data;
        gradients += fits[index].gradient_squares;
        scale += fits[index].gradient_scale;
        residuals += data->squares + fits[index].misfit;
        entries += (double)data->rows * (double)data->columns - (double)data->missing_count;
    }
    return fmax(fmax(scale > 0 ? gradients / scale : 0, residuals / entries), 0);
}

static void learn_prior(const cof_parts *parts, const bool *counted, const cof_settled *settled)
{
    int rank = settled->scores.width;
    double mean[COF_MAX_ISM_RANK] = {0}, *precision = settled->prior.precision, total = 0;
    describe_scores(&settled->scores, counted, mean, precision);
    for (int j = 0; j < rank; j++)
        total += precision[j * rank + j] + 1e-6 * mean[j] * mean[j];
    for (int j = 0; j < rank; j++)
        precision[j * rank + j] += least_variance * total / rank;
    if (!cof_cholesky(rank, precision)) {
        memset(precision, 0, (size_t)(rank * rank) * sizeof *precision);
        return;
    }
    cof_cholesky_invert(rank, precision);
    double noise = effective_noise(parts, settled->fits);
    for (int j = 0; j < rank; j++)
        for (int l = 0; l < rank; l++)
            settled->prior.pull[j] += (precision[j * rank + l] *= noise) * mean[l];
}

static void reorder_columns(const cof_skinny *matrix, const int *origins)
{
    float before[COF_MAX_ISM_RANK];
    for (int64_t row = 0; row < matrix->rows; row++) {
        memcpy(before, cof_skinny_row(matrix, row), (size_t)matrix->width * sizeof *before);
        for (int j = 0; j < matrix->width; j++)
            cof_skinny_row(matrix, row)[j] = before[origins[j]];
    }
}

static void sort_factors(const cof_parts *parts, const cof_settled *settled)
{
    int rank = settled->scores.width;
    cof_keyed factors[COF_MAX_ISM_RANK] = {{0}};
    for (int j = 0; j < rank; j++) {
        factors[j].index = j;
        for (int index = 0; index < parts->count; index++)
            factors[j].key -= settled->fits[index].overlaps[j];
    }
    cof_sort_keyed(factors, rank);
    for (int j = 0; j < rank; j++)
        settled->origins[j] = (int)factors[j].index;
    for (int index = 0; index < parts->count; index++) {
        double *overlaps = settled->fits[index].overlaps;
        for (int j = 0; j < rank; j++)
            factors[j].key = overlaps[settled->origins[j]];
        for (int j = 0; j < rank; j++)
            overlaps[j] = factors[j].key;
    }
    reorder_columns(&settled->scores, settled->origins);
    reorder_columns(&settled->loadings, settled->origins);
}

static cof_status settle(const cof_parts *parts, cof_pool *pool, cof_pool *scratch, cof_job *job,
                         cof_settled *settled, cof_error *error)
{
    const cof_skinny *scores = &settled->scores, *loadings = &settled->loadings;
    cof_steps *steps = cof_steps_new(parts, scores->width, job, scratch);
    double *unseen = COF_NEW(scratch, double, 2 * parts->samples), squares[COF_MAX_ISM_RANK];
    bool *counted = COF_NEW(scratch, bool, parts->samples);
    if (scratch->failed)
        return COF_FAIL_MEMORY(error);
    cof_column_sums(loadings, NULL, squares);
    for (int j = 0; j < scores->width; j++) {
        settled->prior.squares += squares[j] > 0;
        squares[j] = squares[j] > 0 ? 1 / sqrt(squares[j]) : 0;
    }
    cof_scale_columns(loadings, squares);

    cof_steps_load(steps, COF_ALL_PARTS, loadings);
    cof_step_scores(steps, COF_EXACTLY, NULL, scores);
    cof_steps_unseen(steps, &settled->prior, unseen);
    bool any_lacking = mark_best_observed(parts, unseen, unseen + parts->samples, counted);
    if (!(settled->fits = cof_measure_parts(parts, steps, scores, loadings, counted, pool)))
        return COF_FAIL_MEMORY(error);
    sort_factors(parts, settled);
    learn_prior(parts, counted, settled);

    cof_steps_load(steps, COF_ALL_PARTS, loadings);
    cof_step_scores(steps, COF_EXACTLY, &settled->prior, scores);
    if (any_lacking &&
        !(settled->fits = cof_measure_parts(parts, steps, scores, loadings, NULL, pool)))
        return COF_FAIL_MEMORY(error);
    return cof_job_status(job, error);
}

cof_status cof_settle(const cof_parts *parts, const cof_skinny *mapping, cof_pool *pool,
                      cof_job *job, cof_settled *settled, cof_error *error)
{
    int rank = mapping->width;
    *settled = (cof_settled){
        .scores = cof_skinny_new(pool, parts->samples, rank),
        .loadings = cof_skinny_new(pool, parts->columns, rank),
        .origins = COF_NEW(pool, int, rank),
        .prior = {COF_NEW(pool, double, (rank * rank)), COF_NEW(pool, double, rank), 0}};
    if (pool->failed)
        return COF_FAIL_MEMORY(error);
    cof_skinny_copy(mapping, &settled->loadings);
    cof_pool scratch = {0};
    cof_status status = settle(parts, pool, &scratch, job, settled, error);
    cof_pool_free(&scratch);
    return status;
}

void cof_export_scores(const cof_parts *parts, const cof_skinny *scores, double unit,
                       const cof_job *job, double *exported)
{
    int64_t empty = 0;
    for (int64_t sample = 0; sample < parts->samples; sample++) {
        bool observed = cof_parts_have_sample(parts, sample);
        empty += !observed;
        for (int j = 0; j < scores->width; j++)
            *exported++ = observed ? unit * cof_skinny_row(scores, sample)[j] : NAN;
    }
    if (empty > 0)
        cof_job_say(job, COF_WARNING,
                    "%" PRId64 " of the samples have no value in any view, and get no scores",
                    empty);
}
