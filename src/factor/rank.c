#include "factor/rank.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/tasks.h"
#include "factor/search.h"
#include "matrix/gaps.h"

#include <math.h>
#include <string.h>

enum {
    GROUPS = 10,              /* one entry in this many is held out at a time */
    ENOUGH_ENTRIES = 1 << 18, /* smaller data takes more folds, to steady the curve */
    SAMPLE_ENTRIES = 8 << 20, /* larger matrices are judged by a sample of their rows */
    SAMPLE_ROWS = 10000,
    PATIENCE = 2
};

/* A loss within these of the best counts as equal: a share of it for the fits' own tolerance, and a
 * share of the data's size for rounding. */
static const double equal_share = 2e-4, equal_floor = 1e-5;

cof_rank_search cof_default_rank_search(int max_rank, uint64_t seed)
{
    return (cof_rank_search){max_rank, seed, .least_share = 1e-3, .tolerance = 1e-5};
}

typedef struct validation {
    cof_data data;
    cof_model shape;
    cof_search search;
    cof_data folds[GROUPS];
    cof_rank_trial results[GROUPS];
    int fold_count, rank;
    double held_size, training_size; /* sums of squares, or of values for Kullback-Leibler */
    double held_count, training_count;
    cof_rank_choice *choice; /* until the end, its trials hold losses over those sizes */
} validation;

static cof_status fit_fold(void *context, int fold, cof_job *job, cof_error *error)
{
    validation *work = context;
    cof_pool pool = {0};
    cof_model model = work->shape;
    model.rank = work->rank;
    for (int mode = 0; mode < model.order; mode++)
        model.factors[mode].values =
            cof_skinny_new(&pool, model.factors[mode].values.rows, model.rank);
    cof_outcome seen = {0}, whole = {0};
    const cof_data *training = &work->folds[fold];
    cof_status status =
        pool.failed ? COF_FAIL_MEMORY(error)
                    : cof_search_model(training, &model, &work->search, job, &seen, NULL, error);
    /* The solver's own figure for a divergence is from half a step earlier. */
    if (status == COF_OK && model.loss == COF_LOSS_KL)
        status = cof_measure(training, &model, job, &seen, NULL, error);
    if (status == COF_OK)
        status = cof_measure(&work->data, &model, job, &whole, NULL, error);
    work->results[fold] =
        (cof_rank_trial){model.rank, fmax(whole.misfit - seen.misfit, 0), seen.misfit};
    cof_pool_free(&pool);
    return status;
}

static cof_status try_rank(validation *work, int rank, cof_job *job, cof_error *error)
{
    work->rank = rank;
    cof_status status =
        cof_run_tasks(fit_fold, work, work->fold_count, false, "choosing the rank", job, error);
    if (status != COF_OK)
        return status;
    cof_rank_trial trial = {.rank = rank}, *trials = work->choice->trials;
    for (int fold = 0; fold < work->fold_count; fold++) {
        trial.held_out += work->results[fold].held_out / work->held_size;
        trial.training += work->results[fold].training / work->training_size;
    }
    int at = work->choice->trial_count++;
    for (; at > 0 && trials[at - 1].rank > rank; at--)
        trials[at] = trials[at - 1];
    trials[at] = trial;
    return COF_OK;
}

static bool is_outdone(const cof_rank_choice *choice, int index, double least_gain)
{
    const cof_rank_trial *trial = &choice->trials[index];
    double price = fmin(least_gain, trial->held_out / 2);
    for (const cof_rank_trial *other = trial + 1; other < choice->trials + choice->trial_count;
         other++)
        if (trial->held_out >
            other->held_out * (1 + equal_share) + equal_floor + price * (other->rank - trial->rank))
            return true;
    return false;
}

static int simplest_good_trial(const cof_rank_choice *choice, double least_share)
{
    double predictable = 0;
    for (int i = 0; i < choice->trial_count; i++)
        predictable = fmax(predictable, choice->trials[0].held_out - choice->trials[i].held_out);
    int chosen = 0;
    while (is_outdone(choice, chosen, least_share * predictable))
        chosen++;
    return chosen;
}

