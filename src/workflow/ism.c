#include "workflow/ism.h"

#include "base/error.h"
#include "io/names.h"
#include "multiview/replay.h"
#include "workflow/view_projection.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define PRIOR_FILE "prior.csv"

static cof_status parse_subsets(cof_view_set *set, const char *const *lists,
                                cof_ism_options *options, cof_error *error)
{
    options->subset_count = cof_list_length(lists);
    uint64_t *subsets = COF_NEW(&set->pool, uint64_t, options->subset_count);
    if (!(options->subsets = subsets))
        return COF_FAIL_MEMORY(error);
    for (int i = 0; lists && i < options->subset_count; i++)
        for (const char *name = lists[i]; *name;) {
            size_t length = strcspn(name, ",");
            int view;
            cof_status status = cof_view_set_find(set, name, length, "subset", &view, error);
            if (status != COF_OK)
                return status;
            subsets[i] |= (uint64_t)1 << view % COF_MAX_ILSM_VIEWS;
            name += length + (name[length] == ',');
        }
    return COF_OK;
}

static void add_subsets(cof_result *result, const cof_view_set *set, const cof_integration *fit)
{
    json_t *list = json_array();
    for (int i = 0; i < fit->subset_count; i++) {
        const char *names[COF_MAX_ILSM_VIEWS];
        int count = 0;
        json_t *views = json_array();
        for (int view = 0; view < fit->view_count; view++)
            if (fit->subsets[i] >> view & 1)
                cof_result_check_memory(
                    result, json_array_append_new(
                                views, cof_json_text(names[count++] = set->items[view].name)));
        cof_job_say(&result->job, COF_NOTE, "subset %d: %s, on %" PRId64 " samples", i + 1,
                    cof_name_examples(names, count, 8).text, fit->subset_samples[i]);
        cof_result_check_memory(
            result, json_array_append_new(list, json_pack("{so sI}", "views", views, "samples",
                                                          (json_int_t)fit->subset_samples[i])));
    }
    cof_result_set(result, "{so}", "subsets", list);
}

static void add_view_loadings(cof_result *result, const cof_view_set *set,
                              const cof_integration *fit)
{
    const char *names[2 * COF_MAX_VIEWS], *signs[2 * COF_MAX_VIEWS];
    int64_t rows = 0;
    for (int view = 0; view < fit->view_count; view++)
        for (int part = 0; part < fit->views[view].parts; part++, rows++) {
            names[rows] = set->items[view].name;
            signs[rows] = cof_sign_name(part > 0);
        }
    /* The views' loadings lie one after another. */
    cof_result_table(
        result, "view-loadings.csv",
        COF_CSV_TABLE(rows, {"view", .texts = names},
                      {"factor", .count = fit->rank, .doubles = fit->views->view_loadings},
                      {"sign", .texts = rows > fit->view_count ? signs : NULL}));
}

static void add_straightening(cof_result *result, const cof_straightening *course)
{
    int64_t rounds[COF_MAX_ISM_ROUNDS + 1];
    for (int round = 0; round < course->error_count; round++)
        rounds[round] = round;
    cof_result_set(result, "{si sb}", "rounds", course->rounds, "converged", course->converged);
    cof_result_table(result, "convergence.csv",
                     COF_CSV_TABLE(course->error_count, {"round", .integers = rounds},
                                   {"error", .doubles = course->errors}));
}

static void add_imputed(cof_result *result, cof_view_set *set, const cof_integration *fit)
{
    const char *names[COF_MAX_VIEWS], *repeated;
    for (int view = 0; view < fit->view_count; view++) {
        char *name = cof_pool_format(&set->pool, "imputed-%.200s", set->items[view].name);
        for (char *at = name; at && (at = strpbrk(at, "/\\"));)
            *at = '_';
        names[view] = name;
    }
    bool failed = set->pool.failed ||
                  cof_names_make_distinct(names, fit->view_count,
                                          &(cof_strings){.pool = &set->pool}, &repeated) < 0;
    int written = 0;
    for (int view = 0; view < fit->view_count && !failed; view++) {
        const cof_view_fit *own = &fit->views[view];
        const char *file = cof_pool_format(&set->pool, "%s.csv", names[view]);
        failed = !file;
        written += own->imputed != NULL;
        if (file && own->imputed)
            cof_result_large_table(
                result, file,
                COF_CSV_TABLE(fit->samples, {"id", .texts = set->samples.ids, .row_numbers = true},
                              {.names = set->datasets[view]->features,
                               .count = own->features,
                               .doubles = own->imputed,
                               .single = set->items[view].matrix.type == COF_FLOAT32 &&
                                         !set->items[view].matrix.offsets}));
    }
    cof_result_check_memory(result, failed);
    if (written == 0)
        cof_job_say(&result->job, COF_NOTE, "nothing is missing, so nothing was imputed");
}

