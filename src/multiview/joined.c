#include "multiview/joined.h"

#include "base/error.h"
#include "base/numbers.h"
#include "factor/search.h"
#include "matrix/svd.h"

#include <math.h>

enum {
    FILLING_ROUNDS = 8,
    MOST_REFINEMENTS = 30,
    SWEEPS = 3,
    STARTS = 4
};

static const double sketch_tolerance = 1e-5, refinement_tolerance = 5e-4;
/* Multiplications in an iteration on the sketch, up to which several starts are worth their time.
 */
static const double cheap_iteration = 3e6;

/* Each part is near its columns of `coordinates` times its basis'. */
typedef struct reduction {
    const cof_parts *parts;
    cof_job *job;
    cof_pool pool;
    int rank;
    cof_skinny coordinates, *bases;
    int *firsts; /* of each part's coordinates */
    bool any_absent;
} reduction;

static int directions_kept(const cof_data *data, int rank)
{
    return (int)COF_MIN(cof_skinny_stride(rank + 5), COF_MIN(data->rows, data->columns));
}

/* A sample that lacks the part starts from the mean of the others. */
static void place_coordinates(reduction *work, int index, const cof_truncated_svd *svd)
{
    const int32_t *row_of = work->parts->items[index].row_of;
    double sums[2 * COF_MAX_RANK] = {0}, present = 0;
    for (int absent = 0; absent < 2; absent++)
        for (int64_t sample = 0; sample < work->coordinates.rows; sample++) {
            float *own = cof_skinny_row(&work->coordinates, sample) + work->firsts[index];
            if ((row_of[sample] < 0) != absent)
                continue;
            for (int j = 0; absent && j < svd->left.width; j++)
                own[j] = (float)(sums[j] / present);
            for (int j = 0; !absent && j < svd->left.width; j++)
                sums[j] += own[j] =
                    (float)(cof_skinny_row(&svd->left, row_of[sample])[j] * svd->values[j]);
            present += !absent;
            work->any_absent |= absent;
        }
}

static cof_status reduce_parts(reduction *work, cof_error *error)
{
    const cof_parts *parts = work->parts;
    work->bases = COF_NEW(&work->pool, cof_skinny, parts->count);
    work->firsts = COF_NEW(&work->pool, int, parts->count + 1);
    if (work->pool.failed)
        return COF_FAIL_MEMORY(error);
    for (int index = 0; index < parts->count; index++)
        work->firsts[index + 1] =
            work->firsts[index] + directions_kept(&parts->items[index].data, work->rank);
    work->coordinates = cof_skinny_new(&work->pool, parts->samples, work->firsts[parts->count]);
    for (int index = 0; index < parts->count; index++) {
        const cof_data *data = &parts->items[index].data;
        cof_svd_settings settings = {.rank = directions_kept(data, work->rank),
                                     .power_iterations = 2,
                                     .seed = work->job->run.seed};
        cof_job suited = cof_job_for_work(data, settings.rank, work->job);
        cof_truncated_svd svd;
        cof_status status = cof_data_svd(data, settings, &work->pool, &suited, &svd, error);
        if (status != COF_OK)
            return status;
        place_coordinates(work, index, &svd);
        work->bases[index] = svd.right;
        cof_pool_release(&work->pool, svd.left.values);
    }
    return COF_OK;
}

static cof_status decompose_coordinates(reduction *work, int width, cof_pool *pool,
                                        cof_truncated_svd *svd, cof_error *error)
{
    cof_data data;
    cof_status status = cof_data_open_skinny(&data, &work->coordinates, pool, work->job, error);
    if (status != COF_OK)
        return status;
    cof_job suited = cof_job_for_work(&data, width, work->job);
    cof_svd_settings settings = {width, 4, 1, work->job->run.seed};
    status = cof_data_svd(&data, settings, pool, &suited, svd, error);
    for (int j = 0; status == COF_OK && j < width; j++)
        svd->values[j] *= data.unit;
    return status;
}

static void fill_sample(const reduction *work, const cof_truncated_svd *svd, int64_t sample)
{
    const float *left = cof_skinny_row(&svd->left, sample);
    for (int index = 0; index < work->parts->count; index++) {
        if (work->parts->items[index].row_of[sample] >= 0)
            continue;
        for (int column = work->firsts[index]; column < work->firsts[index + 1]; column++) {
            const float *right = cof_skinny_row(&svd->right, column);
            double value = 0;
            for (int j = 0; j < svd->left.width; j++)
                value += svd->values[j] * left[j] * right[j];
            cof_skinny_row(&work->coordinates, sample)[column] = (float)value;
        }
    }
}

