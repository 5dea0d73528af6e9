#include "multiview/rounds.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/order.h"
#include "factor/search.h"
#include "multiview/joined.h"

#include <math.h>
#include <string.h>

enum {
    /* More would let each view drift from the common factors, which its zeros alone cannot hold. */
    EMBEDDING_SWEEPS = 1,
    MEASURING_SWEEPS = 8,
    STEADY_ROUNDS = 3
};

static const cof_stopping tensor_stopping = {.max_iterations = 200, .tolerance = 1e-4};
/* The share of the error that a round must remove to be kept. */
static const double least_gain = 1e-3;

cof_status cof_sparsify(const cof_skinny *loadings, double share, int64_t *counts, cof_error *error)
{
    cof_pool pool = {0};
    double *positive = COF_NEW(&pool, double, loadings->rows);
    if (!positive)
        return COF_FAIL_MEMORY(error);
    for (int j = 0; j < loadings->width; j++) {
        double sum = 0, squares = 0;
        int64_t count = 0;
        for (int64_t row = 0; row < loadings->rows; row++) {
            double value = positive[count] = cof_skinny_row(loadings, row)[j];
            sum += value;
            squares += value * value;
            count += value > 0;
        }
        int64_t effective = count > 0 ? llround(sum * sum / squares) : 0;
        double least = count > 0 ? share * cof_select(positive, count, count - effective) : 0;
        for (int64_t row = 0; row < loadings->rows; row++)
            if (cof_skinny_row(loadings, row)[j] < least)
                cof_skinny_row(loadings, row)[j] = 0;
        if (counts)
            counts[j] = effective;
    }
    cof_pool_free(&pool);
    return COF_OK;
}

void cof_scale_columns(const cof_skinny *matrix, const double *factors)
{
    for (int64_t row = 0; row < matrix->rows; row++)
        for (int j = 0; j < matrix->width; j++)
            cof_skinny_row(matrix, row)[j] = (float)(cof_skinny_row(matrix, row)[j] * factors[j]);
}

void cof_scale_to_maximum(const cof_skinny *matrix, double *maxima)
{
    double factors[COF_MAX_ISM_RANK] = {0};
    memset(maxima, 0, (size_t)matrix->width * sizeof *maxima);
    for (int64_t row = 0; row < matrix->rows; row++)
        for (int j = 0; j < matrix->width; j++)
            maxima[j] = COF_MAX(maxima[j], cof_skinny_row(matrix, row)[j]);
    for (int j = 0; j < matrix->width; j++)
        factors[j] = maxima[j] > 0 ? 1 / maxima[j] : 0;
    cof_scale_columns(matrix, factors);
}

typedef struct rounds {
    const cof_parts *parts;
    const cof_ism_options *options;
    cof_job *job;
    cof_steps *steps; /* at the width of what a round starts from */
    cof_pool steps_pool;
    double heaviest; /* of the parts' weights */
    int64_t counts[COF_MAX_ISM_RANK];
} rounds;

static cof_status open_steps(rounds *work, int width, cof_error *error)
{
    cof_pool_free(&work->steps_pool);
    work->steps = cof_steps_new(work->parts, width, work->job, &work->steps_pool);
    return work->steps ? COF_OK : COF_FAIL_MEMORY(error);
}

/* Refit one part within the zeros of its embedding, and put its scores into the tensor. Their
 * maximum is 1, or less for a part of less weight. */
static void embed(const rounds *work, int index, const cof_skinny *common, const cof_skinny *scores,
                  const cof_skinny *embedding, float *tensor)
{
    const cof_part *part = &work->parts->items[index];
    cof_skinny own = cof_part_rows(part, embedding);
    int width = scores->width;
    cof_skinny_copy(common, scores);
    cof_steps_load(work->steps, index, embedding);
    cof_step_scores(work->steps, EMBEDDING_SWEEPS, NULL, scores);
    cof_step_loadings(work->steps, index, EMBEDDING_SWEEPS, true, scores, embedding);

    double sizes[COF_MAX_ISM_RANK], height = sqrt(part->weight / work->heaviest);
    cof_column_sums(&own, sizes, NULL);
    for (int64_t sample = 0; sample < scores->rows; sample++)
        for (int j = 0; j < width; j++)
            if (part->row_of[sample] < 0 || sizes[j] == 0)
                cof_skinny_row(scores, sample)[j] = 0;
    cof_scale_to_maximum(scores, sizes);
    for (int j = 0; j < width; j++)
        sizes[j] /= height;
    cof_scale_columns(&own, sizes);
    for (int64_t sample = 0; sample < scores->rows; sample++) {
        float *slice = tensor + (sample * work->parts->count + index) * width;
        for (int j = 0; j < width; j++)
            slice[j] =
                part->row_of[sample] < 0 ? NAN : (float)height * cof_skinny_row(scores, sample)[j];
    }
}

