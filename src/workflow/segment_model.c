#include "workflow/segment_model.h"

#include "base/error.h"
#include "spatial/regression.h"

#include <math.h>

void cof_result_segment_model(cof_result *result, const cof_segment_model *model,
                              cof_saved_view *views)
{
    const cof_preparation *preparation = &model->preparation;
    json_t *levels = json_array();
    for (int m = 0; m < preparation->modality_count; m++) {
        const cof_modality *modality = &preparation->modalities[m];
        views[m].recipe = modality->recipe;
        cof_result_check_memory(
            result, json_array_append_new(levels, json_pack("{sf sf}", "centre", modality->centre,
                                                            "unit", modality->unit)));
    }
    cof_result_views(result, views, preparation->modality_count);
    cof_result_set(result, "{s{si sb sb sb ss sf sf si sf so}}", "model", "signals", model->signals,
                   "centre_sections", preparation->centre_sections, "calm_outliers",
                   preparation->calm_outliers, "uses_covariance", model->uses_covariance, "kernel",
                   cof_kernel_names()[model->covariance.kernel], "phi", model->covariance.phi,
                   "nugget", model->covariance.nugget, "neighbours", model->neighbours, "smoothing",
                   model->smoothing, "levels", levels);
    cof_result_table(result, COF_MODEL_FEATURES_FILE,
                     COF_CSV_TABLE(model->features, {"signal", .labels = model->signal_of},
                                   {"weight", .doubles = model->feature_weights}));
    cof_result_table(result, COF_MODEL_SIGNALS_FILE,
                     COF_CSV_TABLE((int64_t)model->segments * model->signals,
                                   {"mean", .doubles = model->means},
                                   {"weight", .doubles = model->weights}));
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

static double *finite_column(cof_folder *folder, const cof_table *table, const char *name,
                             int64_t rows)
{
    const double *numbers = cof_saved_numbers(folder, table, name);
    bool whole = numbers && table->rows == rows;
    for (int64_t row = 0; whole && row < rows; row++)
        whole = isfinite(numbers[row]);
    cof_saved_require(folder, whole, name);
    return (double *)numbers;
}

cof_status cof_saved_segment_model(cof_folder *folder, cof_segment_model *model,
                                   const cof_saved_view **views, cof_pool *pool, cof_error *error)
{
    *model = (cof_segment_model){0};
    cof_preparation *preparation = &model->preparation;
    cof_covariance *covariance = &model->covariance;
    int centre_sections = 0, calm_outliers = 0, uses_covariance = 0;
    const char *kernel = NULL;
    json_t *levels = NULL;
    cof_saved_unpack(folder, folder->summary, "{si s{si sb sb sb ss sF sF si sF so}}", "segments",
                     &model->segments, "model", "signals", &model->signals, "centre_sections",
                     &centre_sections, "calm_outliers", &calm_outliers, "uses_covariance",
                     &uses_covariance, "kernel", &kernel, "phi", &covariance->phi, "nugget",
                     &covariance->nugget, "neighbours", &model->neighbours, "smoothing",
                     &model->smoothing, "levels", &levels);
    covariance->kernel = cof_saved_choice(folder, kernel, cof_kernel_names());
    preparation->centre_sections = centre_sections;
    preparation->calm_outliers = calm_outliers;
    model->uses_covariance = uses_covariance;
    bool has_noise = covariance->phi > 0 && covariance->nugget >= 0 && covariance->nugget <= 1;
    cof_saved_require(folder,
                      model->segments > 0 && model->segments <= COF_MAX_CLUSTERS &&
                          model->signals > 0 && model->neighbours >= 0 &&
                          model->neighbours <= COF_MOST_NEIGHBOURS && model->smoothing >= 0 &&
                          (has_noise || !uses_covariance),
                      "model");
    if (!(*views = cof_saved_views(folder, &preparation->modality_count)))
        return cof_saved_status(folder, error);
    if (!(preparation->modalities = COF_NEW(pool, cof_modality, preparation->modality_count)))
        return COF_FAIL_MEMORY(error);
    read_modalities(folder, levels, *views, model);
    const cof_table *features = cof_saved_table(folder, COF_MODEL_FEATURES_FILE);
    const cof_table *signals = cof_saved_table(folder, COF_MODEL_SIGNALS_FILE);
    int64_t size = (int64_t)model->segments * model->signals;
    model->signal_of = cof_saved_labels(folder, features, "signal", model->signals, pool);
    model->feature_weights = finite_column(folder, features, "weight", model->features);
    model->means = finite_column(folder, signals, "mean", size);
    model->weights = finite_column(folder, signals, "weight", size);
    return cof_saved_status(folder, error);
}
