#include "factor/rank.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/tasks.h"
#include "factor/search.h"
#include "factor/start.h"
#include "factor/strays.h"
#include "matrix/gaps.h"

#include <math.h>
#include <string.h>

enum {
    GROUPS = 10,              /* one entry in this many is held out at a time */
    ENOUGH_ENTRIES = 1 << 18, /* smaller data takes more folds, to steady the curve */
    SAMPLE_ENTRIES = 8 << 20, /* larger matrices are judged by a sample of their rows */
    SAMPLE_ROWS = 10000,
    PATIENCE = 2,
    MOST_PATIENCE = 7, /* while the training loss falls fast */
    MOST_RESTARTS = 6
};

/* A loss within these of the best counts as equal: a share of it for the fits' own tolerance, and a
 * share of the data's size for rounding. */
static const double equal_share = 2e-4, equal_floor = 1e-5;

/* The share of the training loss that each factor takes, in a fast fall. */
static const double fast_fall = 0.05;

/* A fit whose held-out loss is this many times the best rank's gets a second start. */
static const double suspect_ratio = 1.1;

/* Strays whose error is this share of the sum of squares are worth a warning. */
static const double notable_share = 0.02;

cof_rank_search cof_default_rank_search(int max_rank, uint64_t seed)
{
    return (cof_rank_search){max_rank, seed, .least_share = 1e-3, .tolerance = 1e-5};
}

/* One rank's fits, by fold. */
typedef struct fold_fits {
    cof_model models[GROUPS];
    cof_rank_trial results[GROUPS];
    cof_pool pool;
} fold_fits;

typedef struct validation {
    cof_data data;
    cof_model shape;
    cof_search search;
    cof_data folds[GROUPS];
    int fold_count;
    fold_fits latest, best;
    double held_size, training_size; /* sums of squares, or of values for Kullback-Leibler */
    double held_count, training_count;
    cof_rank_choice *choice; /* until the end, its trials hold losses over those sizes */
} validation;

static cof_model new_model(const cof_model *shape, int rank, cof_pool *pool)
{
    cof_model model = *shape;
    model.rank = rank;
    for (int mode = 0; mode < model.order; mode++)
        model.factors[mode].values = cof_skinny_new(pool, model.factors[mode].values.rows, rank);
    return model;
}

/* The terms of another fit, as far as there is room, and faint random ones after them. */
static void start_from(const cof_model *source, const cof_data *data, uint64_t seed,
                       cof_model *model)
{
    cof_start_at_random(data, model, seed);
    for (int mode = 0; mode < model->order; mode++) {
        const cof_skinny *values = &model->factors[mode].values;
        for (int64_t row = 0; row < values->rows; row++) {
            float *terms = cof_skinny_row(values, row);
            memcpy(terms, cof_skinny_row(&source->factors[mode].values, row),
                   (size_t)COF_MIN(source->rank, model->rank) * sizeof *terms);
            for (int j = source->rank; mode == 0 && j < model->rank; j++)
                terms[j] *= 0.01F;
        }
    }
    if (model->loss == COF_LOSS_KL)
        cof_start_off_zero(model);
}

/* `source` is NULL, or a fit to start from. */
static cof_status fit_and_score(const validation *work, int fold, const cof_model *source,
                                cof_model *model, cof_rank_trial *result, cof_job *job,
                                cof_error *error)
{
    cof_outcome seen = {0}, whole = {0};
    const cof_data *training = &work->folds[fold];
    cof_status status;
    if (source) {
        cof_job suited = cof_job_for_work(training, model->rank, job);
        start_from(source, training, work->search.seed + (uint64_t)model->rank, model);
        status = cof_solve(training, model, work->search.stopping, &suited, &seen, error);
    } else {
        status = cof_search_model(training, model, &work->search, job, &seen, NULL, error);
    }
    /* The solver's own figure for a divergence is from half a step earlier. */
    if (status == COF_OK && model->loss == COF_LOSS_KL)
        status = cof_measure(training, model, job, &seen, NULL, error);
    if (status == COF_OK)
        status = cof_measure(&work->data, model, job, &whole, NULL, error);
    *result = (cof_rank_trial){model->rank, fmax(whole.misfit - seen.misfit, 0), seen.misfit};
    return status;
}

