#include "factor/factorize.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/order.h"
#include "factor/divergence.h"
#include "factor/fitting.h"
#include "factor/search.h"
#include "matrix/lapack.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Below this share of the data's squares, the error is reported from the residuals themselves. */
static const double small_error = 1e-2;

/* Modes are numbered as the unfolding has them, unless they are called the caller's. */
typedef struct problem {
    const cof_unfolding *array;
    const cof_factorization_options *options;
    cof_job job, suited; /* the second has as many threads as one pass can use */
    cof_pool pool;
    cof_data data;
    cof_model model;
    int scores_mode;
    /* A factor's true values are its unit times the model's. Units are powers of two, and their
     * product is the data's. */
    double units[COF_MAX_ORDER];
    cof_outcome outcome;
    double squared_error, *overlaps, *stability, *curve;
    bool has_unique_scores;
} problem;

static int callers_mode(const problem *work, int mode)
{
    return work->array->reversed ? work->array->order - 1 - mode : mode;
}

static const cof_constraint *constraint_of(const problem *work, int mode)
{
    return &work->options->constraints[callers_mode(work, mode)];
}

static cof_status refuse_values(problem *work, cof_error *error)
{
    const cof_unfolding *array = work->array;
    cof_profile profile;
    cof_status status = cof_profile_matrix(&array->unfolded, &work->job, &profile, error);
    if (status != COF_OK)
        return status;
    const cof_finding *first = profile.infinite.count > 0 ? &profile.infinite : &profile.negative;
    int64_t position = first->row * array->unfolded.columns + first->column,
            indices[COF_MAX_ORDER] = {0};
    for (int mode = array->order - 1; mode >= 0; mode--) {
        int64_t size = array->sizes[callers_mode(work, mode)];
        indices[callers_mode(work, mode)] = position % size + 1;
        position /= size;
    }
    const char *place = cof_pool_format(&work->pool,
                                        array->order == 2 ? "row %" PRId64 ", column %" PRId64
                                                          : "index %" PRId64 ", %" PRId64,
                                        indices[0], indices[1]);
    for (int mode = 2; place && mode < array->order; mode++)
        place = cof_pool_format(&work->pool, "%s, %" PRId64 "%s", place, indices[mode],
                                mode == array->order - 1 ? " (counting from 1)" : "");
    return place ? cof_refuse_entries(&profile, place, error) : COF_FAIL_MEMORY(error);
}

static bool only_scores_are_free(const problem *work)
{
    for (int mode = 1; mode < work->array->order; mode++)
        if (!work->options->constraints[mode].fixed)
            return false;
    return true;
}

static cof_status open_data(problem *work, cof_error *error)
{
    cof_data *data = &work->data;
    cof_status status = cof_data_open(data, &work->array->unfolded, work->options->clip_negative,
                                      &work->pool, &work->job, error);
    if (status != COF_OK)
        return status;
    if (data->lowest < 0 || isinf(data->highest))
        return refuse_values(work, error);
    if (data->highest == 0 && !only_scores_are_free(work))
        return cof_refuse_zeros(data->missing_count, error);
    return COF_OK;
}

/* No array has a higher rank than the product of its sizes without the largest. */
static int64_t highest_rank(const cof_unfolding *array)
{
    int64_t largest = 1;
    for (int mode = 0; mode < array->order; mode++)
        largest = COF_MAX(largest, array->sizes[mode]);
    return array->unfolded.rows * array->unfolded.columns / largest;
}

static cof_status check_rank(const problem *work, int rank, cof_error *error)
{
    const cof_unfolding *array = work->array;
    if (rank > highest_rank(array) && !only_scores_are_free(work))
        return cof_refuse_rank(rank, highest_rank(array), error);
    double copies = 6.0 + work->options->starts;
    return cof_check_memory(4.0 * (double)cof_data_stored_count(&work->data) +
                                4 * copies * cof_skinny_stride(rank) *
                                    (double)(work->data.rows + work->data.columns),
                            "the factorization", "lower the rank or the number of starts", error);
}

