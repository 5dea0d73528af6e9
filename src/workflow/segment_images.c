#include "workflow/segment_images.h"

#include "base/numbers.h"
#include "cocluster/model.h"
#include "matrix/view.h"
#include "spatial/kdtree.h"
#include "workflow/figures.h"

#include <math.h>

enum {
    MARKERS_PER_SEGMENT = 3,
    MANY_SEGMENTS = 32, /* beyond which each gets one image */
    SITES_PER_TASK = 64
};

typedef struct imaging {
    const cof_coclustering *fit;
    const cof_study *study;
    cof_sites sites;
    int count; /* of images: the modules, then the markers */
    int32_t *module_of, *segment_of, *feature_of;
    int32_t *members, *starts; /* the features, module by module */
    double *values;            /* images x sites */
} imaging;

static void list_images(imaging *work, int per_segment)
{
    const cof_coclustering *fit = work->fit;
    for (; work->count < fit->modules; work->count++) {
        work->module_of[work->count] = work->count;
        work->segment_of[work->count] = work->feature_of[work->count] = -1;
    }
    for (int r = 0; r < fit->segments; r++) {
        double keys[MARKERS_PER_SEGMENT];
        int found = 0;
        for (int32_t j = 0; j < fit->features; j++) {
            double key = -fit->effects[(int64_t)j * fit->segments + r];
            if (key < (found < per_segment ? 0 : keys[found - 1]))
                found = cof_insert_nearest(j, key, found, per_segment,
                                           work->feature_of + work->count, keys);
        }
        for (; found > 0; found--, work->count++) {
            work->segment_of[work->count] = r;
            work->module_of[work->count] = fit->module_of[work->feature_of[work->count]];
        }
    }
}

static void list_members(imaging *work)
{
    const cof_coclustering *fit = work->fit;
    for (int64_t j = 0; j < fit->features; j++)
        work->starts[fit->module_of[j]]++;
    for (int k = 1; k <= fit->modules; k++)
        work->starts[k] += work->starts[k - 1];
    for (int32_t j = (int32_t)fit->features - 1; j >= 0; j--)
        work->members[--work->starts[fit->module_of[j]]] = j;
}

static double mean_of_known(const double *row, const int32_t *members, int count)
{
    double sums[2] = {0}, known = 0;
    for (int i = 0; i + 1 < count; i += 2)
        sums[0] += row[members[i]], sums[1] += row[members[i + 1]];
    double sum = sums[0] + sums[1] + (count % 2 ? row[members[count - 1]] : 0);
    if (!isnan(sum))
        return sum / count;
    sum = 0;
    for (int i = 0; i < count; i++)
        if (!isnan(row[members[i]]))
            sum += row[members[i]], known++;
    return sum / known;
}

/* `row` has room for all features, and `values` for all images. */
static void measure_pixel(const imaging *work, int32_t pixel, double *row, double *values)
{
    const cof_coclustering *fit = work->fit;
    const cof_preparation *preparation = &fit->model->preparation;
    for (int m = 0; m < preparation->modality_count; m++) {
        const cof_modality *modality = &preparation->modalities[m];
        int first = modality->first, end = first + modality->features;
        cof_matrix_row(&work->study->tables[m], pixel, row + first);
        for (int i = fit->modules; i < work->count; i++)
            if (work->feature_of[i] >= first && work->feature_of[i] < end)
                values[i] = row[work->feature_of[i]];
        double brightness =
            cof_recipe_apply(&modality->recipe, NULL, modality->features, row + first);
        double factor = brightness > 0 ? 1 / brightness : 1;
        for (int i = fit->modules; i < work->count; i++)
            if (work->feature_of[i] >= first && work->feature_of[i] < end)
                values[i] *= factor;
    }
    for (int k = 0; k < fit->modules; k++)
        values[k] = mean_of_known(row, work->members + work->starts[k],
                                  work->starts[k + 1] - work->starts[k]);
}

