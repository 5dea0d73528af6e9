#include "multiview/merge.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/random.h"
#include "factor/search.h"
#include "multiview/rounds.h"
#include "multiview/settle.h"

#include <math.h>
#include <string.h>

enum {
    FEWEST_VIEWS = 4,
    MOST_VIEWS = 16,
    DATA_PER_VIEWS = 32,
    SMALL_VIEWS = 2 << 20 /* numbers, which are never worth saving on */
};

/* A slice's last digits are lost in the merge. */
static const cof_stopping local_stopping = {.max_iterations = 200, .tolerance = 1e-3};
/* A slice with less than this share of the squares has no say. */
static const double negligible = 1e-20;

typedef struct merging {
    const cof_slices *slices;
    const cof_model *model;
    int count;        /* of the slices that take part, which are evenly spread */
    cof_skinny views; /* the shared factors of this member's, one below the other */
} merging;

int cof_merged_count(const cof_slices *slices, bool complete, int rank)
{
    int64_t room = COF_MAX(SMALL_VIEWS, slices->stored * (slices->sparse ? 2 : 1) / DATA_PER_VIEWS);
    int64_t affordable = room / (slices->whole.columns * cof_skinny_stride(rank));
    return complete ? slices->count
                    : (int)COF_MIN(slices->count,
                                   COF_MIN(COF_MAX(affordable, FEWEST_VIEWS), MOST_VIEWS));
}

/* How many of the slices before this one take part. */
static int views_before(const merging *work, int index)
{
    return (int)cof_divide_up((int64_t)(work->slices->first + index) * work->count,
                              work->slices->count);
}

static cof_skinny view_at(const merging *work, const cof_skinny *views, int number)
{
    int64_t rows = work->slices->whole.columns;
    return cof_skinny_part(views, number * rows, rows);
}

/* With own columns of length 1, an error in the shared factor is as large as its effect on the fit.
 */
static void move_scale_to_shared(const cof_model *model)
{
    double lengths[COF_MAX_ISM_RANK], inverses[COF_MAX_ISM_RANK];
    cof_column_sums(&model->factors[COF_OWN].values, NULL, lengths);
    for (int j = 0; j < model->rank; j++) {
        lengths[j] = sqrt(lengths[j]);
        inverses[j] = lengths[j] > 0 ? 1 / lengths[j] : 0;
    }
    cof_scale_columns(&model->factors[COF_OWN].values, inverses);
    cof_scale_columns(&model->factors[COF_SHARED].values, lengths);
}

static cof_status factorize_slice(void *context, int index, cof_job *job, cof_error *error)
{
    const merging *work = context;
    const cof_slices *slices = work->slices;
    if (views_before(work, index) == views_before(work, index + 1))
        return COF_OK;
    cof_model model = {.order = 2, .rank = work->model->rank};
    model.factors[COF_OWN].values =
        cof_slice_rows(slices, index, &work->model->factors[COF_OWN].values);
    model.factors[COF_SHARED].values =
        view_at(work, &work->views, views_before(work, index) - views_before(work, 0));
    cof_random random = cof_random_stream(job->run.seed, (uint64_t)slices->first + (uint64_t)index);
    cof_search search = cof_default_search(cof_random_bits(&random));
    search.stopping = local_stopping;
    cof_data data;
    cof_outcome outcome;
    cof_status status = slices->open(slices->context, index, job, &data, error);
    if (status == COF_OK && data.squares > negligible * slices->whole.squares)
        status = cof_search_model(&data, &model, &search, job, &outcome, NULL, error);
    slices->close(slices->context, index);
    move_scale_to_shared(&model);
    return status;
}

