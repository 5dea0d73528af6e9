#include "factor/round.h"

#include "base/numbers.h"
#include "matrix/gaps.h"
#include "matrix/pass.h"

#include <omp.h>
#include <string.h>

enum {
    THREADED_WORK = 1 << 16
};

typedef struct side {
    int first_mode, mode_count;
    const cof_factor *factors;
    bool is_free;
    int sweeps;
    cof_skinny joint;    /* the Khatri-Rao product, which for one mode is the factor itself */
    cof_skinny products; /* the data times the other side's joint */
    cof_grams *grams;    /* of the other side's joint */

    /* For one mode among several: the product of the others, and that mode's problem. */
    cof_skinny partner, targets;
    cof_grams *partner_grams;
    float *table, *room;
} side;

struct cof_rounds {
    const cof_model *model;
    double sum, squares;
    bool has_gaps;
    int threads;
    cof_passes *passes;
    cof_row_solver *solver;
    side rows, columns;
    cof_row_step step_in_pass;
};

int cof_count_sweeps(const cof_data *data, int64_t rows, int rank)
{
    double product = (double)cof_data_stored_count(data) * (data->starts ? 4 : 1);
    double affordable = product / (4.0 * (double)rows * rank);
    return (int)COF_MIN(COF_MAX(affordable, 2), 5);
}

static void open_side(side *own, const cof_rounds *rounds, const cof_data *data, bool in_pass,
                      const cof_job *job, cof_pool *pool)
{
    int rank = rounds->model->rank;
    int64_t longest = 0, shortest = data->rows;
    own->factors = rounds->model->factors + own->first_mode;
    for (int mode = 0; mode < own->mode_count; mode++) {
        own->is_free |= !own->factors[mode].fixed;
        longest = COF_MAX(longest, own->factors[mode].values.rows);
        shortest = COF_MIN(shortest, own->factors[mode].values.rows);
    }
    bool divergence = rounds->model->loss == COF_LOSS_KL, single = own->mode_count == 1;
    own->joint = single ? own->factors->values : cof_skinny_new(pool, data->rows, rank);
    if (!own->is_free && !divergence)
        return;
    own->sweeps = cof_count_sweeps(data, longest, rank);
    own->grams =
        cof_grams_new(data, rank, divergence ? COF_COLUMN_SUM : COF_GRAM_MATRIX, job, pool);
    /* A lone step gains nothing from happening inside the pass, and its targets give the overlaps.
     */
    if (!single || !in_pass)
        own->products = cof_skinny_new(pool, data->rows, rank);
    if (single)
        return;
    int64_t size = (int64_t)rank * own->joint.stride;
    own->partner = cof_skinny_new(pool, data->rows / shortest, rank);
    own->targets = cof_skinny_new(pool, longest, rank);
    own->partner_grams = cof_grams_new(NULL, rank, COF_GRAM_MATRIX, job, pool);
    own->table = COF_NEW(pool, float, ((rounds->has_gaps ? longest : 1) * size));
    own->room = COF_NEW(pool, float, (job->threads * size));
}

static void join_modes(const side *own)
{
    if (own->mode_count > 1)
        cof_khatri_rao(own->factors, own->mode_count, -1, &own->joint);
}

cof_rounds *cof_rounds_new(const cof_data *data, const cof_model *model, cof_job *job,
                           cof_pool *pool)
{
    cof_rounds *rounds = COF_NEW(pool, cof_rounds, 1);
    if (!rounds)
        return NULL;
    int split = cof_model_row_modes(model, data);
    side leading = {.mode_count = split};
    side trailing = {.first_mode = split, .mode_count = model->order - split};
    bool transposed = cof_passes_need_transpose(data);
    cof_data along = transposed ? cof_data_transposed(data) : *data;
    cof_data across = cof_data_transposed(&along);
    *rounds =
        (cof_rounds){.model = model,
                     .sum = data->sum,
                     .squares = data->squares,
                     .has_gaps = cof_data_has_gaps(data),
                     .threads = job->threads,
                     .passes = cof_passes_new(&along, model->rank, job, pool),
                     .solver = cof_row_solver_new(model->rank, cof_data_has_gaps(data), job, pool),
                     .rows = transposed ? trailing : leading,
                     .columns = transposed ? leading : trailing};
    open_side(&rounds->columns, rounds, &across, false, job, pool);
    open_side(&rounds->rows, rounds, &along, rounds->columns.grams != NULL, job, pool);
    return pool->failed ? NULL : rounds;
}

