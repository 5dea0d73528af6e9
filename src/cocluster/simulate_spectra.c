/* Peak intensities as MALDI imaging gives them: peaks of very different height, a gain that varies
 * from pixel to pixel, noise shared within a module, counting noise, and a detection limit. */
#include "cocluster/simulate.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/random.h"

#include <math.h>

enum {
    /* The slide is one more place, before the segments. */
    PLACES = COF_TISSUE_SEGMENTS + 1,
    /* Peaks of the sprayed matrix, which are strongest off the tissue. */
    MATRIX_MODULE = COF_TISSUE_MODULES - 1
};

/* Spreads are standard deviations of logarithms. */
static const double CONTRAST = 0.3, HEIGHT_SPREAD = 1, RESPONSE_SPREAD = 0.15;
static const double GAIN_SPREAD = 0.25, MODULE_SPREAD = 0.1, PEAK_SPREAD = 0.5;
static const double USUAL_HEIGHT = 30, DETECTION_LIMIT = 3;
static const double LOWEST_MASS = 400, MASS_RANGE = 600;
/* Smooth noise changes over this many pixels. */
static const double PATCH = 6;

/* Close to a standard normal, and several times cheaper: the sum of four uniform numbers. */
static inline float draw_bell(cof_random *random)
{
    uint64_t bits = cof_random_bits(random);
    bits = (bits & 0x0000ffff0000ffff) + (bits >> 16 & 0x0000ffff0000ffff);
    return ((float)(int32_t)(bits + (bits >> 32)) - 2 * 65535.0F) / 37837;
}

/* Each module is high in a segment of its own, so that no two modules or segments look alike. */
static void draw_means(cof_draft *draft, cof_random *random)
{
    for (int k = 0; k < COF_TISSUE_MODULES; k++)
        for (int r = 0; r < COF_TISSUE_SEGMENTS; r++)
            draft->means[k * COF_TISSUE_SEGMENTS + r] =
                draft->options.signal * CONTRAST * ((k == r) + 0.6 * cof_random_normal(random));
}

/* `roots` gets the square root of each feature's expected intensity in each place. */
static void draw_features(cof_draft *draft, cof_random *random, int64_t *order, float *roots)
{
    int64_t features = draft->options.features;
    cof_random_permutation(random, features, order);
    for (int64_t j = 0; j < features; j++) {
        int module = draft->module_of[j] = (int32_t)(order[j] % COF_TISSUE_MODULES);
        draft->masses[j] = LOWEST_MASS + MASS_RANGE / (double)features *
                                             ((double)j + 0.7 * cof_random_uniform(random));
        double height = USUAL_HEIGHT * exp(HEIGHT_SPREAD * cof_random_normal(random));
        double response = 1 + RESPONSE_SPREAD * cof_random_normal(random);
        roots[j] = (float)sqrt(height * (module == MATRIX_MODULE ? 3 : 0.03));
        for (int r = 0; r < COF_TISSUE_SEGMENTS; r++)
            roots[(r + 1) * features + j] = (float)sqrt(
                height * exp(response * draft->means[module * COF_TISSUE_SEGMENTS + r]));
    }
}

/* Of variance 1, about half of which is shared with nearby pixels. */
static double draw_local_noise(const cof_draft *draft, int64_t pixel, uint64_t field,
                               cof_random *random)
{
    if (draft->options.independent)
        return draw_bell(random);
    const double *at = draft->coordinates + 2 * pixel;
    return 0.7 * draw_bell(random) + 1.6 * cof_smooth_noise(field, at[0] / PATCH, at[1] / PATCH);
}

/* On the scale of square roots, counting noise has a standard deviation of one half. */
static void draw_spectrum(cof_draft *draft, int64_t pixel, uint64_t seed, const float *roots)
{
    cof_random random = cof_random_stream(seed, pixel);
    double gain = GAIN_SPREAD * draw_local_noise(draft, pixel, seed, &random);
    float factors[COF_TISSUE_MODULES];
    for (int k = 0; k < COF_TISSUE_MODULES; k++)
        factors[k] = (float)exp(
            (gain + MODULE_SPREAD * draw_local_noise(draft, pixel, seed + 1 + k, &random)) / 2);
    int64_t features = draft->options.features;
    float *row = draft->values + pixel * features;
    roots += (draft->segment_of[pixel] + 1) * features;
    for (int64_t j = 0; j < features; j++)
        row[j] = draw_bell(&random);
    for (int64_t j = 0; j < features; j++) {
        float root = roots[j] * factors[draft->module_of[j]], spread = (float)PEAK_SPREAD * root;
        root += row[j] * sqrtf(1 + spread * spread) / 2;
        float intensity = root > 0 ? root * root : 0;
        row[j] = intensity < (float)DETECTION_LIMIT ? 0 : rintf(10 * intensity) / 10;
    }
}

cof_status cof_simulate_spectra(cof_draft *draft, cof_job *job, cof_error *error)
{
    int64_t pixels = draft->options.pixels, features = draft->options.features;
    float *roots = COF_NEW(&draft->scratch, float, (PLACES * features));
    int64_t *order = COF_NEW(&draft->scratch, int64_t, features);
    draft->masses = COF_NEW(&draft->scratch, double, features);
    if (draft->scratch.failed)
        return COF_FAIL_MEMORY(error);
    cof_random random = cof_random_stream(job->run.seed, 1);
    uint64_t noise_seed = cof_random_bits(&random);
    draw_means(draft, &random);
    draw_features(draft, &random, order, roots);
#pragma omp parallel for num_threads(job->threads) schedule(dynamic, 256)
    for (int64_t i = 0; i < pixels; i++)
        if (cof_job_continues(job, "simulating", (double)i / (double)pixels))
            draw_spectrum(draft, i, noise_seed, roots);
    return cof_job_status(job, error);
}
