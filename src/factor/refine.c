#include "factor/refine.h"

#include "base/error.h"
#include "base/numbers.h"
#include "factor/descent.h"
#include "matrix/gaps.h"
#include "matrix/pass.h"

#include <omp.h>
#include <string.h>

enum {
    /* Once in so many iterations the own factors are solved for from scratch. A checkpoint taken
     * there needs none of them, so it is small and suits any number of members. */
    FRESH_EVERY = 10,
    SHARED_SWEEPS = 5,
    LINE = 64 /* bytes, which keep what follows aligned */
};

/* Below this share of the data's squares, the error is reported from the residuals themselves. */
static const double small_error = 1e-2;

typedef enum task {
    TAKE_STEP,
    FIND_RESIDUAL,
    STOP
} task;

/* The shared factor follows it, in one message. */
typedef struct order {
    _Alignas(LINE) task task;
    cof_row_method method;
} order;

/* The start of a refinement's memory. An order, the shared factor and its last values follow. */
typedef struct record {
    _Alignas(LINE) cof_descent_state state;
    double curve[COF_LONGEST_CURVE];
} record;

/* Followed by the data times the own factor, that factor's Gram matrix and, if the data has gaps,
 * one more Gram matrix for each row of the shared factor. */
typedef struct term {
    _Alignas(LINE) double residual;
    double penalty;
    int64_t received;
} term;

typedef struct refining {
    cof_refinement *refinement;
    const cof_slices *slices;
    cof_job *job;
    cof_factor *own, *shared;
    record *record;
    order *order;
    int64_t factor_size, gram_size; /* in floats */
    bool has_gaps, fresh;
    cof_grams *shared_grams;
    cof_row_solver *solver;
    float *own_gram;
    cof_term_side sides[2];
    cof_slice_sum sum;
    int64_t received_before;
} refining;

void cof_refinement_open(cof_refinement *refinement, const cof_slices *slices, int rank,
                         cof_pool *pool)
{
    cof_skinny shared = {NULL, slices->whole.columns, rank, cof_skinny_stride(rank)};
    int64_t size =
        (int64_t)(sizeof(record) + sizeof(order) + 2 * shared.rows * shared.stride * sizeof(float));
    record *memory = cof_pool_allocate(pool, size, 1);
    *refinement = (cof_refinement){
        .slices = slices, .model = {.order = 2, .rank = rank}, .memory = {memory, size}};
    if (!memory)
        return;
    shared.values = (float *)((order *)(memory + 1) + 1);
    refinement->model.factors[COF_SHARED].values = shared;
    refinement->model.factors[COF_OWN].values =
        cof_skinny_new(pool, slices->bounds[slices->own], rank);
    refinement->stopping.curve = memory->curve;
}

static cof_skinny products_in(const refining *work, void *sums)
{
    cof_skinny products = work->shared->values;
    products.values = (float *)((term *)sums + 1);
    return products;
}

static float *grams_in(const refining *work, void *sums)
{
    return products_in(work, sums).values + work->factor_size;
}

static void add_terms(void *context, void *left, const void *right)
{
    const refining *work = context;
    term *sum = left;
    const term *addend = right;
    sum->residual += addend->residual;
    sum->penalty += addend->penalty;
    sum->received += addend->received;
    float *sums = (float *)(sum + 1);
    const float *addends = (const float *)(addend + 1);
    int64_t count =
        work->order->task == TAKE_STEP ? (work->sum.size - (int64_t)sizeof(term)) / 4 : 0;
#pragma omp simd
    for (int64_t i = 0; i < count; i++)
        sums[i] += addends[i];
}

typedef struct own_step {
    const cof_row_solver *solver;
    cof_row_step step;
} own_step;

static double step_in_pass(void *context, const cof_pass_block *block)
{
    const own_step *own = context;
    return cof_rows_step(own->solver, &own->step, block->thread, block->first, &block->products);
}

static void write_grams(const refining *work, const cof_grams *grams, const cof_job *job,
                        float *target)
{
    size_t bytes = (size_t)work->gram_size * sizeof *target;
    memcpy(target, cof_grams_whole(grams), bytes);
#pragma omp parallel for num_threads(job->threads) if (work->has_gaps)
    for (int64_t row = 0; row < (work->has_gaps ? work->shared->values.rows : 0); row++) {
        float *room = target + (row + 1) * work->gram_size;
        const float *gram = cof_grams_of_row(grams, omp_get_thread_num(), row, room);
        if (gram != room)
            memcpy(room, gram, bytes);
    }
}