int cof_rounds_first_mode(const cof_rounds *rounds)
{
    int mode = (rounds->rows.is_free ? &rounds->rows : &rounds->columns)->first_mode;
    while (rounds->model->factors[mode].fixed)
        mode++;
    return mode;
}

int cof_rounds_last_mode(const cof_rounds *rounds)
{
    const side *last = rounds->columns.is_free ? &rounds->columns : &rounds->rows;
    int mode = last->first_mode + last->mode_count - 1;
    while (rounds->model->factors[mode].fixed)
        mode--;
    return mode;
}

static cof_row_step plan_step(const cof_rounds *rounds, const side *own, int mode, cof_round round)
{
    bool divergence = round.method == COF_ROWS_MULTIPLY;
    return (cof_row_step){.method = round.method,
                          .factor = &rounds->model->factors[mode],
                          .grams = own->grams,
                          .sweeps = own->sweeps,
                          .lift = round.lift,
                          .measure = divergence ? own == &rounds->columns
                                                : mode == cof_rounds_last_mode(rounds)};
}

void cof_add_overlaps(const float *values, const cof_skinny *targets, double *overlaps)
{
    for (int64_t row = 0; row < targets->rows; row++)
        for (int j = 0; j < targets->width; j++)
            overlaps[j] +=
                (double)values[row * targets->stride + j] * cof_skinny_row(targets, row)[j];
}

/* One row's target, and with gaps its Gram matrix: sums over the side's rows that have its index.
 */
static void contract_row(const cof_rounds *rounds, const side *own, const cof_skinny *partner,
                         int64_t row, int64_t rows, int64_t inner)
{
    int width = partner->width, stride = partner->stride, thread = omp_get_thread_num();
    int64_t size = (int64_t)width * stride;
    float *target = cof_skinny_row(&own->targets, row);
    float *gram = rounds->has_gaps ? own->table + row * size : NULL;
    memset(target, 0, (size_t)stride * sizeof *target);
    if (gram)
        memset(gram, 0, (size_t)size * sizeof *gram);
    for (int64_t outer = 0; outer * inner < partner->rows; outer++)
        for (int64_t n = 0; n < inner; n++) {
            int64_t of_side = (outer * rows + row) * inner + n;
            const float *weights = cof_skinny_row(partner, outer * inner + n);
            cof_add_scaled_row(target, 1, weights, cof_skinny_row(&own->products, of_side), stride);
            const float *part =
                gram ? cof_grams_of_row(own->grams, thread, of_side, own->room + thread * size)
                     : NULL;
            for (int j = 0; gram && j < width; j++)
                cof_add_scaled_row(gram + j * stride, weights[j], weights, part + j * stride,
                                   j + 1);
        }
}

static cof_skinny contract(const cof_rounds *rounds, const side *own, int index, cof_row_step *step)
{
    int64_t rows = own->factors[index].values.rows, inner = 1;
    for (int later = index + 1; later < own->mode_count; later++)
        inner *= own->factors[later].values.rows;
    cof_skinny partner = cof_skinny_part(&own->partner, 0, own->joint.rows / rows);
    cof_khatri_rao(own->factors, own->mode_count, index, &partner);
    int64_t size = (int64_t)partner.width * partner.stride;
#pragma omp parallel for num_threads(                                                              \
    rounds->threads) if (own->joint.rows * (rounds->has_gaps ? size : partner.stride) >            \
                         THREADED_WORK)
    for (int64_t row = 0; row < rows; row++)
        contract_row(rounds, own, &partner, row, rows, inner);
    if (!rounds->has_gaps) {
        cof_grams_update(own->partner_grams, &partner);
        const float *near = cof_grams_whole(own->partner_grams), *far = cof_grams_whole(own->grams);
        for (int64_t i = 0; i < size; i++)
            own->table[i] = near[i] * far[i];
    }
    step->grams = NULL;
    step->table = own->table;
    step->table_step = rounds->has_gaps ? size : 0;
    return cof_skinny_part(&own->targets, 0, rows);
}

