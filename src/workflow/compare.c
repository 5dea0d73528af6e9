#include "workflow/compare.h"

#include "base/error.h"
#include "base/numbers.h"
#include "multiview/parts.h"
#include "workflow/compare_tables.h"

#include <inttypes.h>
#include <string.h>

typedef struct comparing {
    cof_compare_job job;
    cof_result result;
    cof_view_set set;
    cof_comparison all;
    int32_t *scored; /* the classes, without those of samples that have no view */
    int planned, done;
    char stage[32];
    cof_run run;  /* for the fits */
    json_t *said; /* the warnings so far, as keys */
    cof_pool pool;
} comparing;

/* The table has the preprocessing, and each fit would repeat the warnings on the data. */
static void relay_message(void *context, cof_message_kind kind, const char *text)
{
    comparing *work = context;
    if (kind != COF_WARNING || json_object_get(work->said, text))
        return;
    cof_result_check_memory(&work->result,
                            json_object_set_new_nocheck(work->said, text, json_true()));
    cof_job_say(&work->result.job, COF_WARNING, "%s: %s", work->stage, text);
}

static bool relay_progress(void *context, const char *stage, double fraction)
{
    (void)stage, (void)fraction;
    comparing *work = context;
    return cof_job_continues(&work->result.job, "comparing", (double)work->done / work->planned);
}

/* So that every method is scored on the same samples. */
static cof_status match_labels(comparing *work, cof_error *error)
{
    const cof_views *views = &work->set.views;
    cof_row_labels *known = &work->all.known;
    cof_status status =
        cof_match_labels(&work->set.samples, work->job.labels, &work->job.files.read, known,
                         &work->pool, &work->result.job, error);
    if (status != COF_OK)
        return status;
    if (!(work->scored = COF_NEW(&work->pool, int32_t, views->samples)))
        return COF_FAIL_MEMORY(error);
    for (int64_t sample = 0; sample < views->samples; sample++)
        work->scored[sample] = -1;
    for (const cof_view *view = views->items; view < views->items + views->count; view++)
        for (int64_t row = 0; row < view->matrix.rows; row++)
            if (cof_view_observes(view, row))
                work->scored[view->samples[row]] = known->classes[view->samples[row]];
    int64_t skipped = 0;
    for (int64_t sample = 0; sample < views->samples; sample++)
        skipped += work->scored[sample] < 0;
    if (skipped > 0)
        cof_job_say(&work->result.job, COF_NOTE,
                    "%" PRId64 " samples lack a label or all views, and are not scored", skipped);
    return COF_OK;
}

static cof_status plan(comparing *work, cof_error *error)
{
    bool *ranks = work->job.ranks;
    int64_t features = 0;
    for (int v = 0; v < work->set.views.count; v++)
        features += work->set.items[v].matrix.columns;
    int highest = (int)COF_MIN(COF_MIN(features, work->set.views.samples), COF_MAX_LATENT_RANK);
    if (!memchr(ranks, true, sizeof work->job.ranks)) {
        int classes = work->all.known.count;
        int usual[] = {COF_MAX(classes, 1), 5, 10, 15, COF_MAX(classes * 3 / 2, 15)};
        for (int i = 0; i < COF_LENGTH(usual); i++)
            ranks[COF_MIN(usual[i], highest)] = true;
    }
    json_t *of_ranks = json_array(), *of_methods = json_array();
    bool failed = false;
    for (int rank = 1; rank <= COF_MAX_LATENT_RANK; rank++)
        failed |=
            ranks[rank] && rank <= highest && json_array_append_new(of_ranks, json_integer(rank));
    for (int method = 0; method < COF_CONTENDERS; method++)
        failed |= work->job.methods[method] &&
                  json_array_append_new(of_methods, json_string(cof_contender_names()[method]));
    work->planned = (int)(json_array_size(of_ranks) * json_array_size(of_methods));
    cof_result_options(&work->result, "{so so sb si}", "methods", of_methods, "ranks", of_ranks,
                       "keep_scale", work->job.evaluation.keep_scale, "purity_starts",
                       work->job.evaluation.purity_starts);
    work->all.trials = COF_NEW(&work->pool, cof_trial, work->planned);
    if (failed || !work->all.trials)
        return COF_FAIL_MEMORY(error);
    if (work->planned == 0)
        return COF_FAIL(error, COF_BAD_INPUT, "the samples and features allow a rank of at most %d",
                        highest);
    if (memchr(ranks + highest + 1, true, (size_t)(COF_MAX_LATENT_RANK - highest)))
        cof_job_say(&work->result.job, COF_WARNING,
                    "ranks above %d are left out: the samples and features allow no more", highest);
    memset(ranks + highest + 1, 0, (size_t)(COF_MAX_LATENT_RANK - highest));
    return COF_OK;
}

