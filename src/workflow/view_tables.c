#include "workflow/view_tables.h"

#include "base/error.h"
#include "multiview/parts.h"

#include <math.h>
#include <string.h>

static void add_loadings(cof_result *result, const cof_view_set *set,
                         const cof_view_report *reports, int rank, bool single, cof_pool *pool)
{
    int64_t rows = 0;
    bool any_split = false;
    for (int view = 0; view < set->views.count; view++) {
        rows += (1 + reports[view].treatment->split) * set->items[view].matrix.columns;
        any_split |= reports[view].treatment->split;
    }
    const char **names = COF_NEW(pool, const char *, 2 * rows);
    const char **signs = COF_NEW(pool, const char *, rows);
    double *loadings = COF_NEW(pool, double, (rows * rank));
    cof_result_check_memory(result, pool->failed);
    for (int64_t view = 0, row = 0; view < set->views.count && !pool->failed; view++) {
        int64_t features = set->items[view].matrix.columns;
        int64_t count = (1 + reports[view].treatment->split) * features;
        memcpy(loadings + row * rank, reports[view].loadings,
               (size_t)(count * rank) * sizeof *loadings);
        for (int64_t i = 0; i < count; i++, row++) {
            names[2 * row] = set->items[view].name;
            names[2 * row + 1] = set->datasets[view]->features[i % features];
            signs[row] = cof_sign_name(i >= features);
        }
    }
    cof_result_table(
        result, "loadings.csv",
        COF_CSV_TABLE(rows, {.names = COF_FILES("view", "feature"), .count = 2, .texts = names},
                      {"factor", .count = rank, .doubles = loadings, .single = single},
                      {"sign", .texts = any_split ? signs : NULL}));
}

static void add_variance(cof_result *result, const cof_view_set *set,
                         const cof_view_report *reports, int rank, cof_pool *pool)
{
    int count = set->views.count, width = rank + 2;
    const char **names = COF_NEW(pool, const char *, count);
    double *figures = COF_NEW(pool, double, (count * width));
    cof_result_check_memory(result, pool->failed);
    if (pool->failed)
        return;
    for (int view = 0; view < count; view++) {
        double *own = figures + view * width;
        names[view] = set->items[view].name;
        memcpy(own, reports[view].variance_explained, (size_t)rank * sizeof *own);
        own[rank] = fmax(1 - pow(reports[view].relative_error, 2), 0);
        own[rank + 1] = reports[view].r_squared;
    }
    cof_result_table(result, "variance.csv",
                     COF_CSV_TABLE(count, {"view", .texts = names},
                                   {"factor", .count = rank, .stride = width, .doubles = figures},
                                   {.names = COF_FILES("total", "r_squared"),
                                    .count = 2,
                                    .stride = width,
                                    .doubles = figures + rank}));
}

static void add_presence(cof_result *result, const cof_view_set *set, cof_pool *pool)
{
    int count = set->views.count;
    const char **names = COF_NEW(pool, const char *, count);
    int64_t *present = COF_NEW(pool, int64_t, (set->views.samples * count));
    cof_result_check_memory(result, pool->failed);
    for (int index = 0; index < count && !pool->failed; index++) {
        const cof_view *view = &set->items[index];
        names[index] = view->name;
        for (int64_t row = 0; row < view->matrix.rows; row++)
            present[view->samples[row] * count + index] = cof_view_observes(view, row);
    }
    cof_result_table(result, "presence.csv",
                     COF_CSV_TABLE(set->views.samples,
                                   {"id", .texts = set->samples.ids, .row_numbers = true},
                                   {.names = names, .count = count, .integers = present}));
}

static void add_treatments(cof_result *result, const cof_view_set *set,
                           const cof_view_report *reports, cof_pool *pool)
{
    cof_saved_view *saved = COF_NEW(pool, cof_saved_view, set->views.count);
    cof_result_check_memory(result, !saved);
    if (!saved)
        return;
    for (int view = 0; view < set->views.count; view++)
        saved[view] = (cof_saved_view){set->items[view].name, set->datasets[view]->features,
                                       reports[view].treatment->recipe};
    cof_result_views(result, saved, set->views.count);
    json_t *list = json_object_get(result->folder->summary, "views");
    for (int view = 0; view < set->views.count; view++) {
        const cof_view_report *report = &reports[view];
        json_t *more = json_pack(
            "{sb sf sf sI so so}", "split", report->treatment->split, "weight",
            set->items[view].weight, "multiplier", report->treatment->multiplier, "samples",
            (json_int_t)report->samples, "relative_error", cof_json_real(report->relative_error),
            "r_squared", cof_json_real(report->r_squared));
        cof_result_check_memory(result, json_object_update_new(json_array_get(list, view), more));
    }
}

void cof_result_view_model(cof_result *result, const cof_view_set *set,
                           const cof_view_report *reports, int rank, bool single)
{
    cof_pool pool = {0};
    add_loadings(result, set, reports, rank, single, &pool);
    add_variance(result, set, reports, rank, &pool);
    add_presence(result, set, &pool);
    add_treatments(result, set, reports, &pool);
    cof_pool_free(&pool);
}

/* The rows of loadings.csv must still be in the order of preprocessing.csv. */
static bool has_view_at(const cof_saved_view *view, const char *const *features,
                        const double *loadings, int64_t rows, int rank)
{
    for (int64_t row = 0; row < rows; row++)
        if (strcmp(features[row], view->features[row % view->recipe.columns]) != 0)
            return false;
    for (int64_t i = 0; i < rows * rank; i++)
        if (!isfinite(loadings[i]))
            return false;
    return view->recipe.centres && view->recipe.factors;
}

cof_status cof_saved_view_model_read(cof_folder *folder, cof_saved_view_model *model,
                                     cof_pool *pool, cof_error *error)
{
    *model = (cof_saved_view_model){0};
    cof_saved_unpack(folder, folder->summary, "{si}", "rank", &model->rank);
    cof_saved_require(folder, model->rank > 0 && model->rank <= COF_MAX_RANK, "rank");
    model->views = cof_saved_views(folder, &model->count);
    const cof_table *table = cof_saved_table(folder, "loadings.csv");
    const char *const *features = cof_saved_texts(folder, table, "feature");
    double *loadings = cof_saved_matrix(folder, table, "factor", model->rank, pool);
    model->treatments = COF_NEW(pool, cof_treatment, model->count);
    model->loadings = COF_NEW(pool, double *, model->count);
    cof_status status = cof_saved_status(folder, error);
    if (status != COF_OK || pool->failed)
        return status != COF_OK ? status : COF_FAIL_MEMORY(error);
    int64_t first = 0;
    for (int view = 0; view < model->count; view++) {
        cof_treatment *treatment = &model->treatments[view];
        int split = 0;
        cof_saved_unpack(folder, json_array_get(json_object_get(folder->summary, "views"), view),
                         "{sb sF}", "split", &split, "multiplier", &treatment->multiplier);
        treatment->recipe = model->views[view].recipe;
        treatment->split = split;
        int64_t rows = (1 + split) * treatment->recipe.columns;
        model->loadings[view] = loadings + first * model->rank;
        if (!cof_saved_require(folder,
                               first + rows <= table->rows &&
                                   has_view_at(&model->views[view], features + first,
                                               model->loadings[view], rows, model->rank),
                               "loadings.csv"))
            break;
        first += rows;
    }
    return cof_saved_status(folder, error);
}
