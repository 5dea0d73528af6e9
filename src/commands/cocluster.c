#include "workflow/cocluster.h"

#include "commands/study_options.h"
#include "spatial/regression.h"

#include <ctype.h>
#include <string.h>

static void add_options(cof_call *call, cof_cocluster_options *options, const char **steps)
{
    cof_covariance *covariance = &options->covariance;
    COF_CALL_OPTIONS(call, "Model",
                     {"segments", "R", "groups of pixels", .count_or_auto = &options->segments,
                      .min = 1, .max = COF_MAX_CLUSTERS},
                     {"modules", "K", "groups of features, per modality",
                      .count_or_auto = &options->modules, .min = 1, .max = COF_MAX_CLUSTERS},
                     {"smoothing", "B",
                      "how strongly neighbours prefer one segment; 0 is not at all",
                      .real = &options->smoothing, .max = 1e6},
                     {"max-segments", "R", "the most that auto considers",
                      .integer = &options->max_segments, .min = 1, .max = COF_MAX_CLUSTERS},
                     {"centre-sections", NULL, "remove each section's own mean from every feature",
                      .flag = &options->centre_sections},
                     {"method", NULL, "the default model, or a published one",
                      .choice = &options->method, .choices = cof_method_names()},
                     {"starts", "N", "fits to choose the best from",
                      .count_or_auto = &options->starts, .min = 1, .max = 100000},
                     {"max-iterations", "N", "the most sweeps of one start",
                      .integer = &options->max_iterations, .min = 1});
    COF_CALL_OPTIONS(call, "Noise, for spatial and trifase",
                     {"phi", "F", "the range of its correlation, in neighbour spacings",
                      .real_or_auto = &covariance->phi, .above_min = true, .max = 1e5},
                     {"nugget", "S", "its share without correlation; for trifase, auto is 0",
                      .real_or_auto = &covariance->nugget, .max = 1},
                     {"kernel", NULL, "how the correlation falls with distance",
                      .choice = &covariance->kernel, .choices = cof_kernel_names()},
                     {"precision", NULL,
                      "the inverse correlation: exact costs the cube of the pixels",
                      .choice = &options->precision, .choices = cof_precision_names()},
                     {"neighbours", "N", "per pixel, for the sparse precision",
                      .count_or_auto = &options->neighbours, .min = 1, .max = COF_MOST_NEIGHBOURS});
    COF_CALL_OPTIONS(
        call, "Published methods",
        {"steps", "F,P",
         "trifase's steps for features (C or S) and for pixels (C, S or A): classification, "
         "stochastic or approximate",
         .text = steps},
        {"pixel-locality", "A", "lp-fnmtf's weight of the pixel graph",
         .real_or_auto = &options->pixel_locality},
        {"feature-locality", "B", "lp-fnmtf's weight of the feature graph",
         .real_or_auto = &options->feature_locality});
}

static cof_status parse_steps(const char *text, cof_cocluster_options *options, cof_error *error)
{
    static const char letters[] = COF_STEP_LETTERS;
    cof_step steps[2];
    int count = 0;
    bool known = true;
    for (const char *at = text; *at && known; at++) {
        const char *letter = strchr(letters, toupper((unsigned char)*at));
        known = letter ? count < 2 : strchr("(, )", *at) != NULL;
        if (letter && known)
            steps[count++] = (cof_step)(letter - letters);
    }
    if (!known || count != 2 || steps[0] == COF_STEP_APPROXIMATE)
        return COF_FAIL(error, COF_BAD_CALL,
                        "--steps is one of C,C C,S C,A S,C S,S and S,A, not '%s'", text);
    options->feature_step = steps[0];
    options->pixel_step = steps[1];
    return COF_OK;
}

static cof_status check_method(const cof_call *call, const cof_cocluster_options *options,
                               cof_error *error)
{

    bool spatial = options->method == COF_METHOD_SPATIAL;
    bool trifase = options->method == COF_METHOD_TRIFASE;
    bool local = options->method == COF_METHOD_LP_FNMTF;
    cof_status status =
        cof_call_only(call, COF_OK, spatial, "smoothing", "--method spatial", error);
    status = cof_call_only(call, status, trifase, "steps", "--method trifase", error);
    status = cof_call_only(call, status, local, "pixel-locality", "--method lp-fnmtf", error);
    return cof_call_only(call, status, local, "feature-locality", "--method lp-fnmtf", error);
}

/* A script that compares the methods may pass the same --phi to all. */
static void warn_of_unused_noise(const cof_call *call, cof_method method)
{
    static const char *const names[] = {"phi", "nugget", "kernel", "precision", "neighbours", NULL};
    for (const char *const *name = names; *name && method > COF_METHOD_TRIFASE; name++)
        if (cof_call_given(call, *name))
            cof_job_say(&(cof_job){.run = call->run}, COF_WARNING,
                        "--%s has no effect: %s takes the noise as independent", *name,
                        cof_method_names()[method]);
}

static cof_status run(cof_call *call, cof_error *error)
{
    cof_cocluster_options options;
    cof_cocluster_options_init(&options);
    cof_study_files files = {0};
    const char *steps = "C,A";
    add_options(call, &options, &steps);
    cof_call_preprocessing_options(call, &options.preprocessing);
    cof_call_study_options(call, &files);
    cof_call_output_options(call);
    cof_status status = cof_call_parse(call, error);
    if (status == COF_OK)
        status = check_method(call, &options, error);
    if (status == COF_OK)
        status = parse_steps(steps, &options, error);
    if (status != COF_OK)
        return status;
    warn_of_unused_noise(call, options.method);
    files.inputs = call->inputs;
    status = cof_cocluster_files(&files, options, &call->output, &call->run, error);
    if (status == COF_OK)
        call->outcome = cof_pool_format(
            &call->pool, "%.0f segments and %.0f modules, fitted in %.2g s; see report.html",
            cof_call_figure(call, "segments"), cof_call_figure(call, "modules"),
            cof_call_figure(call, "fit_seconds"));
    return status;
}

const cof_command cof_command_cocluster = {
    .name = "cocluster",
    .summary = "Group an image's pixels into segments and its features into modules",
    .arguments = "INPUT...",
    .description = "Each input has a row per pixel, with the coordinates x and y (and perhaps z), "
                   "and a column per feature. Several inputs are sections of one study. The "
                   "defaults need no tuning.",
    .examples =
        "cofactor cocluster tissue.csv.gz -o out\n"
        "cofactor cocluster left.csv right.csv --segments 7 --mask auto -o both\n"
        "cofactor cocluster tissue.csv --method trifase --segments 6 --modules 10 --phi 2 -o paper",
    .min_inputs = 1,
    .max_inputs = COF_ANY_NUMBER,
    .run = run,
};