/* Given factors keep their own size. The others share what is left of the data's unit. */
static cof_status choose_units(problem *work, cof_error *error)
{
    int order = work->array->order, exponents[COF_MAX_ORDER] = {0}, left = ilogb(work->data.unit);
    int open_modes = 0, a_free_mode = 0;
    for (int mode = 0; mode < order; mode++) {
        const double *start = constraint_of(work, mode)->start;
        double largest = 0;
        for (int64_t i = 0;
             start && i < work->model.factors[mode].values.rows * work->options->rank; i++) {
            if (!(start[i] >= 0) || isinf(start[i]))
                return COF_FAIL(error, COF_BAD_INPUT,
                                "row %" PRId64 " of a given factor holds %g; its values must be "
                                "finite, and 0 or more",
                                i / work->options->rank + 1, start[i]);
            largest = fmax(largest, start[i]);
        }
        exponents[mode] =
            largest > 0x1p12 || (largest > 0 && largest < 0x1p-12) ? ilogb(largest) : 0;
        left -= exponents[mode];
        open_modes += !start;
        a_free_mode = constraint_of(work, mode)->fixed ? a_free_mode : mode;
    }
    for (int mode = 0; mode < order && open_modes > 0; mode++)
        if (!constraint_of(work, mode)->start) {
            exponents[mode] = left / open_modes--;
            left -= exponents[mode];
        }
    exponents[a_free_mode] += left;
    for (int mode = 0; mode < order; mode++)
        work->units[mode] = ldexp(1, exponents[mode]);
    return COF_OK;
}

static void convert_penalties(problem *work)
{
    int of_loss = ilogb(work->data.unit) * (work->model.loss == COF_LOSS_SQUARED ? 2 : 1);
    for (int mode = 0; mode < work->model.order; mode++)
        cof_set_penalties(&work->model.factors[mode], constraint_of(work, mode),
                          ilogb(work->units[mode]), of_loss);
}

static cof_status settle_rank(problem *work, cof_factorization *fit, cof_error *error)
{
    const cof_factorization_options *options = work->options;
    int limit = (int)COF_MIN(options->max_rank, highest_rank(work->array));
    fit->rank = options->rank == COF_AUTO ? limit : options->rank;
    cof_status status = check_rank(work, fit->rank, error);
    if (status != COF_OK || options->rank != COF_AUTO || limit == 1)
        return status;
    cof_rank_choice choice;
    status = cof_choose_rank(&work->data, &work->model,
                             cof_default_rank_search(limit, work->job.run.seed),
                             cof_owner_pool(fit), &work->job, &choice, error);
    if (status == COF_OK)
        cof_take_rank_choice(fit, &choice, options->max_rank, &work->job);
    return status;
}

static cof_status build_model(problem *work, int rank, cof_error *error)
{
    work->model.rank = rank;
    work->suited = cof_job_for_work(&work->data, rank, &work->job);
    work->overlaps = COF_NEW(&work->pool, double, rank);
    work->stability = COF_NEW(&work->pool, double, rank);
    work->curve = COF_NEW(&work->pool, double, cof_curve_length(work->options->max_iterations));
    for (int mode = 0; mode < work->model.order; mode++) {
        const cof_constraint *constraint = constraint_of(work, mode);
        cof_factor *factor = &work->model.factors[mode];
        cof_skinny values = factor->values = cof_skinny_new(&work->pool, factor->values.rows, rank);
        cof_skinny support =
            cof_skinny_new(&work->pool, constraint->support ? values.rows : 0, rank);
        if (work->pool.failed)
            return COF_FAIL_MEMORY(error);
        factor->fixed = constraint->fixed;
        factor->support = constraint->support ? support.values : NULL;
        for (int64_t row = 0; constraint->start && row < values.rows; row++)
            for (int j = 0; j < rank; j++)
                cof_skinny_row(&values, row)[j] =
                    (float)(constraint->start[row * rank + j] / work->units[mode]);
        for (int64_t row = 0; constraint->support && row < values.rows; row++)
            for (int j = 0; j < rank; j++)
                cof_skinny_row(&support, row)[j] = constraint->support[row * rank + j] != 0;
    }
    return COF_OK;
}