/* Where the embedding has the rank's width, its columns are the factors to start from. */
static cof_status factorize_tensor(const rounds *work, const float *tensor,
                                   const cof_skinny *common, cof_model *model, cof_pool *pool,
                                   cof_error *error)
{
    cof_matrix unfolded = {common->rows, work->parts->count * common->width, .values = tensor};
    cof_data data;
    cof_outcome outcome;
    cof_status status = cof_data_open(&data, &unfolded, false, pool, work->job, error);
    if (status != COF_OK || data.highest == 0)
        return status;
    cof_search search = cof_default_search(work->job->run.seed);
    search.stopping = tensor_stopping;
    if (common->width != model->rank)
        return cof_search_model(&data, model, &search, work->job, &outcome, NULL, error);
    double maxima[COF_MAX_ISM_RANK];
    cof_skinny_copy(common, &model->factors[COF_BY_SAMPLE].values);
    cof_scale_to_maximum(&model->factors[COF_BY_SAMPLE].values, maxima);
    for (int j = 0; j < model->rank; j++) {
        cof_skinny_row(&model->factors[COF_BY_EMBEDDING].values, j)[j] = 1;
        for (int index = 0; index < work->parts->count; index++)
            cof_skinny_row(&model->factors[COF_BY_PART].values, index)[j] =
                (float)sqrt(work->parts->items[index].weight / work->heaviest);
    }
    cof_job suited = cof_job_for_work(&data, model->rank, work->job);
    return cof_solve(&data, model, tensor_stopping, &suited, &outcome, error);
}

static cof_status map_views(rounds *work, const cof_ism_state *state, cof_pool *pool,
                            cof_error *error)
{
    const cof_skinny *of_embedding = &state->tensor.factors[COF_BY_EMBEDDING].values;
    int rank = state->tensor.rank;
    double *mixing = COF_NEW(pool, double, (of_embedding->rows * rank));
    cof_status status = mixing ? COF_OK : COF_FAIL_MEMORY(error);
    for (int index = 0; index < work->parts->count && status == COF_OK; index++) {
        const cof_part *part = &work->parts->items[index];
        const float *of_part = cof_skinny_row(&state->tensor.factors[COF_BY_PART].values, index);
        for (int64_t l = 0; l < of_embedding->rows; l++)
            for (int j = 0; j < rank; j++)
                mixing[l * rank + j] = (double)cof_skinny_row(of_embedding, l)[j] * of_part[j];
        cof_skinny embedding = cof_part_rows(part, &state->embedding);
        cof_skinny mapping = cof_part_rows(part, &state->mapping);
        status = cof_skinny_mix(&embedding, mixing, work->job, &mapping, error);
    }
    return status == COF_OK
               ? cof_sparsify(&state->mapping, work->options->sparsity, work->counts, error)
               : status;
}

static cof_status run_round(rounds *work, const cof_skinny *scores, const cof_skinny *loadings,
                            cof_pool *pool, cof_ism_state *state, cof_error *error)
{
    const cof_parts *parts = work->parts;
    int width = scores->width, rank = work->options->rank;
    cof_pool scratch = {0};
    state->tensor = cof_model_new(pool, 3, (int64_t[]){parts->samples, parts->count, width}, rank);
    state->embedding = cof_skinny_new(pool, parts->columns, width);
    state->mapping = cof_skinny_new(pool, parts->columns, rank);
    cof_skinny view_scores = cof_skinny_new(&scratch, parts->samples, width);
    float *tensor = COF_NEW(&scratch, float, (parts->samples * parts->count * width));
    cof_status status = pool->failed || scratch.failed ? COF_FAIL_MEMORY(error) : COF_OK;
    if (status == COF_OK) {
        cof_skinny_copy(loadings, &state->embedding);
        for (int index = 0; index < parts->count; index++)
            embed(work, index, scores, &view_scores, &state->embedding, tensor);
        cof_pool_release(&scratch, view_scores.values);
        status = cof_job_status(work->job, error);
    }
    if (status == COF_OK)
        status = factorize_tensor(work, tensor, scores, &state->tensor, &scratch, error);
    if (status == COF_OK)
        status = map_views(work, state, &scratch, error);
    cof_pool_free(&scratch);
    return status;
}