/* The usual start sees hidden entries as zeros. It can spend a term on their pattern in place of a
 * weak factor, and that term predicts wildly. A start from another rank's fit does not see them. */
static cof_status fit_fold(void *context, int fold, cof_job *job, cof_error *error)
{
    validation *work = context;
    cof_model *model = &work->latest.models[fold];
    const cof_model *best = &work->best.models[fold];
    cof_rank_trial *result = &work->latest.results[fold], second;
    cof_status status = fit_and_score(work, fold, NULL, model, result, job, error);
    /* Below the best rank a worse loss is natural, unless the training loss is far lower. */
    double expected = fmax(work->best.results[fold].held_out,
                           model->rank < best->rank ? 2 * result->training / (GROUPS - 1) : 0);
    if (status != COF_OK || best->rank == 0 || result->held_out <= suspect_ratio * expected)
        return status;
    cof_pool pool = {0};
    cof_model other = new_model(model, model->rank, &pool);
    status = pool.failed ? COF_FAIL_MEMORY(error)
                         : fit_and_score(work, fold, best, &other, &second, job, error);
    if (status == COF_OK && second.held_out < result->held_out) {
        *result = second;
        cof_model_assign(&other, model);
    }
    cof_pool_free(&pool);
    return status;
}

/* True if no other trial predicts as well. */
static bool record_trial(validation *work, int rank)
{
    cof_rank_trial trial = {.rank = rank}, *trials = work->choice->trials;
    for (int fold = 0; fold < work->fold_count; fold++) {
        trial.held_out += work->latest.results[fold].held_out / work->held_size;
        trial.training += work->latest.results[fold].training / work->training_size;
    }
    bool is_best = true;
    for (int i = 0; i < work->choice->trial_count; i++)
        is_best &= trial.held_out < trials[i].held_out;
    int at = work->choice->trial_count++;
    for (; at > 0 && trials[at - 1].rank > rank; at--)
        trials[at] = trials[at - 1];
    trials[at] = trial;
    return is_best;
}

/* Against the fold's fit that is closest to all of the data. */
static cof_status look_for_strays(const validation *work, cof_screened *screened,
                                  const cof_job *job, cof_error *error)
{
    const cof_rank_trial *results = work->best.results, *closest = results;
    for (const cof_rank_trial *other = results; other < results + work->fold_count; other++)
        if (other->held_out + other->training < closest->held_out + closest->training)
            closest = other;
    return cof_screen_strays(screened, &work->best.models[closest - results], closest->training,
                             job, error);
}

