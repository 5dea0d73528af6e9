#include "workflow/contenders.h"

#include "base/error.h"
#include "base/numbers.h"
#include "cofactor/ism.h"
#include "multiview/character.h"
#include "multiview/joined.h"
#include "multiview/replay.h"
#include "multiview/settle.h"

#include <string.h>

enum {
    MANY_FEATURES = 1000
};
static const double mostly_zero = 0.75;

const char *const *cof_contender_names(void)
{
    static const char *const names[] = {"pca", "mvmds", "gfa", "mofa", "nmf", "ism", NULL};
    return names;
}

static const char *add_word(const char *words, const char *word, cof_pool *pool)
{
    if (!words || strcmp(word, "none") == 0 || strstr(words, word))
        return words;
    return cof_pool_format(pool, "%s%s%s", words, *words ? " " : "", word);
}

/* Each step that any view has. */
static const char *describe(const cof_treatment *treatments, int count, bool balance,
                            cof_pool *pool)
{
    const char *words = "";
    for (int v = 0; v < count; v++)
        words = add_word(words, cof_normalize_names()[treatments[v].recipe.steps.normalize], pool);
    for (int v = 0; v < count; v++)
        words = add_word(words, cof_transform_names()[treatments[v].recipe.steps.transform], pool);
    for (int v = 0; v < count; v++)
        words = add_word(words, cof_scale_names()[treatments[v].recipe.steps.scale], pool);
    words = add_word(words, balance && count > 1 ? "balanced" : "none", pool);
    return words && !*words ? "none" : words;
}

static double *kept_scores(const double *scores, int64_t samples, int rank, cof_pool *pool)
{
    return cof_pool_copy(pool, scores, samples * rank, sizeof *scores);
}

/* A feature's variance says nothing where units differ. But among counts, logged or not, most
 * features are rare, and standardizing would give those the most say. */
static cof_status choose_steps(cof_view *view, cof_error *error)
{
    if (view->preprocessing.scale != COF_SCALE_DEFAULT)
        return COF_OK;
    cof_character character;
    cof_status status = cof_judge_character(&view->matrix, false, &character, error);
    if (status != COF_OK || character.counts)
        return status;
    if (character.intensities && !character.has_signed_feature &&
        view->preprocessing.transform == COF_TRANSFORM_DEFAULT)
        view->preprocessing.transform = COF_TRANSFORM_LOG;
    if (view->matrix.columns < MANY_FEATURES || character.zero_share < mostly_zero)
        view->preprocessing.scale = COF_SCALE_STANDARD;
    return status;
}

static cof_status run_latent(cof_latent_method method, int rank, const cof_views *views,
                             bool balance, const cof_run *run, cof_pool *pool, cof_entry *entry,
                             cof_error *error)
{
    cof_latent_options options;
    cof_latent_options_init(&options, method);
    options.rank = rank;
    options.balance = balance && method == COF_PCA;
    cof_view *items = cof_pool_copy(pool, views->items, views->count, sizeof *items);
    if (!items)
        return COF_FAIL_MEMORY(error);
    cof_status status = COF_OK;
    for (cof_view *view = items; status == COF_OK && view < items + views->count; view++) {
        view->weight = method == COF_PCA ? view->weight : 1;
        status = choose_steps(view, error);
    }
    cof_latent *fit = NULL;
    if (status == COF_OK)
        status = cof_latent_fit(&(cof_views){views->count, items, views->samples}, &options, run,
                                &fit, error);
    if (status == COF_OK)
        *entry = (cof_entry){fit->rank, kept_scores(fit->scores, fit->samples, fit->rank, pool),
                             fit->relative_error,
                             describe(fit->treatments, views->count, options.balance, pool)};
    cof_latent_free(fit);
    return status;
}

/* ISM's own first and last steps, without what lies between them. */
static cof_status run_nmf(int rank, const cof_views *views, bool balance, cof_job *job,
                          cof_pool *pool, cof_entry *entry, cof_error *error)
{
    cof_pool scratch = {0};
    cof_treatment *treatments;
    cof_parts parts;
    cof_settled settled;
    cof_status status = cof_treatments_learn(views, (cof_treatment_plan){true, balance}, &scratch,
                                             job, &treatments, error);
    if (status != COF_OK)
        goto out;
    double unit = cof_treatments_unit(treatments, views->count);
    status = cof_parts_open(&parts, views, treatments, true, unit, &scratch, job, error);
    if (status != COF_OK)
        goto out;
    cof_steps *steps = cof_steps_new(&parts, rank, job, &scratch);
    cof_skinny scores = cof_skinny_new(&scratch, parts.samples, rank);
    cof_skinny loadings = cof_skinny_new(&scratch, parts.columns, rank);
    double *exported = COF_NEW(pool, double, (parts.samples * rank));
    status = scratch.failed || !exported
                 ? COF_FAIL_MEMORY(error)
                 : cof_joined_nmf(&parts, steps, &scores, &loadings, job, error);
    if (status == COF_OK)
        status = cof_settle(&parts, &loadings, &scratch, job, &settled, error);
    if (status != COF_OK)
        goto out;
    cof_export_scores(&parts, &settled.scores, unit, job, exported);
    *entry = (cof_entry){rank, exported, cof_relative_error(parts.items, settled.fits, parts.count),
                         describe(treatments, views->count, balance, pool)};
out:
    cof_pool_free(&scratch);
    return status;
}

static cof_status run_ism(int rank, const cof_views *views, bool balance, const cof_run *run,
                          cof_pool *pool, cof_entry *entry, cof_error *error)
{
    cof_ism_options options;
    cof_ism_options_init(&options);
    options.rank = rank;
    options.balance = balance;
    cof_integration *fit;
    cof_status status = cof_ism(views, &options, run, &fit, error);
    if (status == COF_OK)
        *entry = (cof_entry){rank, kept_scores(fit->scores, fit->samples, rank, pool),
                             fit->relative_error,
                             describe(fit->replay->treatments, views->count, balance, pool)};
    cof_integration_free(fit);
    return status;
}

cof_status cof_contend(int method, int rank, const cof_views *views, bool balance,
                       const cof_run *run, cof_pool *pool, cof_entry *entry, cof_error *error)
{
    cof_job job;
    cof_status status = cof_job_start(&job, run, error);
    if (status != COF_OK)
        return status;
    if (method == COF_CONTENDER_NMF)
        status = run_nmf(rank, views, balance, &job, pool, entry, error);
    else if (method == COF_CONTENDER_ISM)
        status = run_ism(rank, views, balance, run, pool, entry, error);
    else
        status = run_latent(method, rank, views, balance, run, pool, entry, error);
    return status == COF_OK && pool->failed ? COF_FAIL_MEMORY(error) : status;
}