static cof_status run_first_round(rounds *work, cof_pool *pool, cof_ism_state *state,
                                  cof_error *error)
{
    int width = work->options->embedding;
    cof_pool scratch = {0};
    cof_skinny scores = cof_skinny_new(&scratch, work->parts->samples, width);
    cof_skinny loadings = cof_skinny_new(&scratch, work->parts->columns, width);
    cof_status status = scratch.failed ? COF_FAIL_MEMORY(error) : open_steps(work, width, error);
    if (status == COF_OK)
        status = cof_joined_nmf(work->parts, work->steps, &scores, &loadings, work->job, error);
    if (status == COF_OK)
        status = cof_sparsify(&loadings, work->options->sparsity, NULL, error);
    if (status == COF_OK)
        status = run_round(work, &scores, &loadings, pool, state, error);
    cof_pool_free(&scratch);
    if (status == COF_OK && width != work->options->rank)
        status = open_steps(work, work->options->rank, error);
    return status;
}

/* The relative error of the state's mapping, with scores that suit it. */
static double measure(const rounds *work, const cof_ism_state *state, const cof_skinny *room)
{
    double squares = 0;
    for (int index = 0; index < work->parts->count; index++)
        squares += cof_part_squares(&work->parts->items[index], work->parts->samples);
    cof_skinny_copy(&state->tensor.factors[COF_BY_SAMPLE].values, room);
    cof_steps_load(work->steps, COF_ALL_PARTS, &state->mapping);
    double misfit = cof_step_scores(work->steps, MEASURING_SWEEPS, NULL, room);
    return squares > 0 ? sqrt(fmax(1 + misfit / squares, 0)) : 0;
}

static void release(cof_pool *pool, const cof_ism_state *state)
{
    for (int mode = 0; mode < state->tensor.order; mode++)
        cof_pool_release(pool, state->tensor.factors[mode].values.values);
    cof_pool_release(pool, state->embedding.values);
    cof_pool_release(pool, state->mapping.values);
}

static cof_status straighten(rounds *work, cof_pool *pool, cof_ism_state *state,
                             cof_straightening *course, cof_error *error)
{
    bool by_error = work->options->stop == COF_STOP_ERROR;
    cof_skinny room = cof_skinny_new(&work->steps_pool, work->parts->samples, work->options->rank);
    if (!room.values)
        return COF_FAIL_MEMORY(error);
    double *errors = course->errors;
    errors[course->error_count++] = measure(work, state, &room);
    for (int steady = 0; course->rounds < work->options->max_rounds && !course->converged;) {
        int64_t counts[COF_MAX_ISM_RANK];
        memcpy(counts, work->counts, sizeof counts);
        cof_ism_state next = {0};
        cof_status status = run_round(work, &state->tensor.factors[COF_BY_SAMPLE].values,
                                      &state->mapping, pool, &next, error);
        if (status != COF_OK)
            return status;
        double after = errors[course->error_count++] = measure(work, &next, &room);
        bool dropped = by_error && !(after < (1 - least_gain) * errors[course->rounds]);
        steady = memcmp(counts, work->counts, sizeof counts) == 0 ? steady + 1 : 0;
        course->converged = by_error ? dropped : steady == STEADY_ROUNDS;
        release(pool, dropped ? &next : state);
        if (!dropped) {
            *state = next;
            course->rounds++;
        }
    }
    return cof_job_status(work->job, error);
}

cof_status cof_ism_rounds(const cof_parts *parts, const cof_ism_options *options, cof_pool *pool,
                          cof_job *job, cof_ism_state *state, cof_straightening *course,
                          cof_error *error)
{
    double errors[COF_MAX_ISM_ROUNDS + 1];
    cof_straightening unused = {.errors = errors};
    rounds work = {.parts = parts, .options = options, .job = job};
    for (int index = 0; index < parts->count; index++)
        work.heaviest = fmax(work.heaviest, parts->items[index].weight);
    *state = (cof_ism_state){0};
    cof_status status = run_first_round(&work, pool, state, error);
    if (status == COF_OK)
        status = straighten(&work, pool, state, course ? course : &unused, error);
    cof_pool_free(&work.steps_pool);
    return status;
}
