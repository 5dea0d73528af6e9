#include "cocluster/options.h"

#include "base/error.h"
#include "spatial/regression.h"

#include <math.h>

enum {
    EXACT_BY_DEFAULT = 2000,
    EXACT_AT_MOST = 15000,
    MOST_STARTS = 100000
};

const char *const *cof_method_names(void)
{
    static const char *const names[] = {"spatial", "trifase", "fnmtf", "lp-fnmtf", "kmeans", NULL};
    return names;
}

void cof_cocluster_options_init(cof_cocluster_options *options)
{
    *options = (cof_cocluster_options){
        .size = sizeof *options,
        .max_segments = 16,
        .max_iterations = 200,
        .covariance = {COF_KERNEL_EXPONENTIAL, COF_ESTIMATE, COF_ESTIMATE},
        .smoothing = 3,
        .pixel_step = COF_STEP_APPROXIMATE,
        .pixel_locality = COF_ESTIMATE,
        .feature_locality = COF_ESTIMATE,
    };
}

typedef struct range {
    const char *name;
    double value, least, most;
    bool may_be_estimated;
} range;

cof_status cof_cocluster_options_check(const cof_cocluster_options *options, cof_error *error)
{
    cof_status status = cof_check_options(options->size, sizeof *options, error);
    if (status != COF_OK)
        return status;
    const range ranges[] = {
        {"method", options->method, 0, COF_METHOD_KMEANS, false},
        {"segments", options->segments, 0, COF_MAX_CLUSTERS, false},
        {"modules", options->modules, 0, COF_MAX_CLUSTERS, false},
        {"max_segments", options->max_segments, 1, COF_MAX_CLUSTERS, false},
        {"starts", options->starts, 0, MOST_STARTS, false},
        {"max_iterations", options->max_iterations, 1, INT32_MAX, false},
        {"kernel", options->covariance.kernel, 0, COF_KERNEL_GAUSSIAN, false},
        {"phi", options->covariance.phi, 1e-9, 1e5, true},
        {"nugget", options->covariance.nugget, 0, 1, true},
        {"precision", options->precision, 0, COF_PRECISION_SPARSE, false},
        {"neighbours", options->neighbours, 0, COF_MOST_NEIGHBOURS, false},
        {"smoothing", options->smoothing, 0, 1e6, false},
        {"feature_step", options->feature_step, 0, COF_STEP_STOCHASTIC, false},
        {"pixel_step", options->pixel_step, 0, COF_STEP_APPROXIMATE, false},
        {"pixel_locality", options->pixel_locality, 0, 1e300, true},
        {"feature_locality", options->feature_locality, 0, 1e300, true},
    };
    for (const range *each = ranges; each < ranges + sizeof ranges / sizeof *ranges; each++)
        if (!(each->value >= each->least && each->value <= each->most) &&
            !(each->may_be_estimated && each->value == COF_ESTIMATE))
            return COF_FAIL(error, COF_BAD_CALL, "%s is %g; give %g to %g", each->name, each->value,
                            each->least, each->most);
    if (options->method != COF_METHOD_SPATIAL && options->tissue.modality_count > 0)
        return COF_FAIL(error, COF_BAD_CALL, "several modalities need --method spatial");
    return COF_OK;
}

static cof_status check_counts(const cof_cocluster_options *options, const cof_image *image,
                               cof_error *error)
{
    if (options->segments > image->data.rows)
        return COF_FAIL(error, COF_BAD_INPUT,
                        "%d segments were asked for, but there are only %d pixels; ask for fewer",
                        options->segments, (int)image->data.rows);
    for (int number = 0; number < image->preparation.modality_count; number++)
        if (options->modules > image->preparation.modalities[number].features) {
            cof_error_set(
                error, "%d modules were asked for, but there are only %d features; ask for fewer",
                options->modules, image->preparation.modalities[number].features);
            cof_blame_modality(image, number, error);
            return COF_BAD_INPUT;
        }
    if (image->data.rows == 1)
        return COF_FAIL(error, COF_BAD_INPUT, "there is only one pixel to segment");
    if (options->precision == COF_PRECISION_EXACT && image->data.rows > EXACT_AT_MOST)
        return COF_FAIL(error, COF_BAD_INPUT,
                        "the exact precision takes at most %d pixels, and there are %d; use "
                        "--precision sparse, with more --neighbours if need be",
                        EXACT_AT_MOST, (int)image->data.rows);
    return COF_OK;
}

/* Small images have the most local optima per pixel, and the cheapest starts. */
static int usual_starts(cof_method method, int64_t pixels)
{
    if (method != COF_METHOD_SPATIAL)
        return method == COF_METHOD_KMEANS ? 10 : 50;
    return pixels < 6000 ? 24 : pixels < 12000 ? 12 : pixels < 20000 ? 8 : 4;
}

cof_status cof_cocluster_options_resolve(cof_cocluster_options *options, const cof_image *image,
                                         cof_error *error)
{

    bool is_spatial = options->method == COF_METHOD_SPATIAL;
    bool is_trifase = options->method == COF_METHOD_TRIFASE;
    if (options->starts == COF_AUTO)
        options->starts = usual_starts(options->method, image->data.rows);
    /* The means of a small image rest on few borders, where the approximation is at its worst. */
    bool is_small = image->data.rows <= EXACT_BY_DEFAULT;
    if (options->neighbours == COF_AUTO)
        options->neighbours = cof_usual_neighbours(&image->layout) * (is_small ? 2 : 1);
    if (options->precision == COF_PRECISION_AUTO)
        options->precision = is_trifase && is_small ? COF_PRECISION_EXACT : COF_PRECISION_SPARSE;
    if (is_trifase && options->covariance.nugget < 0)
        options->covariance.nugget = 0;
    if (!is_trifase) {
        options->feature_step = COF_STEP_CLASSIFY;
        options->pixel_step = is_spatial ? COF_STEP_CLASSIFY : COF_STEP_APPROXIMATE;
    }
    if (!is_spatial && !is_trifase) {
        options->covariance = (cof_covariance){COF_KERNEL_EXPONENTIAL, 0, 1};
        options->precision = COF_PRECISION_SPARSE;
    }
    if (!is_spatial)
        options->smoothing = 0;
    options->preprocessing = image->preparation.modalities->recipe.steps;
    options->modality_preprocessing = NULL;
    options->tissue.mask = NULL;
    options->tissue.modalities = NULL;
    return check_counts(options, image, error);
}