static bool has_free_scale(const problem *work, int mode)
{
    const cof_constraint *constraint = constraint_of(work, mode);
    return !constraint->fixed && constraint->l1 == 0 && constraint->l2 == 0;
}

/* The scores are left behind; they are solved for next. */
static void normalize_loadings(problem *work)
{
    double *scales = work->overlaps;
    for (int mode = 0; mode < work->model.order; mode++) {
        if (mode == work->scores_mode || !has_free_scale(work, mode) ||
            !has_free_scale(work, work->scores_mode))
            continue;
        const cof_skinny *values = &work->model.factors[mode].values;
        cof_column_sums(values, NULL, scales);
        for (int j = 0; j < values->width; j++)
            scales[j] = scales[j] > 0 ? 1 / sqrt(scales[j]) : 0;
        for (int64_t row = 0; row < values->rows; row++)
            for (int j = 0; j < values->width; j++)
                cof_skinny_row(values, row)[j] =
                    (float)(cof_skinny_row(values, row)[j] * scales[j]);
        work->units[work->scores_mode] *= work->units[mode];
        work->units[mode] = 1;
    }
}

/* Whether the terms are so far from depending on each other that each row has one best solution. */
static cof_status judge_independence(problem *work, double *gram, cof_error *error)
{
    int rank = work->model.rank;
    double values[COF_MAX_RANK];
    for (int j = 0; j < rank; j++)
        values[j] = gram[j * rank + j] > 0 ? 1 / sqrt(gram[j * rank + j]) : 0;
    for (int j = 0; j < rank; j++)
        for (int l = 0; l < rank; l++)
            gram[j * rank + l] *= values[j] * values[l];
    cof_status status = cof_eigen(rank, gram, values, error);
    work->has_unique_scores = status == COF_OK && values[rank - 1] > 1e-4 &&
                              work->model.loss == COF_LOSS_SQUARED && work->data.missing_count == 0;
    return status;
}

/* What the overlaps would be at an optimum with nothing missing: each term's product with the fit.
 */
static cof_status estimate_overlaps(problem *work, cof_error *error)
{
    int rank = work->model.rank, size = rank * rank;
    double *gram = COF_NEW(&work->pool, double, size);
    double *of_loadings = COF_NEW(&work->pool, double, size);
    if (!gram || !of_loadings)
        return COF_FAIL_MEMORY(error);
    for (int step = 1; step <= work->model.order; step++) { /* ending with the scores */
        int mode = (work->scores_mode + step) % work->model.order;
        const cof_skinny *values = &work->model.factors[mode].values;
        cof_status status = cof_skinny_cross(values, values, &work->suited, gram, error);
        if (status != COF_OK)
            return status;
        for (int i = 0; mode != work->scores_mode && i < size; i++)
            of_loadings[i] = step == 1 ? gram[i] : of_loadings[i] * gram[i];
    }
    for (int j = 0; j < rank; j++) {
        work->overlaps[j] = 0;
        for (int l = 0; l < rank; l++)
            work->overlaps[j] += of_loadings[j * rank + l] * gram[j * rank + l];
    }
    return judge_independence(work, of_loadings, error);
}

