#include "workflow/segment_model.h"

#include "base/error.h"
#include "spatial/regression.h"

#include <math.h>

void cof_result_segment_model(cof_result *result, const cof_segment_model *model,
                              cof_saved_view *views)
{
    const cof_preparation *preparation = &model->preparation;
    const cof_lens *lens = &model->lens;
    int width = lens->directions.width;
    json_t *levels = json_array();
    for (int m = 0; m < preparation->modality_count; m++) {
        const cof_modality *modality = &preparation->modalities[m];
        views[m].recipe = modality->recipe;
        cof_result_check_memory(
            result, json_array_append_new(levels, json_pack("{sf sf}", "centre", modality->centre,
                                                            "unit", modality->unit)));
    }
    cof_result_views(result, views, preparation->modality_count);
    cof_result_set(result, "{s{si sb sb so ss sf sf si sf so}}", "model", "signals", model->signals,
                   "centre_sections", preparation->centre_sections, "calm_outliers",
                   preparation->calm_outliers, "lens_centre", cof_json_reals(lens->centre, width),
                   "kernel", cof_kernel_names()[model->covariance.kernel], "phi",
                   model->covariance.phi, "nugget", model->covariance.nugget, "neighbours",
                   model->neighbours, "smoothing", model->smoothing, "levels", levels);
    cof_result_table(result, COF_MODEL_FEATURES_FILE,
                     COF_CSV_TABLE(model->features, {"signal", .labels = model->signal_of},
                                   {"weight", .doubles = model->feature_weights},
                                   {"direction", .count = width, .stride = lens->directions.stride,
                                    .floats = lens->directions.values}));
    cof_result_table(result, COF_MODEL_SEGMENTS_FILE,
                     COF_CSV_TABLE(model->segments,
                                   {"mean", .count = model->signals, .doubles = model->means},
                                   {"weight", .count = model->signals, .doubles = model->weights},
                                   {"lens_mean", .count = width, .doubles = lens->means},
                                   {"lens_weight", .count = width, .doubles = lens->weights}));
}

static void read_modalities(cof_folder *folder, json_t *levels, const cof_saved_view *views,
                            cof_segment_model *model)
{
    for (int m = 0; m < model->preparation.modality_count; m++) {
        cof_modality *modality = &model->preparation.modalities[m];
        *modality = (cof_modality){.first = model->features,
                                   .features = (int)views[m].recipe.columns,
                                   .recipe = views[m].recipe};
        model->features += modality->features;
        cof_saved_unpack(folder, json_array_get(levels, m), "{sF sF}", "centre", &modality->centre,
                         "unit", &modality->unit);
        cof_saved_require(folder,
                          modality->unit > 0 && views[m].recipe.centres && views[m].recipe.factors,
                          "levels");
    }
}

static double *require_finite(cof_folder *folder, const double *numbers, int64_t count)
{
    bool finite = numbers;
    for (int64_t i = 0; finite && i < count; i++)
        finite = isfinite(numbers[i]);
    cof_saved_require(folder, finite, "the model's numbers");
    return (double *)numbers;
}

static double *finite_matrix(cof_folder *folder, const cof_table *table, const char *prefix,
                             int count, cof_pool *pool)
{
    return require_finite(folder, cof_saved_matrix(folder, table, prefix, count, pool),
                          table->rows * count);
}

static void read_lens(cof_folder *folder, const json_t *centre, const cof_table *features,
                      const cof_table *signals, cof_lens *lens, cof_pool *pool)
{
    int width = (int)json_array_size(centre);
    const double *directions = finite_matrix(folder, features, "direction", width, pool);
    if (width == 0 || !directions)
        return;
    *lens = (cof_lens){cof_skinny_new(pool, features->rows, width), COF_NEW(pool, double, width),
                       true, finite_matrix(folder, signals, "lens_mean", width, pool),
                       finite_matrix(folder, signals, "lens_weight", width, pool)};
    for (int k = 0; k < width && !pool->failed; k++) {
        lens->centre[k] = json_number_value(json_array_get(centre, k));
        for (int64_t i = 0; i < features->rows; i++)
            cof_skinny_row(&lens->directions, i)[k] = (float)directions[i * width + k];
    }
}

cof_status cof_saved_segment_model(cof_folder *folder, cof_segment_model *model,
                                   const cof_saved_view **views, cof_pool *pool, cof_error *error)
{
    *model = (cof_segment_model){0};
    cof_preparation *preparation = &model->preparation;
    cof_covariance *covariance = &model->covariance;
    int centre_sections = 0, calm_outliers = 0;
    const char *kernel = NULL;
    json_t *levels = NULL, *centre = NULL;
    cof_saved_unpack(folder, folder->summary, "{si s{si sb sb so ss sF sF si sF so}}", "segments",
                     &model->segments, "model", "signals", &model->signals, "centre_sections",
                     &centre_sections, "calm_outliers", &calm_outliers, "lens_centre", &centre,
                     "kernel", &kernel, "phi", &covariance->phi, "nugget", &covariance->nugget,
                     "neighbours", &model->neighbours, "smoothing", &model->smoothing, "levels",
                     &levels);
    covariance->kernel = cof_saved_choice(folder, kernel, cof_kernel_names());
    preparation->centre_sections = centre_sections;
    preparation->calm_outliers = calm_outliers;

    bool has_noise = covariance->phi > 0 && covariance->nugget >= 0 && covariance->nugget <= 1;
    cof_saved_require(folder,
                      model->segments > 0 && model->segments <= COF_MAX_CLUSTERS &&
                          model->signals > 0 && model->neighbours >= 0 &&
                          model->neighbours <= COF_MOST_NEIGHBOURS && model->smoothing >= 0 &&
                          (has_noise || json_array_size(centre) == 0),
                      "model");
    if (!(*views = cof_saved_views(folder, &preparation->modality_count)))
        return cof_saved_status(folder, error);
    if (!(preparation->modalities = COF_NEW(pool, cof_modality, preparation->modality_count)))
        return COF_FAIL_MEMORY(error);
    read_modalities(folder, levels, *views, model);
    const cof_table *features = cof_saved_table(folder, COF_MODEL_FEATURES_FILE);
    const cof_table *signals = cof_saved_table(folder, COF_MODEL_SEGMENTS_FILE);
    if (!cof_saved_require(folder,
                           features && signals && features->rows == model->features &&
                               signals->rows == model->segments,
                           "the model's tables") ||
        !features || !signals)
        return cof_saved_status(folder, error);
    model->signal_of = cof_saved_labels(folder, features, "signal", model->signals, pool);
    model->feature_weights =
        require_finite(folder, cof_saved_numbers(folder, features, "weight"), model->features);
    model->means = finite_matrix(folder, signals, "mean", model->signals, pool);
    model->weights = finite_matrix(folder, signals, "weight", model->signals, pool);
    read_lens(folder, centre, features, signals, &model->lens, pool);
    cof_status status = cof_saved_status(folder, error);
    return status == COF_OK && pool->failed ? COF_FAIL_MEMORY(error) : status;
}
