#include "cocluster/simulate.h"

#include "base/error.h"
#include "base/numbers.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum {
    MOST_PIXELS = 100000000,
    MOST_FEATURES = 1000000,
    NAME_ROOM = 24,
    SCRATCH_BYTES_PER_PIXEL = 200
};

static const struct {
    int segments, modules, pixels, features, least_pixels;
} DESIGNS[] = {{COF_PAPER_SEGMENTS, COF_PAPER_MODULES, 1000, 90, COF_PAPER_SEGMENTS},
               {COF_TISSUE_SEGMENTS, COF_TISSUE_MODULES, 40000, 120, 400}};

const char *const *cof_design_names(void)
{
    static const char *const names[] = {"paper", "tissue", NULL};
    return names;
}

void cof_simulate_options_init(cof_simulate_options *options)
{
    *options = (cof_simulate_options){.size = sizeof *options, .signal = 1, .phi = 10};
}

static cof_status complete_options(cof_simulate_options *options, cof_error *error)
{
    if ((unsigned)options->design >= (unsigned)COF_LENGTH(DESIGNS))
        return COF_FAIL(error, COF_BAD_CALL, "the design is paper or tissue");
    int least_pixels = DESIGNS[options->design].least_pixels;
    int least_features = DESIGNS[options->design].modules;
    if (options->pixels == 0)
        options->pixels = DESIGNS[options->design].pixels;
    if (options->features == 0)
        options->features = DESIGNS[options->design].features;
    if (options->tau == 0)
        options->tau = options->independent ? 1 : 3;
    if (options->pixels < least_pixels || options->pixels > MOST_PIXELS)
        return COF_FAIL(error, COF_BAD_CALL, "pixels is %" PRId64 "; this design takes %d to %d",
                        options->pixels, least_pixels, MOST_PIXELS);
    if (options->features < least_features || options->features > MOST_FEATURES)
        return COF_FAIL(error, COF_BAD_CALL, "features is %d; this design takes %d to %d",
                        options->features, least_features, MOST_FEATURES);
    if (!(options->signal >= 0 && options->signal <= 20))
        return COF_FAIL(error, COF_BAD_CALL, "signal is %g; give 0 to 20", options->signal);
    if (!(options->tau > 0 && options->tau <= 1e6 && options->phi > 0 && options->phi <= 1e4))
        return COF_FAIL(error, COF_BAD_CALL,
                        "give a tau above 0 and up to 1e6, and a phi above 0 and up to 1e4");
    double bytes = (double)options->pixels *
                   (options->features * (double)sizeof(float) + SCRATCH_BYTES_PER_PIXEL);
    return cof_check_memory(bytes, "this image", "ask for fewer pixels or features", error);
}

static const char *const *name_features(const cof_draft *draft, cof_pool *pool)
{
    int count = draft->options.features;
    char *text = COF_NEW(pool, char, ((int64_t)count * NAME_ROOM));
    const char **names = COF_NEW(pool, const char *, count);
    for (int j = 0; text && names && j < count; j++, text += NAME_ROOM) {
        names[j] = text;
        /* Not %f, which follows the host's locale. */
        long mass = draft->masses ? lrint(draft->masses[j] * 1e4) : 0;
        if (draft->masses)
            snprintf(text, NAME_ROOM, "%d.%04d", (int)(mass / 10000), (int)(mass % 10000));
        else
            snprintf(text, NAME_ROOM, "feature%d", j + 1);
    }
    return names;
}

static cof_status fill(cof_simulation *simulation, cof_draft *draft, cof_job *job, cof_error *error)
{
    cof_pool *pool = cof_owner_pool(simulation);
    const cof_simulate_options *options = &draft->options;
    int segments = DESIGNS[options->design].segments, modules = DESIGNS[options->design].modules;
    draft->values = COF_NEW(pool, float, (options->pixels * options->features));
    draft->coordinates = COF_NEW(pool, double, 2 * options->pixels);
    draft->means = COF_NEW(pool, double, (modules * segments));
    draft->segment_of = COF_NEW(pool, int32_t, options->pixels);
    draft->module_of = COF_NEW(pool, int32_t, options->features);
    if (pool->failed)
        return COF_FAIL_MEMORY(error);
    bool is_tissue = options->design == COF_DESIGN_TISSUE;
    cof_status status =
        is_tissue ? cof_simulate_anatomy(draft, job, error) : cof_simulate_paper(draft, job, error);
    if (status == COF_OK && is_tissue)
        status = cof_simulate_spectra(draft, job, error);
    if (status != COF_OK)
        return status;
    *simulation = (cof_simulation){
        .data = {options->pixels, options->features, COF_FLOAT32, .values = draft->values},
        .points = {options->pixels, 2, .coordinates = draft->coordinates},
        .segments = segments,
        .modules = modules,
        .segment_of = draft->segment_of,
        .module_of = draft->module_of,
        .means = draft->means,
        .feature_names = name_features(draft, pool),
        .segment_names = is_tissue ? cof_tissue_names : NULL,
        .options = *options};
    return pool->failed ? COF_FAIL_MEMORY(error) : COF_OK;
}

cof_status cof_simulate(const cof_simulate_options *options, const cof_run *run,
                        cof_simulation **simulation, cof_error *error)
{
    *simulation = NULL;
    cof_job job;
    cof_status status = cof_check_options(options ? options->size : 0, sizeof *options, error);
    if (status != COF_OK || !options)
        return COF_BAD_CALL;
    cof_draft draft = {.options = *options};
    status = complete_options(&draft.options, error);
    if (status == COF_OK)
        status = cof_job_start(&job, run, error);
    if (status != COF_OK)
        return status;
    cof_simulation *made = cof_owner_new(sizeof *made);
    status = made ? fill(made, &draft, &job, error) : COF_FAIL_MEMORY(error);
    cof_pool_free(&draft.scratch);
    if (status == COF_OK)
        *simulation = made;
    else
        cof_simulation_free(made);
    return status;
}

void cof_simulation_free(cof_simulation *simulation)
{
    cof_owner_free(simulation);
}