/* By falling overlap, unless the caller has given the terms an order. True if any moved. */
static bool sort_terms(problem *work)
{
    int rank = work->model.rank;
    cof_keyed terms[COF_MAX_RANK];
    bool moved = false;
    for (int j = 0; j < rank; j++) {
        terms[j] = (cof_keyed){-work->overlaps[j], j};
        moved |= j > 0 && work->overlaps[j] > work->overlaps[j - 1];
    }
    for (int mode = 0; mode < work->model.order; mode++)
        moved &= !constraint_of(work, mode)->fixed && !constraint_of(work, mode)->support;
    if (!moved)
        return false;
    cof_sort_keyed(terms, rank);
    float before[COF_MAX_RANK];
    for (int mode = 0; mode < work->model.order; mode++) {
        const cof_skinny *values = &work->model.factors[mode].values;
        for (int64_t row = 0; row < values->rows; row++) {
            memcpy(before, cof_skinny_row(values, row), (size_t)rank * sizeof *before);
            for (int j = 0; j < rank; j++)
                cof_skinny_row(values, row)[j] = before[terms[j].index];
        }
    }
    for (int j = 0; j < rank; j++) {
        work->overlaps[j] = -terms[j].key;
        terms[j].key = work->stability[terms[j].index];
    }
    for (int j = 0; j < rank; j++)
        work->stability[j] = terms[j].key;
    return true;
}

static double tolerance_of(const problem *work)
{
    return cof_tolerance_for(work->options, cof_pass_work(&work->data, work->model.rank));
}

static cof_status search(problem *work, cof_error *error)
{
    const cof_factorization_options *options = work->options;
    double unit = options->loss == COF_LOSS_KL ? work->data.unit : 1;
    cof_search settings = {.stopping = {options->max_iterations, tolerance_of(work),
                                        options->target_error / unit, work->curve},
                           .seed = work->job.run.seed,
                           .starts = options->starts,
                           .consensus = options->consensus,
                           .thorough = options->starts == 1,
                           .scores_mode = work->scores_mode};
    for (int mode = 0; mode < work->model.order; mode++)
        settings.given[mode] = constraint_of(work, mode)->start != NULL;
    cof_status status = cof_search_model(&work->data, &work->model, &settings, &work->job,
                                         &work->outcome, work->stability, error);
    if (status != COF_OK)
        return status;
    if (!work->outcome.converged)
        cof_warn_of_no_convergence(&work->job, work->outcome.iterations);
    status = estimate_overlaps(work, error);
    if (status == COF_OK) {
        sort_terms(work);
        normalize_loadings(work);
    }
    return status;
}

/* End with the solve that a projection uses, and measure the result. */
static cof_status finish(problem *work, cof_error *error)
{
    cof_model *model = &work->model, squared = *model;
    squared.loss = COF_LOSS_SQUARED;
    int mode = work->scores_mode;
    while (model->factors[mode].fixed)
        mode = (mode + 1) % model->order;
    cof_outcome of_squares;
    cof_status status = COF_OK;
    if (model->loss == COF_LOSS_SQUARED) {
        status = cof_solve_exactly(&work->data, model, mode, &work->suited, &of_squares,
                                   work->overlaps, error);
    } else {
        if (mode == work->scores_mode)
            status = cof_solve_divergence(&work->data, model, &work->suited, error);
        if (status == COF_OK)
            status = cof_measure(&work->data, model, &work->suited, &work->outcome, NULL, error);
        if (status == COF_OK)
            status = cof_measure(&work->data, &squared, &work->suited, &of_squares, work->overlaps,
                                 error);
    }
    if (status != COF_OK)
        return status;
    work->squared_error = of_squares.misfit;
    if (of_squares.misfit >= small_error * work->data.squares)
        return COF_OK;
    return cof_measure_residual(&work->data, model, &work->suited, &work->squared_error, error);
}

static void copy_factor(const problem *work, int mode, double *target)
{
    const cof_skinny *values = &work->model.factors[mode].values;
    const cof_constraint *constraint = constraint_of(work, mode);
    int rank = values->width;
    for (int64_t row = 0; row < values->rows; row++)
        for (int j = 0; j < rank; j++)
            target[row * rank + j] = constraint->fixed
                                         ? constraint->start[row * rank + j]
                                         : cof_skinny_row(values, row)[j] * work->units[mode];
}