static cof_status read_slice(const refining *work, const cof_data *data, const cof_factor *own,
                             term *found, cof_pool *pool, cof_job *job, cof_error *error)
{
    int rank = own->values.width;
    bool has_gaps = cof_data_has_gaps(data);
    cof_data across = cof_data_transposed(data);
    cof_passes *passes = cof_passes_new(data, rank, job, pool);
    cof_grams *of_own = cof_grams_new(&across, rank, COF_GRAM_MATRIX, job, pool);
    cof_grams *of_shared =
        has_gaps ? cof_grams_new(data, rank, COF_GRAM_MATRIX, job, pool) : work->shared_grams;
    own_step step = {
        cof_row_solver_new(rank, has_gaps, job, pool),
        {work->order->method, own, of_shared, .sweeps = cof_count_sweeps(data, data->rows, rank)}};
    if (pool->failed)
        return COF_FAIL_MEMORY(error);
    if (work->order->task == FIND_RESIDUAL)
        return cof_passes_residual(passes, &own->values, &work->shared->values, &found->residual,
                                   error);
    if (has_gaps)
        cof_grams_update(of_shared, &work->shared->values);
    bool changes = work->order->method != COF_ROWS_MEASURE;
    cof_skinny products = products_in(work, found);
    cof_passes_run(passes, &(cof_pass){changes ? &work->shared->values : NULL, &own->values,
                                       &products, changes ? step_in_pass : NULL, .context = &step});
    cof_grams_update(of_own, &own->values);
    write_grams(work, of_own, job, grams_in(work, found));
    found->penalty = cof_factor_penalty(own);
    return cof_job_status(job, error);
}

static cof_status find_term(void *context, int index, void *found, cof_job *job, cof_error *error)
{
    const refining *work = context;
    const cof_slices *slices = work->slices;
    *(term *)found =
        (term){.received = index == 0 ? slices->team->received - work->received_before : 0};
    cof_factor own = *work->own;
    own.values = cof_slice_rows(slices, index, &own.values);
    cof_pool pool = {0};
    cof_data data;
    cof_status status = slices->open(slices->context, index, job, &data, error);
    if (status == COF_OK)
        status = read_slice(work, &data, &own, found, &pool, job, error);
    slices->close(slices->context, index);
    cof_pool_free(&pool);
    return status;
}

/* The leader's order goes out, and every member carries it out. */
static cof_status obey(refining *work, cof_error *error)
{
    cof_team *team = work->slices->team;
    int64_t size = (int64_t)(sizeof(order) + work->factor_size * sizeof(float));
    cof_status status = cof_team_share(team, work->order, size, error);
    if (status != COF_OK || work->order->task == STOP)
        return status;
    cof_grams_update(work->shared_grams, &work->shared->values);
    int64_t received = team->received;
    status = cof_slices_sum(work->slices, &work->sum, work->job, error);
    work->received_before = received;
    return status;
}

static cof_status command(refining *work, task what, cof_row_method method, cof_error *error)
{
    *work->order = (order){what, method};
    return obey(work, error);
}

static cof_status step_both(refining *work, cof_row_method of_own, cof_row_method of_shared,
                            cof_outcome *outcome, cof_error *error)
{
    cof_status status = command(work, TAKE_STEP, of_own, error);
    if (status != COF_OK)
        return status;
    term *total = work->sum.total;
    int64_t table_step = work->has_gaps ? work->gram_size : 0;
    cof_row_step step = {of_shared,
                         work->shared,
                         .table = grams_in(work, total) + table_step,
                         .table_step = table_step,
                         .sweeps = SHARED_SWEEPS,
                         .measure = true};
    cof_skinny products = products_in(work, total);
    double measured = cof_rows_step_all(work->solver, &step, &products),
           penalty = cof_factor_penalty(work->shared);
    measured += work->slices->whole.squares - 2 * penalty;
    outcome->misfit = measured < 0 ? 0 : measured;
    outcome->objective = outcome->misfit / 2 + penalty + total->penalty;
    work->refinement->traffic = total->received;
    memcpy(work->own_gram, grams_in(work, total), (size_t)work->gram_size * sizeof(float));
    return COF_OK;
}

static bool is_fresh(const refining *work)
{
    return work->record->state.outcome.iterations % FRESH_EVERY == 0;
}

/* After a term is started again, what the own factors held of it is void. */
static cof_status run_round(void *context, cof_round round, cof_outcome *outcome, cof_error *error)
{
    refining *work = context;
    bool fresh = work->fresh || is_fresh(work);
    work->fresh = false;
    return step_both(work, fresh ? COF_ROWS_SOLVE : round.method, round.method, outcome, error);
}

