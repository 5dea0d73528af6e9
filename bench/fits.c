/* Co-cluster simulated images without any file in between. Each line of standard input is a JSON
 * object that describes an image and a fit; each line of output holds that fit's measurements. */
#include "base/error.h"
#include "base/job.h"
#include "cofactor/agreement.h"
#include "cofactor/cocluster.h"
#include "cofactor/simulate.h"

#include <jansson.h>
#include <string.h>
#include <time.h>

/* A start whose Rand indices with the best one reach this has found the same solution. */
static const double SAME_SOLUTION = 0.99;

/* The last image, kept because consecutive fits usually share one. */
typedef struct image_cache {
    json_t *description;
    cof_simulation *image;
} image_cache;

/* When a single start reported each iteration, after its first report, which precedes the set-up.
 */
typedef struct laps {
    int reports;
    double first, last;
} laps;

static bool note_lap(void *context, const char *stage, __attribute__((unused)) double fraction)
{
    laps *of = context;
    if (strcmp(stage, "fitting") == 0) {
        of->last = cof_seconds();
        of->first = ++of->reports == 2 ? of->last : of->first;
    }
    return true;
}

static int position(const char *word, const char *const *words)
{
    for (int i = 0; words[i]; i++)
        if (strcmp(word, words[i]) == 0)
            return i;
    return -1;
}

static cof_status make_image(image_cache *cache, json_t *description, int threads, cof_error *error)
{
    if (json_equal(cache->description, description))
        return COF_OK;
    cof_simulate_options options;
    cof_simulate_options_init(&options);
    const char *design;
    int pixels, seed, independent = 0;
    json_error_t problem;
    if (json_unpack_ex(description, &problem, JSON_STRICT, "{ss si si si s?b s?F}", "design",
                       &design, "pixels", &pixels, "features", &options.features, "seed", &seed,
                       "independent", &independent, "signal", &options.signal) != 0)
        return COF_FAIL(error, COF_BAD_CALL, "%s", problem.text);
    options.design = position(design, cof_design_names());
    options.pixels = pixels;
    options.independent = independent;
    json_decref(cache->description);
    cache->description = json_incref(description);
    cof_simulation_free(cache->image);
    return cof_simulate(&options, &(cof_run){seed, .threads = threads}, &cache->image, error);
}

static cof_status read_fit(json_t *description, cof_cocluster_options *options, cof_error *error)
{
    static const char *const steps[] = {"C", "S", "A", NULL};
    cof_cocluster_options_init(options);
    const char *method, *feature_step = NULL, *pixel_step = NULL;
    int raw = 0;
    json_error_t problem;
    if (json_unpack_ex(description, &problem, JSON_STRICT, "{ss si si s?[ss] s?F s?i s?i s?b}",
                       "method", &method, "modules", &options->modules, "segments",
                       &options->segments, "steps", &feature_step, &pixel_step, "phi",
                       &options->covariance.phi, "starts", &options->starts, "max_iterations",
                       &options->max_iterations, "raw", &raw) != 0)
        return COF_FAIL(error, COF_BAD_CALL, "%s", problem.text);
    options->method = position(method, cof_method_names());
    if (feature_step && pixel_step) {
        options->feature_step = position(feature_step, steps);
        options->pixel_step = position(pixel_step, steps);
    }
    if (raw)
        options->preprocessing =
            (cof_preprocessing){COF_NORMALIZE_NONE, COF_TRANSFORM_NONE, COF_SCALE_NONE};
    return COF_OK;
}

static cof_status print_fit(const cof_coclustering *fit, const cof_simulation *truth,
                            double seconds, double cpu_seconds, laps timed, cof_error *error)
{
    cof_agreement pixels, features;
    cof_status status =
        cof_compare_labels(fit->segment_of, truth->segment_of, fit->pixels, &pixels, error);
    if (status == COF_OK)
        status =
            cof_compare_labels(fit->module_of, truth->module_of, fit->features, &features, error);
    if (status != COF_OK)
        return status;
    int starts = fit->starts ? fit->options.starts : 0, iterations = 0, alike = 0;
    for (const cof_start *start = fit->starts; starts > 0 && start < fit->starts + starts;
         start++) {
        iterations += start->iterations;
        alike += start->pixel_rand >= SAME_SOLUTION && start->feature_rand >= SAME_SOLUTION;
    }
    json_t *line = json_pack(
        "{sf sf sf sf sf sf sf si si sf si si si}", "seconds", seconds, "cpu_seconds", cpu_seconds,
        "iteration_seconds",
        timed.reports > 2 ? (timed.last - timed.first) / (timed.reports - 2) : 0, "pixel_rand",
        pixels.rand, "feature_rand", features.rand, "pixel_ari", pixels.adjusted_rand,
        "feature_ari", features.adjusted_rand, "segments", fit->segments, "modules", fit->modules,
        "tau", fit->tau, "iterations", iterations, "starts", starts, "starts_alike", alike);
    bool printed = json_dumpf(line, stdout, 0) == 0 && putchar('\n') != EOF && fflush(stdout) == 0;
    json_decref(line);
    return printed ? COF_OK : COF_FAIL(error, COF_IO_ERROR, "cannot print the measurements");
}

static cof_status run_task(image_cache *cache, json_t *task, cof_error *error)
{
    laps timed = {0};
    cof_run run = {.threads = (int)json_integer_value(json_object_get(task, "threads")),
                   .progress = note_lap,
                   .context = &timed};
    cof_cocluster_options options;
    cof_status status = make_image(cache, json_object_get(task, "image"), run.threads, error);
    if (status == COF_OK)
        status = read_fit(json_object_get(task, "fit"), &options, error);
    if (status != COF_OK)
        return status;
    cof_coclustering *fit = NULL;
    double started = cof_seconds();
    clock_t cpu_started = clock();
    status = cof_cocluster(&cache->image->data, &cache->image->points, &options, &run, &fit, error);
    if (status == COF_OK)
        status = print_fit(fit, cache->image, cof_seconds() - started,
                           (double)(clock() - cpu_started) / CLOCKS_PER_SEC, timed, error);
    cof_coclustering_free(fit);
    return status;
}

int main(void)
{
    image_cache cache = {0};
    cof_error error = {{0}};
    cof_status status = COF_OK;
    for (json_t *task;
         status == COF_OK && (task = json_loadf(stdin, JSON_DISABLE_EOF_CHECK, NULL));) {
        status = run_task(&cache, task, &error);
        json_decref(task);
    }
    if (status != COF_OK)
        fprintf(stderr, "%s\n", error.message);
    json_decref(cache.description);
    cof_simulation_free(cache.image);
    return status != COF_OK;
}