/* `screened` is NULL when strays are no longer looked for. */
static cof_status try_rank(validation *work, int rank, cof_screened *screened, cof_job *job,
                           cof_error *error)
{
    fold_fits *latest = &work->latest;
    for (int fold = 0; fold < work->fold_count; fold++)
        latest->models[fold] = new_model(&work->shape, rank, &latest->pool);
    cof_status status = latest->pool.failed ? COF_FAIL_MEMORY(error)
                                            : cof_run_tasks(fit_fold, work, work->fold_count, false,
                                                            "choosing the rank", job, error);
    bool is_best = status == COF_OK && record_trial(work, rank);
    cof_pool_free(is_best ? &work->best.pool : &latest->pool);
    if (is_best)
        work->best = *latest;
    *latest = (fold_fits){0};
    return is_best && screened ? look_for_strays(work, screened, job, error) : status;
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

/* Where strong factors compete for too few places, a fit predicts little until most have one.
 * Noise alone lets a factor take the share of its largest singular value, and more near full rank.
 */
static bool is_falling_fast(const cof_rank_trial *last, const cof_data *data)
{
    double of_noise = pow(1 / sqrt((double)data->rows) + 1 / sqrt((double)data->columns), 2);
    double kept = pow(last->training / last[-1].training, 1.0 / (last->rank - last[-1].rank));
    return 4 * (int64_t)last->rank < COF_MIN(data->rows, data->columns) &&
           last->training > equal_floor && 1 - kept > fmax(fast_fall, 1.5 * of_noise);
}

static bool should_rise(const cof_rank_trial *chosen, const cof_rank_trial *last,
                        const cof_data *data)
{
    int64_t failures = last - chosen;
    if (failures > 0 && failures < MOST_PATIENCE && is_falling_fast(last, data))
        return true;
    /* After a wild failure the second look goes below it, where fits cost far less. */
    bool wild = last->held_out > 2 * chosen->held_out && last->rank > chosen->rank + 1;
    return failures < PATIENCE && !wild;
}

/* 0 when the search is over. */
static int next_rank(const cof_rank_choice *choice, const cof_data *data, cof_rank_search plan)
{
    int max_rank = plan.max_rank;
    const cof_rank_trial *trials = choice->trials;
    if (choice->trial_count == 0)
        return 1;
    int last = choice->trial_count - 1, chosen = simplest_good_trial(choice, plan.least_share);
    if (trials[last].rank < max_rank && should_rise(&trials[chosen], &trials[last], data))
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
    work->training_size = work->held_size = work->training_count = work->held_count = 0;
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

/* The same penalties, for data in another unit. */
static void adopt_data(validation *work, const cof_data *data)
{
    double growth = work->data.unit / data->unit, of_factor = pow(growth, 1.0 / work->shape.order);
    double of_loss = work->shape.loss == COF_LOSS_SQUARED ? growth * growth : growth;
    for (int mode = 0; mode < work->shape.order; mode++) {
        cof_factor *factor = &work->shape.factors[mode];
        factor->l1 *= of_loss / of_factor;
        factor->l2 *= of_loss / (of_factor * of_factor);
    }
    work->data = *data;
}

/* Ends early when it finds strays, since its trials no longer hold then. */
static cof_status search_ranks(validation *work, cof_rank_search plan, cof_screened *screened,
                               cof_job *job, cof_error *error)
{
    cof_pool pool = {0};
    int64_t known = screened ? screened->stray_count : 0;
    work->choice->trial_count = 0;
    cof_pool_free(&work->best.pool);
    work->best = (fold_fits){0};
    cof_status status = deal_folds(work, plan.seed, &pool, job, error);
    for (int rank; status == COF_OK && (!screened || screened->stray_count == known) &&
                   (rank = next_rank(work->choice, &work->data, plan)) > 0;)
        status = try_rank(work, rank, screened, job, error);
    cof_pool_free(&pool);
    return status;
}

/* Only by what the best fit misses, for many entries that stood out at a low rank prove sound.
 * Uses that fit up. */
static cof_status warn_of_strays(const validation *work, const cof_data *original, cof_job *job,
                                 cof_error *error)
{
    cof_model model = work->best.models[0];
    model.loss = COF_LOSS_SQUARED;
    cof_outcome with = {0}, without = {0};
    cof_status status = cof_measure(&work->data, &model, job, &without, NULL, error);
    double ratio = work->data.unit / original->unit;
    const cof_skinny *scores = &model.factors[0].values;
    for (int64_t i = 0; i < scores->rows * scores->stride; i++)
        scores->values[i] *= (float)ratio;
    if (status == COF_OK)
        status = cof_measure(original, &model, job, &with, NULL, error);
    if (status == COF_OK &&
        with.misfit - without.misfit * ratio * ratio >= notable_share * original->squares)
        cof_job_say(
            job, COF_WARNING,
            "the rank was chosen without stray values, which stand far above their row and "
            "column; the fit keeps them and may spend factors on them, so check the largest "
            "values, and leave wrong ones empty");
    return status;
}

/* Strays come to light layer by layer: the largest against zero, the others against the fits. */
static cof_status search_without_strays(validation *work, cof_rank_search plan, cof_pool *pool,
                                        cof_job *job, cof_error *error)
{
    const cof_data before = work->data;
    cof_screened screened = {before, .pool = pool};
    cof_status status = COF_OK;
    for (int64_t known = -1, round = 0;
         status == COF_OK && known < screened.stray_count && round < MOST_RESTARTS; round++) {
        known = screened.stray_count;
        status = cof_screen_strays(&screened, NULL, screened.data.squares, job, error);
    }
    for (int64_t known = -1, round = 0; status == COF_OK && known < screened.stray_count; round++) {
        known = screened.stray_count;
        adopt_data(work, &screened.data);
        status = search_ranks(work, plan, round < MOST_RESTARTS ? &screened : NULL, job, error);
    }
    if (status == COF_OK && screened.stray_count > 0)
        status = warn_of_strays(work, &before, job, error);
    cof_pool_free(&work->best.pool);
    return status;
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
        status = search_without_strays(&work, plan, &scratch, job, error);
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