static cof_status find_residual(void *context, double *squares, cof_error *error)
{
    refining *work = context;
    cof_status status = command(work, FIND_RESIDUAL, COF_ROWS_MEASURE, error);
    if (status == COF_OK)
        *squares = ((term *)work->sum.total)->residual;
    return status;
}

static cof_status offer_memory(void *context, cof_error *error)
{
    const refining *work = context;
    const cof_refinement *refinement = work->refinement;
    return refinement->offer && is_fresh(work) ? refinement->offer(refinement->context, error)
                                               : COF_OK;
}

static bool term_is_dead(void *context, int number)
{
    refining *work = context;
    bool dead = cof_term_is_dead(work->sides, work->slices->whole.squares, number);
    work->fresh |= dead;
    return dead;
}

static int merge_twins(void *context)
{
    refining *work = context;
    int number = cof_merge_twins(work->sides);
    work->fresh |= number >= 0;
    return number;
}

static cof_status descend(refining *work, cof_error *error)
{
    cof_model model = work->refinement->model;
    model.factors[COF_OWN].values.rows = 0;
    work->sides[COF_OWN] =
        (cof_term_side){&model.factors[COF_OWN].values, cof_grams_whole(work->shared_grams)};
    work->sides[COF_SHARED] = (cof_term_side){&work->shared->values, work->own_gram};
    cof_descent descent = {&work->slices->whole,
                           &model,
                           model,
                           &work->record->state,
                           work->job,
                           COF_OWN,
                           work,
                           run_round,
                           find_residual,
                           term_is_dead,
                           merge_twins,
                           offer_memory};
    descent.kept.factors[COF_SHARED].values.values += work->factor_size;
    return cof_descent_run(&descent, work->refinement->stopping, error);
}

static cof_status lead(refining *work, cof_error *error)
{
    cof_refinement *refinement = work->refinement;
    bool iterates = refinement->stopping.max_iterations > 0;
    cof_status status = iterates ? descend(work, error) : COF_OK;
    cof_outcome *outcome = &refinement->outcome;
    *outcome = work->record->state.outcome;
    cof_row_method last = iterates ? COF_ROWS_SOLVE : COF_ROWS_MEASURE;
    if (status == COF_OK)
        status = step_both(work, last, work->slices->of_features ? last : COF_ROWS_MEASURE, outcome,
                           error);
    if (status != COF_OK)
        return status;
    cof_skinny products = products_in(work, work->sum.total);
    cof_add_overlaps(work->shared->values.values, &products, refinement->overlaps);
    if (outcome->misfit < small_error * work->slices->whole.squares)
        status = find_residual(work, &outcome->misfit, error);
    return status == COF_OK ? command(work, STOP, COF_ROWS_MEASURE, error) : status;
}

static cof_status follow(refining *work, cof_error *error)
{
    cof_status status;
    do
        status = obey(work, error);
    while (status == COF_OK && work->order->task != STOP);
    return status;
}

cof_status cof_refine(cof_refinement *refinement, cof_job *job, cof_error *error)
{
    const cof_slices *slices = refinement->slices;
    cof_factor *shared = &refinement->model.factors[COF_SHARED];
    int rank = shared->values.width;
    refining work = {.refinement = refinement,
                     .slices = slices,
                     .job = job,
                     .own = &refinement->model.factors[COF_OWN],
                     .shared = shared,
                     .record = refinement->memory.start,
                     .factor_size = shared->values.rows * shared->values.stride,
                     .gram_size = (int64_t)rank * shared->values.stride,
                     .has_gaps = slices->whole.missing_count > 0,
                     .sum = {.stage = "factorizing", .find = find_term, .add = add_terms},
                     .received_before = slices->team->received};
    cof_pool *pool = &work.sum.pool;
    int64_t floats =
        work.factor_size + work.gram_size * (work.has_gaps ? 1 + shared->values.rows : 1);
    work.sum.size = (int64_t)(sizeof(term) + floats * sizeof(float));
    work.sum.context = &work;
    work.order = (order *)(work.record + 1);
    work.shared_grams = cof_grams_new(NULL, rank, COF_GRAM_MATRIX, job, pool);
    work.solver = cof_row_solver_new(rank, work.has_gaps, job, pool);
    work.own_gram = COF_NEW(pool, float, work.gram_size);
    cof_status status = pool->failed                ? COF_FAIL_MEMORY(error)
                        : slices->team->member == 0 ? lead(&work, error)
                                                    : follow(&work, error);
    cof_pool_free(pool);
    return status;
}