/* 0 when the search is over. */
static int next_rank(const cof_rank_choice *choice, cof_rank_search plan)
{
    int max_rank = plan.max_rank;
    const cof_rank_trial *trials = choice->trials;
    if (choice->trial_count == 0)
        return 1;
    int last = choice->trial_count - 1, chosen = simplest_good_trial(choice, plan.least_share);
    if (last - chosen < PATIENCE && trials[last].rank < max_rank)
        return COF_MIN(max_rank,
                       COF_MAX(trials[last].rank + 1, (int)lround(trials[last].rank * M_SQRT2)));
    if (chosen > 0 && trials[chosen].rank - trials[chosen - 1].rank > 1 &&
        trials[chosen].rank < max_rank)
        return (trials[chosen].rank + trials[chosen - 1].rank) / 2;
    if (chosen < last && trials[chosen + 1].rank - trials[chosen].rank > 1)
        return (trials[chosen].rank + trials[chosen + 1].rank) / 2;
    /* Too high a rank can predict wildly, and so hide a good one just below it. */
    const cof_rank_trial *best = &trials[chosen];
    for (int i = chosen - 1; i > 0; i--)
        if (trials[i].rank - trials[i - 1].rank > 1 && trials[i].training < best->held_out &&
            trials[i].held_out - trials[i].training > best->held_out - best->training)
            return (trials[i].rank + trials[i - 1].rank) / 2;
    /* At the limit, one look just below shows whether the curve is still falling. */
    if (chosen > 0 && trials[chosen].rank - trials[chosen - 1].rank > 1)
        return trials[chosen].rank - 1;
    return 0;
}

static cof_status draw_sample(validation *work, uint64_t seed, cof_pool *pool, const cof_job *job,
                              cof_error *error)
{
    const cof_data whole = work->data;
    double share = fmax(SAMPLE_ENTRIES / (double)cof_data_stored_count(&whole),
                        SAMPLE_ROWS / (double)whole.rows);
    if (work->shape.order > 2 || share > 0.25 || (whole.starts && whole.transposed))
        return COF_OK;
    int64_t rows = work->shape.factors[0].values.rows = (int64_t)(share * (double)whole.rows);
    work->shape.factors[1].l1 *= share;
    work->shape.factors[1].l2 *= share;
    return cof_data_sample(&whole, rows, seed, pool, job, &work->data, error);
}

static cof_status deal_folds(validation *work, uint64_t seed, cof_pool *pool, const cof_job *job,
                             cof_error *error)
{
    const cof_data *data = &work->data;
    bool squared = work->shape.loss == COF_LOSS_SQUARED;
    work->fold_count = (int)COF_MIN(
        GROUPS, cof_divide_up(ENOUGH_ENTRIES, COF_MAX(cof_data_stored_count(data), 1)));
    for (int fold = 0; fold < work->fold_count; fold++) {
        cof_data *training = &work->folds[fold];
        *training = *data;
        cof_status status = cof_data_hide(training, GROUPS, fold, seed, pool, job, error);
        if (status != COF_OK)
            return status;
        work->training_size += squared ? training->squares : training->sum;
        work->held_size += squared ? data->squares - training->squares : data->sum - training->sum;
        work->training_count +=
            (double)data->rows * (double)data->columns - (double)training->missing_count;
        work->held_count += (double)(training->missing_count - data->missing_count);
    }
    if (!(work->held_size > 0 && work->training_size > 0))
        return COF_FAIL(
            error, COF_BAD_INPUT,
            "too few entries are above zero to choose a rank from; give one with --rank");
    return COF_OK;
}

cof_status cof_choose_rank(const cof_data *data, const cof_model *shape, cof_rank_search plan,
                           cof_pool *pool, cof_job *job, cof_rank_choice *choice, cof_error *error)
{
    *choice = (cof_rank_choice){.trials = COF_NEW(pool, cof_rank_trial, plan.max_rank)};
    if (!choice->trials)
        return COF_FAIL_MEMORY(error);
    cof_pool scratch = {0};
    validation work = {
        .data = *data, .shape = *shape, .search = cof_default_search(plan.seed), .choice = choice};
    work.search.stopping.tolerance = plan.tolerance;
    cof_status status = draw_sample(&work, plan.seed, &scratch, job, error);
    if (status == COF_OK)
        status = deal_folds(&work, plan.seed, &scratch, job, error);
    for (int rank; status == COF_OK && (rank = next_rank(choice, plan)) > 0;)
        status = try_rank(&work, rank, job, error);
    if (status == COF_OK)
        choice->rank = choice->trials[simplest_good_trial(choice, plan.least_share)].rank;
    for (int i = 0; i < choice->trial_count; i++) {
        cof_rank_trial *trial = &choice->trials[i];
        if (shape->loss == COF_LOSS_SQUARED) {
            trial->held_out = sqrt(trial->held_out);
            trial->training = sqrt(trial->training);
        } else {
            trial->held_out *= work.held_size / work.held_count * work.data.unit;
            trial->training *= work.training_size / work.training_count * work.data.unit;
        }
    }
    cof_pool_free(&scratch);
    return status;
}