/* ISM without scaling. `mappings` gets one rank x rank matrix for each view. */
static cof_status integrate(const merging *work, const cof_skinny *views, double *mappings,
                            cof_pool *pool, cof_job *job, cof_error *error)
{
    int rank = work->model->rank;
    cof_parts parts = {0, COF_NEW(pool, cof_part, work->count), work->slices->whole.columns, 0};
    int32_t *row_of = COF_NEW(pool, int32_t, parts.samples);
    if (pool->failed)
        return COF_FAIL_MEMORY(error);
    for (int32_t row = 0; row < parts.samples; row++)
        row_of[row] = row;
    cof_status status = COF_OK;
    for (int number = 0; number < work->count && status == COF_OK; number++) {
        cof_part part = {.view = number, .sign = 1, .weight = 1, .row_of = row_of};
        cof_skinny view = view_at(work, views, number);
        status = cof_data_open_skinny(&part.data, &view, pool, job, error);
        cof_data_drop_unit(&part.data);
        cof_parts_add(&parts, part);
    }
    cof_ism_options options;
    cof_ism_options_init(&options);
    options.rank = options.embedding = rank;
    cof_ism_state state;
    cof_settled settled;
    if (status == COF_OK)
        status = cof_ism_rounds(&parts, &options, pool, job, &state, NULL, error);
    if (status != COF_OK ||
        (status = cof_settle(&parts, &state.mapping, pool, job, &settled, error)) != COF_OK)
        return status;
    /* Penalties take the two factors to be of like size. */
    double sizes[COF_MAX_ISM_RANK];
    cof_column_sums(&settled.scores, NULL, sizes);
    for (int j = 0; j < rank; j++) {
        double size = pow(sizes[j], 0.25);
        sizes[j] = size > 0 ? 1 / size : 0;
        for (int64_t row = 0; row < parts.columns; row++)
            mappings[row * rank + j] = size * cof_skinny_row(&settled.loadings, row)[j];
    }
    cof_scale_columns(&settled.scores, sizes);
    cof_skinny_copy(&settled.scores, &work->model->factors[COF_SHARED].values);
    return COF_OK;
}

static cof_status chain(const merging *work, double *mappings, cof_job *job, cof_error *error)
{
    const cof_slices *slices = work->slices;
    int64_t size = (int64_t)work->model->rank * work->model->rank;
    cof_status status = cof_team_share(slices->team, mappings,
                                       work->count * size * (int64_t)sizeof *mappings, error);
    for (int index = 0; index < slices->own && status == COF_OK; index++) {
        cof_skinny own = cof_slice_rows(slices, index, &work->model->factors[COF_OWN].values);
        status = cof_skinny_mix(&own, mappings + (slices->first + index) * size, job, &own, error);
    }
    return status;
}

cof_status cof_merge_slices(const cof_slices *slices, bool complete, const cof_model *model,
                            cof_job *job, double *seconds, cof_error *error)
{
    cof_pool pool = {0};
    int64_t width = slices->whole.columns, rank = model->rank;
    merging work = {slices, model, .count = cof_merged_count(slices, complete, model->rank)};
    work.views = cof_skinny_new(
        &pool, (views_before(&work, slices->own) - views_before(&work, 0)) * width, model->rank);
    double *mappings = COF_NEW(&pool, double, (work.count * rank * rank));
    cof_status status = pool.failed ? COF_FAIL_MEMORY(error)
                                    : cof_slices_each(slices, factorize_slice, &work,
                                                      "factorizing each slice", job, error);
    cof_bytes own = {work.views.values,
                     work.views.rows * work.views.stride * (int64_t)sizeof(float)},
              all;
    if (status == COF_OK)
        status = cof_team_gather(slices->team, own, &pool, &all, error);
    if (status == COF_OK && slices->team->member == 0) {
        cof_skinny views = {all.start, work.count * width, model->rank, work.views.stride};
        if (all.start != own.start)
            cof_pool_release(&pool, own.start);
        double started = cof_seconds();
        status = integrate(&work, &views, mappings, &pool, job, error);
        *seconds = cof_seconds() - started;
    }
    if (status == COF_OK && complete)
        status = chain(&work, mappings, job, error);
    cof_pool_free(&pool);
    return status;
}
