/* From the files of a study to a result folder with its segments and modules. */
#include "workflow/cocluster.h"

#include "base/error.h"
#include "cocluster/options.h"
#include "workflow/project.h"
#include "workflow/segment_images.h"
#include "workflow/segment_model.h"
#include "workflow/segment_tables.h"

static json_t *count_or_auto(int count)
{
    return count == COF_AUTO ? json_string("auto") : json_integer(count);
}

static json_t *real_or_auto(double value)
{
    return value == COF_ESTIMATE ? json_string("auto") : json_real(value);
}

static void record_masks(cof_result *result, const cof_study_files *files)
{
    json_t *masks = json_array();
    for (const char *const *mask = files->masks; mask && *mask; mask++)
        cof_result_check_memory(result, json_array_append_new(masks, cof_json_text(*mask)));
    cof_result_options(result, "{so}", "mask", masks);
}

static void record_options(cof_result *result, const cof_cocluster_options *asked,
                           const cof_cocluster_options *used)
{
    cof_result_options(result, "{ss so so si si si sb}", "method", cof_method_names()[used->method],
                       "segments", count_or_auto(asked->segments), "modules",
                       count_or_auto(asked->modules), "max_segments", used->max_segments, "starts",
                       used->starts, "max_iterations", used->max_iterations, "centre_sections",
                       used->centre_sections);
    cof_result_preprocessing(result, &used->preprocessing);
    bool is_spatial = used->method == COF_METHOD_SPATIAL;
    if (is_spatial || used->method == COF_METHOD_TRIFASE)
        cof_result_options(
            result, "{ss so so ss si}", "kernel", cof_kernel_names()[used->covariance.kernel],
            "phi", real_or_auto(asked->covariance.phi), "nugget",
            real_or_auto(is_spatial ? asked->covariance.nugget : used->covariance.nugget),
            "precision", cof_precision_names()[used->precision], "neighbours", used->neighbours);
    if (is_spatial)
        cof_result_options(result, "{sf}", "smoothing", used->smoothing);
    const char steps[] = {COF_STEP_LETTERS[used->feature_step], ',',
                          COF_STEP_LETTERS[used->pixel_step], '\0'};
    if (used->method == COF_METHOD_TRIFASE)
        cof_result_options(result, "{ss}", "steps", steps);
    if (used->method == COF_METHOD_LP_FNMTF)
        cof_result_options(result, "{sf sf}", "pixel_locality", used->pixel_locality,
                           "feature_locality", used->feature_locality);
}

static void record_fit(cof_result *result, const cof_coclustering *fit, int modalities)
{
    const cof_covariance *covariance = &fit->options.covariance;
    cof_result_set(result, "{si so so so so si sb}", "modules", fit->modules, "tau",
                   cof_json_real(fit->tau), "phi", cof_json_real(covariance->phi), "nugget",
                   cof_json_real(covariance->nugget), "objective", cof_json_real(fit->objective),
                   "iterations", fit->iterations, "converged", fit->converged);
    if (modalities > 1)
        cof_result_set(result, "{so}", "modality_tau",
                       cof_json_reals(fit->modality_tau, modalities));
}

cof_status cof_cocluster_files(const cof_study_files *files, cof_cocluster_options options,
                               const cof_output_options *output, const cof_run *run,
                               cof_error *error)
{
    cof_result result = {0};
    cof_study study = {0};
    cof_coclustering *fit = NULL;
    options.tissue.modality_count = files->modalities != NULL;
    cof_status status = cof_cocluster_options_check(&options, error);
    if (status == COF_OK)
        status = cof_result_start(&result, "cocluster",
                                  COF_FILES(COF_SEGMENTS_FILE, COF_MODULE_FILES, COF_VIEWS_FILE,
                                            COF_MODEL_FEATURES_FILE, COF_MODEL_SEGMENTS_FILE,
                                            COF_IMAGES_FILE, COF_SPECTRUM_FILE),
                                  output, run, error);
    if (status == COF_OK)
        status = cof_study_read(&study, files, NULL, 0, &result, error);
    if (status != COF_OK)
        goto out;
    options.tissue = study.tissue;
    double started = cof_seconds();
    status = cof_cocluster(study.tables, &study.pixels.points, &options, &result.run, &fit, error);
    double seconds = cof_seconds() - started;
    if (status == COF_BAD_INPUT)
        cof_study_explain(&study, options.method == COF_METHOD_SPATIAL, &result.job, error);
    if (status != COF_OK)
        goto out;
    record_options(&result, &options, &fit->options);
    record_masks(&result, files);
    cof_result_segments(&result, fit, &study.pixels);
    record_fit(&result, fit, study.modalities);
    cof_result_modules(&result, fit, study.views, study.modalities);
    cof_result_segment_model(&result, fit->model, study.views);
    cof_result_images(&result, fit, &study);
    cof_result_spectrum(&result, fit, &study);
    status = cof_result_commit(&result, seconds, error);
out:
    cof_coclustering_free(fit);
    cof_study_free(&study);
    cof_result_free(&result);
    return status;
}

cof_status cof_project_segments(cof_folder *fit, const cof_projection *request, cof_result *result,
                                cof_error *error)
{
    cof_pool pool = {0};
    cof_study study = {0};
    cof_coclustering *labelled = NULL;
    cof_segment_model model;
    const cof_saved_view *views;
    cof_status status = cof_saved_segment_model(fit, &model, &views, &pool, error);
    if (status == COF_OK)
        status = cof_study_read(&study, &request->files, views, model.preparation.modality_count,
                                result, error);
    if (status != COF_OK)
        goto out;
    double started = cof_seconds();
    status = cof_cocluster_project(&model, study.tables, &study.pixels.points, &study.tissue,
                                   &result->run, &labelled, error);
    double seconds = cof_seconds() - started;
    if (status == COF_BAD_INPUT)
        cof_study_explain(&study, true, &result->job, error);
    if (status != COF_OK)
        goto out;
    record_masks(result, &request->files);
    cof_result_segments(result, labelled, &study.pixels);
    status = cof_result_commit(result, seconds, error);
out:
    cof_coclustering_free(labelled);
    cof_study_free(&study);
    cof_pool_free(&pool);
    return status;
}