static cof_status run_trial(comparing *work, cof_trial *trial, cof_error *error)
{
    const cof_views *views = &work->set.views;
    (void)snprintf(work->stage, sizeof work->stage, "%s at rank %d",
                   cof_contender_names()[trial->method], trial->rank);
    double started = cof_seconds();
    cof_status status = cof_contend(trial->method, trial->rank, views, !work->job.files.raw,
                                    &work->run, &work->pool, &trial->entry, error);
    trial->seconds = cof_seconds() - started;
    if (status == COF_BAD_INPUT)
        cof_view_set_explain(&work->set, &work->result.job, error);
    if (status != COF_OK)
        return status;
    cof_evaluation_options options = work->job.evaluation;
    if (options.purity_starts > 0 &&
        !(options.map = trial->map = COF_NEW(&work->pool, double, 2 * views->samples)))
        return COF_FAIL_MEMORY(error);
    status = cof_evaluate_scores(trial->entry.scores, views->samples, trial->entry.factors,
                                 work->scored, &options, &work->run, &trial->evaluation, error);
    if (status == COF_BAD_INPUT)
        cof_error_prefix(error, *work->job.labels);
    return status;
}

static bool is_better(const cof_trial *a, const cof_trial *b)
{
    return a->evaluation.clusters.adjusted_rand > b->evaluation.clusters.adjusted_rand;
}

static void forget_scores(comparing *work, cof_trial *trial)
{
    cof_pool_release(&work->pool, trial->entry.scores);
    cof_pool_release(&work->pool, trial->map);
    trial->entry.scores = trial->map = NULL;
}

static cof_status run_method(comparing *work, int method, cof_error *error)
{
    cof_comparison *all = &work->all;
    cof_trial *best = NULL;
    for (int rank = 1; rank <= COF_MAX_LATENT_RANK; rank++) {
        if (!work->job.ranks[rank])
            continue;
        cof_trial *trial = &all->trials[all->trial_count++];
        *trial = (cof_trial){.method = method, .rank = rank};
        cof_status status = run_trial(work, trial, error);
        if (status != COF_OK)
            return status;
        work->done++;
        cof_trial *winner = !best || is_better(trial, best) ? trial : best;
        if (best)
            forget_scores(work, winner == best ? trial : best);
        best = winner;
    }
    int place = all->method_count++;
    for (; best && place > 0 && is_better(best, all->best[place - 1]); place--)
        all->best[place] = all->best[place - 1];
    all->best[place] = best;
    return COF_OK;
}

cof_status cof_compare_files(const cof_compare_job *job, const cof_output_options *output,
                             const cof_run *run, cof_error *error)
{
    comparing work = {.job = *job, .said = json_object(), .run = *run};
    work.run.message = relay_message;
    work.run.progress = relay_progress;
    work.run.context = &work;
    work.all.samples = &work.set.samples;
    cof_status status =
        cof_result_start(&work.result, "compare", COF_FILES(COF_COMPARE_FILES), output, run, error);
    if (status == COF_OK)
        status = cof_view_set_read(&work.set, &job->files, &work.result, error);
    if (status == COF_OK)
        status = match_labels(&work, error);
    if (status == COF_OK)
        status = plan(&work, error);
    for (int method = 0; status == COF_OK && method < COF_CONTENDERS; method++)
        if (job->methods[method])
            status = run_method(&work, method, error);
    if (status == COF_OK) {
        double seconds = 0;
        for (int i = 0; i < work.all.trial_count; i++)
            seconds += work.all.trials[i].seconds;
        cof_result_comparison(&work.result, &work.all);
        status = cof_result_commit(&work.result, seconds, error);
    }
    json_decref(work.said);
    cof_pool_free(&work.pool);
    cof_view_set_free(&work.set);
    cof_result_free(&work.result);
    return status;
}
