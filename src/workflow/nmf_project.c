/* New rows through a saved NMF. The fit is cut down to the features that the table has, so that
 * sparse data stays sparse whatever it lacks. */
#include "workflow/project.h"

#include "base/error.h"
#include "cofactor/nmf.h"
#include "matrix/assemble.h"
#include "matrix/prepared.h"
#include "workflow/factor_files.h"
#include "workflow/factor_input.h"

#include <string.h>

typedef struct projection {
    cof_saved_view view;
    cof_factorization fit;
    cof_dataset table;
    cof_pool pool;
} projection;

static double *pick_rows(const double *values, int width, const int64_t *rows, int64_t count,
                         cof_pool *pool)
{
    double *picked = values ? COF_NEW(pool, double, (count * width)) : NULL;
    for (int64_t i = 0; picked && i < count; i++)
        memcpy(picked + i * width, values + rows[i] * width, (size_t)width * sizeof *picked);
    return picked;
}

/* Absent features are taken to hold their usual share of a row's total. */
static void cut_recipe(cof_recipe *recipe, const int64_t *kept, int64_t count, cof_pool *pool)
{
    bool lacks_some = count < recipe->columns;
    recipe->columns = count;
    recipe->shares = pick_rows(recipe->shares, 1, kept, count, pool);
    recipe->centres = pick_rows(recipe->centres, 1, kept, count, pool);
    recipe->factors = pick_rows(recipe->factors, 1, kept, count, pool);
    double present = 0;
    for (int64_t j = 0; lacks_some && recipe->shares && j < count; j++)
        present += recipe->shares[j];
    for (int64_t j = 0; present > 0 && recipe->shares && j < count; j++)
        recipe->shares[j] /= present;
    recipe->row_total *= present > 0 ? present : 1;
}

/* Keep the features that both have, in the table's order. */
static cof_status share_features(projection *work, const cof_job *job, cof_error *error)
{
    cof_dataset *table = &work->table;
    int64_t wanted = work->view.recipe.columns, present = table->matrix.columns, count = 0;
    int64_t *places = COF_NEW(&work->pool, int64_t, wanted);
    int64_t *of_fit = COF_NEW(&work->pool, int64_t, present);
    int64_t *of_table = COF_NEW(&work->pool, int64_t, present);
    const char **features = COF_NEW(&work->pool, const char *, present);
    if (work->pool.failed)
        return COF_FAIL_MEMORY(error);
    cof_status status = cof_match_features(&work->view, table, places, job, error);
    if (status != COF_OK)
        return status;
    for (int64_t j = 0; j < wanted; j++)
        if (places[j] >= 0)
            of_fit[places[j]] = j + 1;
    for (int64_t j = 0; j < present; j++)
        if (of_fit[j] > 0) {
            features[count] = table->features[j];
            of_table[count] = j;
            of_fit[count++] = of_fit[j] - 1;
        }
    table->features = features;
    cut_recipe(&work->view.recipe, of_fit, count, &work->pool);
    work->fit.sizes[COF_LOADINGS] = count;
    work->fit.factors[COF_LOADINGS] =
        pick_rows(work->fit.factors[COF_LOADINGS], work->fit.rank, of_fit, count, &work->pool);
    if (work->pool.failed)
        return COF_FAIL_MEMORY(error);
    return cof_matrix_keep_columns(&table->matrix, of_table, count, &work->pool, job, error);
}

static cof_status project_table(projection *work, bool clip_negative, cof_result *result,
                                cof_error *error)
{
    double started = cof_seconds();
    cof_recipe *recipe = &work->view.recipe;
    recipe->clip_negative |= clip_negative;
    cof_status status = share_features(work, &result->job, error);
    if (status == COF_OK)
        status = cof_check_dataset_values(&work->table, recipe->steps, recipe->clip_negative,
                                          &result->job, error);
    if (status == COF_OK && cof_preprocessing_acts(recipe->steps))
        status = cof_recipe_prepare(recipe, &work->table.matrix, false, &work->pool, &result->job,
                                    error);
    if (status != COF_OK)
        return status;
    /* What is still negative lay below the training rows' minimum before a shift. */
    cof_factorization *found;
    status = cof_nmf_project(&work->fit, &work->table.matrix, true, &result->run, &found, error);
    double seconds = cof_seconds() - started;
    if (status != COF_OK)
        return status;
    cof_result_options(result, "{sb}", "clip_negative", recipe->clip_negative);
    cof_result_scores(result, found, &work->table);
    cof_factorization_free(found);
    return cof_result_commit(result, seconds, error);
}

cof_status cof_project_nmf(cof_folder *fit, const cof_projection *request, cof_result *result,
                           cof_error *error)
{
    if (request->files.inputs[1])
        return COF_FAIL(error, COF_BAD_CALL, "an NMF projects one input at a time");
    projection work = {.fit.order = 2};
    int view_count;
    bool clipped = false;
    const cof_saved_view *views = cof_saved_views(fit, &view_count);
    if (views && cof_saved_require(fit, view_count == 1, "views")) {
        work.view = *views;
        work.fit.sizes[COF_LOADINGS] = views->recipe.columns;
        cof_saved_factorization(fit, &work.fit, &clipped, &work.pool);
    }
    cof_read_options read = request->files.read;
    read.peaks.features = work.view.features;
    read.peaks.feature_count = work.view.recipe.columns;
    cof_dataset *dataset = NULL;
    cof_status status = cof_saved_status(fit, error);
    if (status == COF_OK)
        status = cof_read(request->files.inputs[0], &read, &result->run, &dataset, error);
    if (status == COF_OK) {
        cof_result_input(result, dataset);
        work.table = *dataset;
        status = project_table(&work, clipped || request->clip_negative, result, error);
    }
    cof_dataset_free(dataset);
    cof_pool_free(&work.pool);
    return status;
}