/* Left at their means, absent parts would make a factor of their own. */
static cof_status fill_absent_parts(reduction *work, cof_error *error)
{
    cof_status status = COF_OK;
    for (int round = 0; work->any_absent && round < FILLING_ROUNDS && status == COF_OK; round++) {
        cof_pool pool = {0};
        cof_truncated_svd svd;
        status = decompose_coordinates(work, work->rank, &pool, &svd, error);
        int64_t samples = status == COF_OK ? work->coordinates.rows : 0;
#pragma omp parallel for num_threads(work->job->threads)
        for (int64_t sample = 0; sample < samples; sample++)
            fill_sample(work, &svd, sample);
        cof_pool_free(&pool);
    }
    return status;
}

/* The joined parts' right singular vectors, from those of their coordinates. */
static cof_status expand_vectors(reduction *work, const cof_skinny *of_coordinates,
                                 const cof_skinny *vectors, cof_error *error)
{
    int width = vectors->width;
    double *mixing = COF_NEW(&work->pool, double, (of_coordinates->rows * width));
    cof_status status = work->pool.failed ? COF_FAIL_MEMORY(error) : COF_OK;
    for (int64_t i = 0; status == COF_OK && i < of_coordinates->rows * width; i++)
        mixing[i] = cof_skinny_row(of_coordinates, i / width)[i % width];
    for (int index = 0; status == COF_OK && index < work->parts->count; index++) {
        cof_skinny own = cof_part_rows(&work->parts->items[index], vectors);
        status = cof_skinny_mix(&work->bases[index], mixing + work->firsts[index] * width,
                                work->job, &own, error);
    }
    return status;
}

static cof_status sketch_parts(reduction *work, cof_pool *pool, cof_data *sketch, cof_error *error)
{
    const cof_parts *parts = work->parts;
    cof_truncated_svd svd;
    cof_status status = reduce_parts(work, error);
    if (status == COF_OK)
        status = fill_absent_parts(work, error);
    int width = COF_MIN(work->rank + COF_MAX(6, work->rank / 2), work->coordinates.width);
    if (status == COF_OK)
        status = decompose_coordinates(work, width, &work->pool, &svd, error);
    if (status != COF_OK)
        return status;
    cof_pool_release(&work->pool, work->coordinates.values);
    cof_skinny right = cof_skinny_new(&work->pool, parts->columns, width);
    if ((status = expand_vectors(work, &svd.right, &right, error)) != COF_OK)
        return status;
    cof_data joined = {.rows = parts->samples, .columns = parts->columns, .unit = 1};
    for (int j = 0; j < width; j++)
        joined.squares += svd.values[j] * svd.values[j];
    for (const cof_part *part = parts->items; part < parts->items + parts->count; part++)
        joined.sum += part->data.sum * (double)parts->samples / (double)part->data.rows;
    return cof_data_sketch(&joined, &svd.left, svd.values, &right, pool, work->job, sketch, error);
}

static void refine(const cof_parts *parts, cof_steps *steps, const cof_skinny *scores,
                   const cof_skinny *loadings)
{
    double squares = 0, before = INFINITY;
    for (int index = 0; index < parts->count; index++)
        squares += cof_part_squares(&parts->items[index], parts->samples);
    for (int round = 0; round < MOST_REFINEMENTS; round++) {
        cof_step_loadings(steps, COF_ALL_PARTS, SWEEPS, false, scores, loadings);
        cof_steps_load(steps, COF_ALL_PARTS, loadings);
        double misfit = squares + cof_step_scores(steps, SWEEPS, NULL, scores);
        if (!(before - misfit > refinement_tolerance * fabs(misfit)))
            break;
        before = misfit;
    }
}

cof_status cof_joined_nmf(const cof_parts *parts, cof_steps *steps, const cof_skinny *scores,
                          const cof_skinny *loadings, cof_job *job, cof_error *error)
{
    cof_pool pool = {0};
    reduction work = {.parts = parts, .job = job, .rank = scores->width};
    cof_data sketch;
    cof_status status = sketch_parts(&work, &pool, &sketch, error);
    cof_pool_free(&work.pool);
    cof_model model = {
        .order = 2, .rank = work.rank, .factors = {{.values = *scores}, {.values = *loadings}}};
    cof_search search = cof_default_search(job->run.seed);
    search.stopping = (cof_stopping){.max_iterations = 300, .tolerance = sketch_tolerance};
    cof_outcome outcome;
    if (status == COF_OK) {
        search.starts = cof_pass_work(&sketch, work.rank) <= cheap_iteration ? STARTS : 1;
        status = cof_search_model(&sketch, &model, &search, job, &outcome, NULL, error);
    }
    cof_pool_free(&pool);
    if (status != COF_OK)
        return status;
    refine(parts, steps, scores, loadings);
    return cof_job_status(job, error);
}