static cof_status report(problem *work, cof_factorization *fit, cof_error *error)
{
    cof_pool *pool = cof_owner_pool(fit);
    int rank = fit->rank;
    if (work->options->starts > 1 && !only_scores_are_free(work))
        fit->stability = cof_pool_copy(pool, work->stability, rank, sizeof(double));
    for (int mode = 0; mode < fit->order; mode++) {
        fit->sizes[mode] = work->array->sizes[mode];
        fit->factors[mode] = COF_NEW(pool, double, (fit->sizes[mode] * rank));
    }
    if (pool->failed)
        return COF_FAIL_MEMORY(error);

    for (int mode = 0; mode < fit->order; mode++)
        copy_factor(work, mode, fit->factors[callers_mode(work, mode)]);
    fit->tolerance = tolerance_of(work);
    cof_fit_record record = {&work->data, work->outcome, work->squared_error, work->overlaps,
                             work->curve};
    return cof_describe_fit(fit, record, only_scores_are_free(work) ? NULL : &work->job, error);
}

static cof_status run_problem(problem *work, cof_factorization *fit, cof_error *error)
{
    cof_status status = open_data(work, error);
    if (status == COF_OK)
        status = choose_units(work, error);
    if (status != COF_OK)
        return status;
    convert_penalties(work);
    status = settle_rank(work, fit, error);
    if (status == COF_OK)
        status = build_model(work, fit->rank, error);
    if (status == COF_OK && !only_scores_are_free(work))
        status = search(work, error);
    if (status == COF_OK)
        status = finish(work, error);
    /* Where a row's best scores are not unique they depend on the order, so solve in the final one.
     */
    if (status == COF_OK && sort_terms(work) && !work->has_unique_scores)
        status = finish(work, error);
    return status == COF_OK ? report(work, fit, error) : status;
}

cof_status cof_factorize(const cof_unfolding *array, const cof_factorization_options *options,
                         const cof_run *run, cof_factorization **fit, cof_error *error)
{
    *fit = NULL;
    problem work = {.array = array, .options = options, .outcome.converged = true};
    cof_status status = cof_factorization_options_check(options, array->order, error);
    if (status != COF_OK || (status = cof_job_start(&work.job, run, error)) != COF_OK)
        return status;
    cof_factorization *result = cof_owner_new(sizeof *result);
    if (!result)
        return COF_FAIL_MEMORY(error);
    *result = (cof_factorization){.order = array->order,
                                  .loss = options->loss,
                                  .l1 = options->constraints[0].l1,
                                  .l2 = options->constraints[0].l2};
    work.scores_mode = callers_mode(&work, 0);
    work.model = (cof_model){.order = array->order, .loss = options->loss};
    for (int mode = 0; mode < array->order; mode++)
        work.model.factors[mode].values.rows = array->sizes[callers_mode(&work, mode)];
    status = run_problem(&work, result, error);
    cof_pool_free(&work.pool);
    if (status == COF_OK)
        *fit = result;
    else
        cof_factorization_free(result);
    return status;
}

cof_status cof_factorize_again(const cof_factorization *fit, const cof_unfolding *array,
                               bool clip_negative, const cof_run *run,
                               cof_factorization **projection, cof_error *error)
{
    *projection = NULL;
    if (array->order != fit->order)
        return COF_FAIL(error, COF_BAD_INPUT, "the data has %d modes, and the fit has %d",
                        array->order, fit->order);
    cof_factorization_options options;
    cof_factorization_options_init(&options);
    options.rank = fit->rank;
    options.loss = fit->loss;
    options.clip_negative = clip_negative;
    options.constraints[0] = (cof_constraint){.l1 = fit->l1, .l2 = fit->l2};
    for (int mode = 1; mode < fit->order; mode++) {
        if (array->sizes[mode] != fit->sizes[mode])
            return COF_FAIL(error, COF_BAD_INPUT,
                            "the data has %" PRId64
                            " entries along axis %d, and the fit has %" PRId64,
                            array->sizes[mode], mode + 1, fit->sizes[mode]);
        options.constraints[mode] = (cof_constraint){.start = fit->factors[mode], .fixed = true};
    }
    return cof_factorize(array, &options, run, projection, error);
}
