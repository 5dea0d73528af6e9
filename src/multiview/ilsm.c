#include "multiview/ilsm.h"

#include "base/error.h"
#include "base/numbers.h"
#include "factor/solver.h"
#include "multiview/rounds.h"
#include "multiview/settle.h"
#include "multiview/subsets.h"

#include <string.h>

/* One subset, with all samples. */
typedef struct local {
    cof_parts parts;
    cof_ism_state state;
    float *tensor; /* of view scores: samples x parts x the embedding's width */
    cof_pool pool;
} local;

static cof_status project_views(local *work, cof_job *job, cof_error *error)
{
    const cof_parts *parts = &work->parts;
    int width = work->state.embedding.width;
    cof_pool scratch = {0};
    cof_steps *steps = cof_steps_new(parts, width, job, &scratch);
    cof_skinny scores = cof_skinny_new(&scratch, parts->samples, width);
    work->tensor = COF_NEW(&work->pool, float, (parts->samples * parts->count * width));
    bool failed = scratch.failed || !work->tensor;
    for (int index = 0; !failed && index < parts->count; index++) {
        cof_steps_load(steps, index, &work->state.embedding);
        cof_step_scores(steps, COF_EXACTLY, NULL, &scores);
        for (int64_t sample = 0; sample < parts->samples; sample++)
            memcpy(work->tensor + (sample * parts->count + index) * width,
                   cof_skinny_row(&scores, sample), (size_t)width * sizeof(float));
    }
    cof_pool_free(&scratch);
    return failed ? COF_FAIL_MEMORY(error) : cof_job_status(job, error);
}

/* A missing view score is the average of the existing ones, weighted by their view loadings, and
 * brought to the size that its own view loading gives it. */
static void expand_column(const local *work, int column, double *weights)
{
    const cof_parts *parts = &work->parts;
    const cof_factor *factors = work->state.tensor.factors;
    int width = work->state.embedding.width;
    for (int index = 0; index < parts->count; index++) {
        weights[index] = 0;
        for (int j = 0; j < work->state.tensor.rank; j++)
            weights[index] += (double)cof_skinny_row(&factors[COF_BY_PART].values, index)[j] *
                              cof_skinny_row(&factors[COF_BY_EMBEDDING].values, column)[j];
    }
    for (int64_t sample = 0; sample < parts->samples; sample++) {
        float *scores = work->tensor + sample * parts->count * width + column;
        double sum = 0, squares = 0;
        for (int index = 0; index < parts->count; index++)
            if (parts->items[index].row_of[sample] >= 0) {
                sum += weights[index] * scores[index * width];
                squares += weights[index] * weights[index];
            }
        for (int index = 0; index < parts->count; index++)
            if (parts->items[index].row_of[sample] < 0)
                scores[index * width] = squares > 0 ? (float)(weights[index] * sum / squares) : 0;
    }
}

/* The meta-scores of the expanded view scores. */
static cof_status transform(local *work, cof_job *job, const cof_skinny *scores, cof_error *error)
{
    int width = work->state.embedding.width;
    double weights[2 * COF_MAX_ILSM_VIEWS], maxima[COF_MAX_ISM_RANK];
    for (int column = 0; column < width; column++)
        expand_column(work, column, weights);
    cof_matrix unfolded = {scores->rows, work->parts.count * width, .values = work->tensor};
    cof_data data;
    cof_outcome outcome;
    cof_model model = work->state.tensor;
    model.factors[COF_BY_SAMPLE].values = *scores;
    cof_status status = cof_data_open(&data, &unfolded, false, &work->pool, job, error);
    if (status == COF_OK)
        status = cof_solve_exactly(&data, &model, COF_BY_SAMPLE, job, &outcome, NULL, error);
    cof_scale_to_maximum(scores, maxima);
    return status;
}

/* Add the subset's meta-scores to `unified` as one part. */
static cof_status add_transformed(local *work, int rank, cof_parts *unified, cof_pool *pool,
                                  cof_job *job, cof_error *error)
{
    cof_skinny scores = cof_skinny_new(pool, unified->samples, rank);
    int32_t *row_of = COF_NEW(pool, int32_t, unified->samples);
    cof_status status =
        pool->failed ? COF_FAIL_MEMORY(error) : transform(work, job, &scores, error);
    if (status != COF_OK)
        return status;
    cof_part part = {.view = unified->count, .sign = 1, .weight = 1, .row_of = row_of};
    for (int64_t sample = 0; sample < unified->samples; sample++)
        row_of[sample] = cof_parts_have_sample(&work->parts, sample) ? (int32_t)sample : -1;
    status = cof_data_open_skinny(&part.data, &scores, pool, job, error);
    cof_parts_add(unified, part);
    return status;
}

static cof_status integrate_subset(const cof_parts *parts, uint64_t subset, cof_ism_options options,
                                   cof_parts *unified, cof_pool *pool, cof_job *job,
                                   cof_error *error)
{
    local work = {0};
    cof_parts shared;
    cof_status status = cof_parts_of_subset(parts, subset, true, &work.pool, &shared, error);
    if (status == COF_OK)
        status = cof_parts_of_subset(parts, subset, false, &work.pool, &work.parts, error);
    int64_t highest = COF_MIN(shared.samples, shared.columns);
    options.rank = (int)COF_MIN(options.rank, highest);
    options.embedding = (int)COF_MIN(options.embedding, highest);
    if (status == COF_OK)
        status = cof_ism_rounds(&shared, &options, &work.pool, job, &work.state, NULL, error);
    if (status == COF_OK)
        status = project_views(&work, job, error);
    if (status == COF_OK)
        status = add_transformed(&work, options.rank, unified, pool, job, error);
    cof_pool_free(&work.pool);
    return status;
}

cof_status cof_ilsm_mapping(const cof_parts *parts, const cof_ism_options *options, cof_job *job,
                            const cof_skinny *mapping, cof_straightening *course, cof_error *error)
{
    cof_pool pool = {0};
    cof_parts unified = {0, COF_NEW(&pool, cof_part, options->subset_count), parts->samples, 0};
    cof_status status = unified.items ? COF_OK : COF_FAIL_MEMORY(error);
    for (int i = 0; i < options->subset_count && status == COF_OK; i++)
        status =
            integrate_subset(parts, options->subsets[i], *options, &unified, &pool, job, error);
    cof_ism_options of_unified = *options;
    of_unified.embedding = options->rank;
    cof_ism_state state = {0};
    cof_settled settled;
    cof_steps *steps = NULL;
    if (status == COF_OK)
        status = cof_ism_rounds(&unified, &of_unified, &pool, job, &state, course, error);
    if (status == COF_OK)
        status = cof_settle(&unified, &state.mapping, &pool, job, &settled, error);
    if (status == COF_OK && !(steps = cof_steps_new(parts, options->rank, job, &pool)))
        status = COF_FAIL_MEMORY(error);
    if (status == COF_OK) {
        cof_step_loadings(steps, COF_ALL_PARTS, COF_EXACTLY, false, &settled.scores, mapping);
        status = cof_sparsify(mapping, options->sparsity, NULL, error);
    }
    cof_pool_free(&pool);
    return status;
}