static bool measure_sites(const imaging *work, const cof_job *job)
{
    bool ok = true;
#pragma omp parallel num_threads(job->threads) reduction(&& : ok)
    {
        cof_pool pool = {0};
        double *row = COF_NEW(&pool, double, work->fit->features + work->count);
        double *values = row ? row + work->fit->features : NULL;
        ok = row != NULL;
#pragma omp for schedule(dynamic, SITES_PER_TASK)
        for (int32_t site = 0; site < work->sites.count; site++) {
            int32_t pixel = work->sites.rows[site];
            bool is_tissue = row && work->fit->segment_of[pixel] >= 0;
            if (is_tissue)
                measure_pixel(work, pixel, row, values);
            for (int64_t i = 0; i < work->count; i++)
                work->values[i * work->sites.count + site] = is_tissue ? values[i] : NAN;
        }
        cof_pool_free(&pool);
    }
    return ok;
}

/* The fit saw the data without each section's own mean, so its modules are shown that way too. */
static void centre_sections(const imaging *work, cof_pool *pool)
{
    const cof_dataset *pixels = &work->study->pixels;
    const int32_t *sections = pixels->points.sections;
    for (int64_t k = 0; sections && k < work->fit->modules; k++) {
        double *values = work->values + k * work->sites.count;
        double(*totals)[2] =
            cof_pool_allocate(pool, COF_MAX(pixels->section_count, 1), sizeof *totals);
        for (int32_t site = 0; totals && site < work->sites.count; site++) {
            double *total = totals[sections[work->sites.rows[site]]];
            if (!isnan(values[site]))
                total[0] += values[site], total[1]++;
        }
        for (int32_t site = 0; totals && site < work->sites.count; site++) {
            const double *total = totals[sections[work->sites.rows[site]]];
            values[site] -= total[0] / total[1];
        }
    }
}

static const char *feature_name(const cof_study *study, int64_t feature)
{
    const cof_saved_view *view = study->views;
    for (; feature >= view->recipe.columns; view++)
        feature -= view->recipe.columns;
    return view->features[feature];
}

static void add_table(cof_result *result, const imaging *work, cof_pool *pool)
{
    int64_t sites = work->sites.count;
    char *letters = COF_NEW(pool, char, (work->count * (sites + 1)));
    const char **texts = COF_NEW(pool, const char *, 2 * work->count);
    double(*ranges)[2] = cof_pool_allocate(pool, work->count, sizeof *ranges);
    if (pool->failed)
        return;
#pragma omp parallel for num_threads(result->job.threads)
    for (int64_t i = 0; i < work->count; i++) {
        cof_levels levels =
            cof_levels_of(work->values + i * sites, sites, false, letters + i * (sites + 1));
        ranges[i][0] = levels.low, ranges[i][1] = levels.high;
        texts[i] = work->feature_of[i] < 0 ? NULL : feature_name(work->study, work->feature_of[i]);
        texts[work->count + i] = levels.text;
    }
    cof_result_table(
        result, COF_IMAGES_FILE,
        COF_CSV_TABLE(work->count, {"module", .labels = work->module_of},
                      {"segment", .labels = work->segment_of}, {"feature", .texts = texts},
                      {.names = COF_FILES("low", "high"), .count = 2, .doubles = *ranges},
                      {"levels", .texts = texts + work->count}));
}

void cof_result_images(cof_result *result, const cof_coclustering *fit, const cof_study *study)
{
    cof_job_continues(&result->job, COF_DRAWING, 0);
    cof_pool pool = {0};
    int per_segment = fit->segments > MANY_SEGMENTS ? 1 : MARKERS_PER_SEGMENT;
    int most = fit->modules + per_segment * fit->segments;
    imaging work = {fit,
                    study,
                    .module_of = COF_NEW(&pool, int32_t, most),
                    .segment_of = COF_NEW(&pool, int32_t, most),
                    .feature_of = COF_NEW(&pool, int32_t, most),
                    .members = COF_NEW(&pool, int32_t, fit->features),
                    .starts = COF_NEW(&pool, int32_t, fit->modules + 1)};
    bool ok = !pool.failed;
    if (ok) {
        list_images(&work, per_segment);
        list_members(&work);
        ok = cof_sites_choose(&work.sites, &study->pixels.points, work.count, &pool) &&
             (work.values = COF_NEW(&pool, double, ((int64_t)work.count * work.sites.count))) &&
             measure_sites(&work, &result->job);
    }
    if (ok && fit->model->preparation.centre_sections)
        centre_sections(&work, &pool);
    if (ok)
        add_table(result, &work, &pool);
    cof_result_check_memory(result, !ok || pool.failed);
    cof_pool_free(&pool);
    cof_job_continues(&result->job, COF_DRAWING, 1);
}