static double step_side(const cof_rounds *rounds, const side *own, cof_round round)
{
    double measured = 0;
    for (int index = 0; index < own->mode_count; index++) {
        cof_row_step step = plan_step(rounds, own, own->first_mode + index, round);
        if (step.factor->fixed && !step.measure)
            continue;
        cof_skinny targets =
            own->mode_count > 1 ? contract(rounds, own, index, &step) : own->products;
        double result = cof_rows_step_all(rounds->solver, &step, &targets);
        measured += step.measure ? result : 0;
        if (step.measure && round.overlaps)
            cof_add_overlaps(step.factor->values.values, &targets, round.overlaps);
    }
    return measured;
}

static double step_in_pass(void *context, const cof_pass_block *block)
{
    const cof_rounds *rounds = context;
    return cof_rows_step(rounds->solver, &rounds->step_in_pass, block->thread, block->first,
                         &block->products);
}

double cof_rounds_run(cof_rounds *rounds, cof_round round)
{
    const side *rows = &rounds->rows, *columns = &rounds->columns;
    bool divergence = round.method == COF_ROWS_MULTIPLY;
    cof_pass pass = {.right = divergence ? &columns->joint : NULL,
                     .left = &rows->joint,
                     .sums = &columns->products,
                     .context = rounds,
                     .ratios = divergence};
    double total = divergence ? -rounds->sum : rounds->squares;
    if (round.overlaps)
        memset(round.overlaps, 0, (size_t)rounds->model->rank * sizeof *round.overlaps);
    join_modes(columns);
    if (rows->is_free) {
        cof_grams_update(rows->grams, &columns->joint);
        if (rows->products.values) {
            cof_passes_multiply(rounds->passes, false, &columns->joint, &rows->products);
            total += step_side(rounds, rows, round);
        } else {
            rounds->step_in_pass = plan_step(rounds, rows, rows->first_mode, round);
            pass.right = &columns->joint;
            pass.visit = step_in_pass;
        }
    }
    if (columns->grams) {
        join_modes(rows);
        total += cof_passes_run(rounds->passes, &pass);
        cof_grams_update(columns->grams, &rows->joint);
        total += step_side(rounds, columns, round);
    }
    return total;
}

bool cof_term_is_dead(const cof_term_side sides[2], double squares, int term)
{
    int64_t diagonal = (int64_t)term * (sides->values->stride + 1);
    return (double)sides[0].other_gram[diagonal] * sides[1].other_gram[diagonal] <= 1e-20 * squares;
}

static int merge_twins(cof_term_side own)
{
    const float *gram = own.other_gram;
    int stride = own.values->stride;
    for (int term = 0; term < own.values->width; term++)
        for (int twin = 0; twin < term; twin++) {
            double shared = gram[term * stride + twin], of_twin = gram[twin * (stride + 1)];
            if (!(shared * shared > (1 - 1e-5) * of_twin * gram[term * (stride + 1)]))
                continue;
            for (int64_t row = 0; row < own.values->rows; row++) {
                float *values = cof_skinny_row(own.values, row);
                values[twin] += (float)(shared / of_twin) * values[term];
            }
            return term;
        }
    return -1;
}

int cof_merge_twins(const cof_term_side sides[2])
{
    int term = merge_twins(sides[0]);
    return term >= 0 ? term : merge_twins(sides[1]);
}

static cof_term_side terms_of(const side *own)
{
    return (cof_term_side){&own->joint, cof_grams_whole(own->grams)};
}

bool cof_rounds_term_is_dead(const cof_rounds *rounds, int term)
{
    cof_term_side sides[2] = {terms_of(&rounds->rows), terms_of(&rounds->columns)};
    return cof_term_is_dead(sides, rounds->squares, term);
}

int cof_rounds_merge_twins(const cof_rounds *rounds)
{
    cof_term_side sides[2] = {terms_of(&rounds->rows), terms_of(&rounds->columns)};
    return rounds->model->order == 2 ? cof_merge_twins(sides) : -1;
}

cof_status cof_rounds_residual(cof_rounds *rounds, double *squares, cof_error *error)
{
    join_modes(&rounds->rows);
    join_modes(&rounds->columns);
    return cof_passes_residual(rounds->passes, &rounds->rows.joint, &rounds->columns.joint, squares,
                               error);
}
