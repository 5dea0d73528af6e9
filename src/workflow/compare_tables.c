#include "workflow/compare_tables.h"

#include "base/numbers.h"

#include <math.h>
#include <string.h>

static const char *const FIGURES[] = {
    "ari",           "nmi",      "knn",     "purity",         "purity_lowest", "purity_highest",
    "found_classes", "map_rand", "map_ari", "relative_error", "seconds"};
enum {
    FIGURE_COUNT = COF_LENGTH(FIGURES)
};

static void list_figures(const cof_trial *trial, bool mapped, double *figures)
{
    const cof_evaluation *found = &trial->evaluation;
    double all[FIGURE_COUNT] = {found->clusters.adjusted_rand,
                                found->clusters.information,
                                found->knn_accuracy,
                                mapped ? found->purity : NAN,
                                mapped ? found->lowest_purity : NAN,
                                mapped ? found->highest_purity : NAN,
                                mapped ? (double)found->found_classes : NAN,
                                mapped ? found->map_clusters.rand : NAN,
                                mapped ? found->map_clusters.adjusted_rand : NAN,
                                trial->entry.relative_error,
                                trial->seconds};
    memcpy(figures, all, sizeof all);
}

static void add_trials(cof_result *result, const cof_comparison *all, cof_pool *pool)
{
    int count = all->trial_count;
    const char **texts = COF_NEW(pool, const char *, 2 * count);
    int64_t *sizes = COF_NEW(pool, int64_t, 2 * count);
    double *figures = COF_NEW(pool, double, (count * FIGURE_COUNT));
    if (pool->failed)
        return;
    for (int i = 0; i < count; i++) {
        const cof_trial *trial = &all->trials[i];
        texts[i] = cof_contender_names()[trial->method];
        texts[count + i] = trial->entry.preprocessing;
        sizes[i] = trial->rank;
        sizes[count + i] = trial->entry.factors;
        list_figures(trial, all->best[0]->map, figures + i * FIGURE_COUNT);
    }
    cof_result_table(result, "comparison.csv",
                     COF_CSV_TABLE(count, {"method", .texts = texts}, {"rank", .integers = sizes},
                                   {.names = FIGURES, .count = FIGURE_COUNT, .doubles = figures},
                                   {"factors", .integers = sizes + count},
                                   {"preprocessing", .texts = texts + count}));
}

/* The best scores, or the mapped samples' places, method after method. */
static void add_samples(cof_result *result, const cof_comparison *all, bool maps, cof_pool *pool)
{
    int64_t samples = all->samples->matrix.rows, room = samples * all->method_count, rows = 0;
    int width = maps ? 2 : 0;
    for (int m = 0; !maps && m < all->method_count; m++)
        width = COF_MAX(width, all->best[m]->entry.factors);
    const char **methods = COF_NEW(pool, const char *, room);
    int64_t *ranks = COF_NEW(pool, int64_t, room);
    int32_t *origins = COF_NEW(pool, int32_t, room), *classes = COF_NEW(pool, int32_t, room);
    double *values = COF_NEW(pool, double, (room * width));
    if (pool->failed)
        return;
    for (int m = 0; m < all->method_count; m++) {
        const cof_trial *trial = all->best[m];
        int own = maps ? 2 : trial->entry.factors;
        const double *source = maps ? trial->map : trial->entry.scores;
        for (int64_t sample = 0; sample < samples; sample++, source += own) {
            if (maps && isnan(*source))
                continue;
            methods[rows] = cof_contender_names()[trial->method];
            ranks[rows] = trial->rank;
            origins[rows] = (int32_t)sample;
            classes[rows] = all->known.classes[sample];
            for (int k = 0; k < width; k++)
                values[rows * width + k] = k < own ? source[k] : NAN;
            rows++;
        }
    }
    cof_result_table(
        result, maps ? "maps.csv" : "best-scores.csv",
        COF_CSV_TABLE(rows, {"method", .texts = methods}, {"rank", .integers = ranks},
                      {"id", .texts = all->samples->ids, .index = origins, .row_numbers = true},
                      {"label", .texts = all->known.names, .index = classes},
                      {"factor", maps ? COF_FILES("x", "y") : NULL, width, .doubles = values,
                       .single = maps}));
}

static void add_best(cof_result *result, const cof_comparison *all)
{
    json_t *list = json_array();
    for (int m = 0; m < all->method_count; m++) {
        const cof_trial *trial = all->best[m];
        double figures[FIGURE_COUNT];
        list_figures(trial, trial->map, figures);
        json_t *row = json_pack("{ss si}", "method", cof_contender_names()[trial->method], "rank",
                                trial->rank);
        for (int i = 0; i < FIGURE_COUNT; i++)
            cof_result_check_memory(
                result, json_object_set_new(row, FIGURES[i], cof_json_real(figures[i])));
        cof_result_check_memory(result, json_array_append_new(list, row));
    }
    cof_result_set(result, "{so}", "best", list);
}

void cof_result_comparison(cof_result *result, const cof_comparison *comparison)
{
    cof_pool pool = {0};
    const cof_evaluation *any = &comparison->best[0]->evaluation;
    cof_result_set(result, "{sI si sI}", "samples", (json_int_t)comparison->samples->matrix.rows,
                   "classes", any->classes, "labelled", (json_int_t)any->clusters.compared);
    add_best(result, comparison);
    add_trials(result, comparison, &pool);
    add_samples(result, comparison, false, &pool);
    if (comparison->best[0]->map)
        add_samples(result, comparison, true, &pool);
    cof_result_check_memory(result, pool.failed);
    cof_pool_free(&pool);
}