static void add_fit(cof_result *result, cof_view_set *set, const cof_ism_options *options,
                    const cof_integration *fit)
{
    cof_view_report reports[COF_MAX_VIEWS];
    for (int view = 0; view < fit->view_count; view++) {
        const cof_view_fit *own = &fit->views[view];
        reports[view] = (cof_view_report){&fit->replay->treatments[view],
                                          own->loadings,
                                          own->variance_explained,
                                          own->relative_error,
                                          own->r_squared,
                                          own->samples};
    }
    cof_result_options(result, "{si si si sf ss si sb sb}", "rank", fit->rank, "embedding",
                       fit->embedding, "max_rank", options->max_rank, "sparsity", options->sparsity,
                       "stop", cof_ism_stop_names()[options->stop], "max_rounds",
                       options->max_rounds, "balance", options->balance, "impute", options->impute);
    cof_result_set(result, "{sI si so sf}", "samples", (json_int_t)fit->samples, "embedding",
                   fit->embedding, "relative_error", cof_json_real(fit->relative_error), "unit",
                   fit->replay->unit);
    cof_result_score_tables(result, &set->samples, fit->scores, fit->rank);
    cof_result_view_model(result, set, reports, fit->rank, true);
    add_view_loadings(result, set, fit);
    add_straightening(result, &fit->straightening);
    cof_result_table(
        result, PRIOR_FILE,
        COF_CSV_TABLE(fit->rank, {"pull", .doubles = fit->replay->pull},
                      {"factor", .count = fit->rank, .doubles = fit->replay->precision}));
    cof_result_ranks(result, fit->trials, fit->trial_count, COF_LOSS_SQUARED);
    if (fit->added_factors > 0)
        cof_result_set(result, "{si}", "added_factors", fit->added_factors);
    if (fit->subset_count > 0)
        add_subsets(result, set, fit);
    if (options->impute)
        add_imputed(result, set, fit);
}

cof_status cof_ism_files(const cof_ism_job *job, const cof_output_options *output,
                         const cof_run *run, cof_error *error)
{
    cof_result result;
    cof_view_set set = {0};
    cof_integration *fit = NULL;
    cof_ism_options options = job->options;
    cof_status status =
        cof_result_start(&result, job->by_subsets ? "ilsm" : "ism",
                         COF_FILES(COF_SCORE_FILES, COF_VIEW_MODEL_FILES, "view-loadings.csv",
                                   PRIOR_FILE, "ranks.csv", "convergence.csv"),
                         output, run, error);
    if (status == COF_OK)
        status = cof_view_set_read(&set, &job->files, &result, error);
    if (status == COF_OK)
        status = parse_subsets(&set, job->subsets, &options, error);
    if (status != COF_OK)
        goto out;
    cof_view_set_allow_overwriting(&set, &job->files.read);
    double started = cof_seconds();
    status = (job->by_subsets ? cof_ilsm : cof_ism)(&set.views, &options, &result.run, &fit, error);
    double seconds = cof_seconds() - started;
    if (status == COF_BAD_INPUT)
        cof_view_set_explain(&set, &result.job, error);
    if (status != COF_OK)
        goto out;
    add_fit(&result, &set, &options, fit);
    status = cof_result_commit(&result, seconds, error);
out:
    cof_integration_free(fit);
    cof_view_set_free(&set);
    cof_result_free(&result);
    return status;
}

/* Enough of a fit for cof_integration_project(). */
static cof_status restore_fit(cof_folder *folder, const cof_saved_view_model *model, cof_pool *pool,
                              cof_replay *replay, cof_integration *fit, cof_error *error)
{
    const cof_table *prior = cof_saved_table(folder, PRIOR_FILE);
    *replay =
        (cof_replay){.treatments = model->treatments,
                     .precision = cof_saved_matrix(folder, prior, "factor", model->rank, pool),
                     .pull = (double *)cof_saved_numbers(folder, prior, "pull")};
    cof_saved_unpack(folder, folder->summary, "{sF}", "unit", &replay->unit);
    bool whole = cof_saved_require(folder, prior && prior->rows == model->rank, PRIOR_FILE);
    for (int i = 0; whole && i < model->rank * model->rank; i++)
        whole = cof_saved_require(
            folder, isfinite(replay->precision[i] + replay->pull[i % model->rank]), PRIOR_FILE);
    cof_saved_require(folder, replay->unit > 0, "unit");
    *fit = (cof_integration){.rank = model->rank,
                             .view_count = model->count,
                             .views = COF_NEW(pool, cof_view_fit, model->count),
                             .replay = replay};
    for (int view = 0; fit->views && view < model->count; view++)
        fit->views[view] = (cof_view_fit){.features = model->views[view].recipe.columns,
                                          .parts = 1 + model->treatments[view].split,
                                          .loadings = model->loadings[view]};
    cof_status status = cof_saved_status(folder, error);
    return status == COF_OK && pool->failed ? COF_FAIL_MEMORY(error) : status;
}

static cof_status project(const void *fit, const cof_views *views, const cof_run *run,
                          double *scores, double *relative_error, cof_error *error)
{
    return cof_integration_project(fit, views, run, scores, relative_error, error);
}

cof_status cof_project_integration(cof_folder *folder, const cof_projection *request,
                                   cof_result *result, cof_error *error)
{
    cof_pool pool = {0};
    cof_saved_view_model model;
    cof_replay replay;
    cof_integration fit;
    cof_status status = cof_saved_view_model_read(folder, &model, &pool, error);
    if (status == COF_OK)
        status = restore_fit(folder, &model, &pool, &replay, &fit, error);
    if (status == COF_OK)
        status = cof_project_views(folder, &model, project, &fit, request, result, error);
    cof_pool_free(&pool);
    return status;
}
