#include "workflow/segment_tables.h"

#include "base/order.h"

enum {
    MARKERS_PER_SEGMENT = 50
};

/* Per feature. `modalities` is NULL when there is only one. */
typedef struct feature_names {
    const char **features, **modalities;
} feature_names;

void cof_result_segments(cof_result *result, const cof_coclustering *fit, const cof_dataset *pixels)
{
    json_int_t sizes[1 + COF_MAX_CLUSTERS] = {0};
    for (int64_t row = 0; row < fit->pixels; row++)
        sizes[1 + fit->segment_of[row]]++;
    json_t *list = json_array();
    for (int r = 1; r <= fit->segments; r++)
        cof_result_check_memory(result, json_array_append_new(list, json_integer(sizes[r])));
    cof_result_set(result, "{si so sI}", "segments", fit->segments, "segment_sizes", list,
                   "background", sizes[0]);
    cof_result_table(
        result, COF_SEGMENTS_FILE,
        COF_CSV_TABLE(fit->pixels, {.points = &pixels->points},
                      {"segment", .labels = fit->segment_of}, {"id", .texts = pixels->ids},
                      {"section", .texts = pixels->section_names, .index = pixels->points.sections},
                      {"confidence", .floats = fit->pixel_confidence}));
}

static void add_markers(cof_result *result, const cof_coclustering *fit, feature_names names,
                        cof_pool *pool)
{
    int64_t most = (int64_t)fit->segments * MARKERS_PER_SEGMENT, count = 0;
    cof_keyed *raised = COF_NEW(pool, cof_keyed, fit->features);
    int32_t *segments = COF_NEW(pool, int32_t, most), *ranks = COF_NEW(pool, int32_t, most);
    int32_t *features = COF_NEW(pool, int32_t, most);
    double *effects = COF_NEW(pool, double, most), *means = COF_NEW(pool, double, most);
    for (int r = 0; r < fit->segments && !pool->failed; r++) {
        int64_t found = 0;
        for (int64_t j = 0; j < fit->features; j++)
            if (fit->effects[j * fit->segments + r] > 0)
                raised[found++] = (cof_keyed){-fit->effects[j * fit->segments + r], j};
        cof_sort_keyed(raised, found);
        for (int rank = 0; rank < found && rank < MARKERS_PER_SEGMENT; rank++, count++) {
            segments[count] = r;
            ranks[count] = rank;
            features[count] = (int32_t)raised[rank].index;
            effects[count] = -raised[rank].key;
            means[count] = fit->profiles[raised[rank].index * fit->segments + r];
        }
    }
    cof_result_table(result, "markers.csv",
                     COF_CSV_TABLE(count, {"segment", .labels = segments},
                                   {"rank", .labels = ranks},
                                   {"feature", .texts = names.features, .index = features},
                                   {"effect", .doubles = effects}, {"mean", .doubles = means},
                                   {"module", .labels = fit->module_of, .index = features},
                                   {"modality", .texts = names.modalities, .index = features}));
}

static void add_starts(cof_result *result, const cof_coclustering *fit, cof_pool *pool)
{
    static const char *const names[] = {"objective", "iterations", "pixel_rand", "pixel_ari",
                                        "feature_rand"};
    int count = fit->options.starts;
    double(*rows)[5] = cof_pool_allocate(pool, count, sizeof *rows);
    for (int i = 0; rows && i < count; i++) {
        const cof_start *start = &fit->starts[i];
        rows[i][0] = start->objective, rows[i][1] = start->iterations;
        rows[i][2] = start->pixel_rand, rows[i][3] = start->pixel_adjusted_rand;
        rows[i][4] = start->feature_rand;
    }
    cof_result_table(result, "starts.csv",
                     COF_CSV_TABLE(count, {"start", .row_numbers = true},
                                   {.names = names, .count = 5, .doubles = (double *)rows}));
}

static void add_candidates(cof_result *result, const cof_coclustering *fit,
                           const cof_saved_view *views, int view_count, cof_pool *pool)
{
    int count = fit->candidate_count;
    const char **kinds = COF_NEW(pool, const char *, count);
    const char **modalities = COF_NEW(pool, const char *, count);
    int64_t *counts = COF_NEW(pool, int64_t, count);
    double *criteria = COF_NEW(pool, double, count), *agreements = COF_NEW(pool, double, count);
    for (int i = 0; i < count && !pool->failed; i++) {
        const cof_candidate *candidate = &fit->candidates[i];
        kinds[i] = candidate->modality < 0 ? "segments" : "modules";
        modalities[i] = candidate->modality < 0 ? NULL : views[candidate->modality].name;
        counts[i] = candidate->count;
        criteria[i] = candidate->criterion;
        agreements[i] = candidate->agreement;
    }
    cof_result_table(
        result, "candidates.csv",
        COF_CSV_TABLE(count, {"clusters", .texts = kinds}, {"count", .integers = counts},
                      {"criterion", .doubles = criteria}, {"agreement", .doubles = agreements},
                      {"modality", .texts = view_count > 1 ? modalities : NULL}));
}

void cof_result_modules(cof_result *result, const cof_coclustering *fit,
                        const cof_saved_view *views, int view_count)
{
    cof_pool pool = {0};
    feature_names names = {COF_NEW(&pool, const char *, fit->features),
                           view_count > 1 ? COF_NEW(&pool, const char *, fit->features) : NULL};
    for (int64_t m = 0, at = 0; m < view_count && !pool.failed; m++)
        for (int64_t j = 0; j < views[m].recipe.columns; j++, at++) {
            names.features[at] = views[m].features[j];
            if (names.modalities)
                names.modalities[at] = views[m].name;
        }
    cof_result_table(result, "modules.csv",
                     COF_CSV_TABLE(fit->features, {"feature", .texts = names.features},
                                   {"module", .labels = fit->module_of},
                                   {"confidence", .floats = fit->feature_confidence},
                                   {"modality", .texts = names.modalities}));
    cof_result_table(result, "means.csv",
                     COF_CSV_TABLE(fit->modules, {"module", .row_numbers = true},
                                   {"segment", .count = fit->segments, .doubles = fit->means}));
    cof_result_table(result, "profiles.csv",
                     COF_CSV_TABLE(fit->features, {"feature", .texts = names.features},
                                   {"segment", .count = fit->segments, .doubles = fit->profiles},
                                   {"effect", .count = fit->segments, .doubles = fit->effects},
                                   {"modality", .texts = names.modalities}));
    add_markers(result, fit, names, &pool);
    if (fit->starts)
        add_starts(result, fit, &pool);
    if (fit->candidate_count > 0)
        add_candidates(result, fit, views, view_count, &pool);
    cof_result_check_memory(result, pool.failed);
    cof_pool_free(&pool);
}
