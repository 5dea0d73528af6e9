/* The simulation study of the TRIFASE paper. */
#include "cocluster/simulate.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/random.h"
#include "matrix/lapack.h"
#include "spatial/regression.h"

#include <math.h>

enum {
    /* The noise is exact up to here, and beyond it has a nearest-neighbour precision. */
    MOST_EXACT_PIXELS = 2048,
    NEIGHBOURS = 30,
    MEAN_WEIGHT = 5
};

static const double MEANS[COF_PAPER_MODULES][COF_PAPER_SEGMENTS] = {
    {1.5, 0.5, 0, -1.5}, {0, -3, 0.5, 5}, {0.5, 1.5, 0, 1}};

static int draw_poisson(cof_random *random, double mean)
{
    int count = 0;
    double product = cof_random_uniform(random);
    for (; product > exp(-mean); count++)
        product *= cof_random_uniform(random);
    return count;
}

/* Multinomial with Poisson weights, drawn again until no cluster is empty. */
static void draw_sizes(cof_random *random, int64_t total, int clusters, int64_t *sizes)
{
    for (int filled = 0; filled < clusters;) {
        int ends[COF_PAPER_SEGMENTS] = {0}, sum = 0;
        for (int k = 0; k < clusters; k++) {
            ends[k] = sum += draw_poisson(random, MEAN_WEIGHT);
            sizes[k] = 0;
        }
        filled = 0;
        for (int64_t i = 0; sum > 0 && i < total; i++) {
            int k = 0;
            for (int64_t draw = cof_random_below(random, sum); k < clusters - 1 && draw >= ends[k];)
                k++;
            filled += sizes[k]++ == 0;
        }
    }
}

/* Each segment fills a square line by line, and the squares are stacked along y. */
static void place_pixels(cof_draft *draft, const int64_t *sizes)
{
    int64_t pixel = 0, top = 1;
    for (int segment = 0; segment < COF_PAPER_SEGMENTS; segment++) {
        int64_t side = (int64_t)sqrt((double)sizes[segment]) + 1;
        for (int64_t i = 0; i < sizes[segment]; i++, pixel++) {
            int64_t line = i / side;
            draft->segment_of[pixel] = segment;
            draft->coordinates[2 * pixel] = (double)(1 + i % side);
            draft->coordinates[2 * pixel + 1] = (double)(top + line);
        }
        top += side;
    }
}

static void draw_truth(cof_draft *draft, cof_random *random)
{
    int64_t sizes[COF_PAPER_SEGMENTS];
    draw_sizes(random, draft->options.features, COF_PAPER_MODULES, sizes);
    int32_t *module_of = draft->module_of;
    for (int module = 0; module < COF_PAPER_MODULES; module++)
        for (int64_t i = 0; i < sizes[module]; i++)
            *module_of++ = module;
    draw_sizes(random, draft->options.pixels, COF_PAPER_SEGMENTS, sizes);
    place_pixels(draft, sizes);
    for (int k = 0; k < COF_PAPER_MODULES; k++)
        for (int r = 0; r < COF_PAPER_SEGMENTS; r++)
            draft->means[k * COF_PAPER_SEGMENTS + r] =
                draft->options.signal *
                (MEANS[k][r] + (draft->options.random_means ? cof_random_normal(random) : 0));
}

static cof_status correlate_exactly(cof_draft *draft, const cof_layout *layout,
                                    const cof_covariance *covariance, cof_error *error)
{
    int pixels = layout->count, features = draft->options.features;
    int64_t entries = (int64_t)pixels * features;
    double *factor = COF_NEW(&draft->scratch, double, ((int64_t)pixels * pixels));
    double *white = COF_NEW(&draft->scratch, double, entries);
    double *coloured = COF_NEW(&draft->scratch, double, entries);
    if (draft->scratch.failed)
        return COF_FAIL_MEMORY(error);
    cof_correlations(layout, covariance, NULL, pixels, factor);
    if (!cof_cholesky(pixels, factor))
        return COF_FAIL(error, COF_NUMERIC_ERROR, "the kernel is singular; give a smaller phi");
    for (int64_t i = 0; i < entries; i++)
        white[i] = draft->values[i];
    cof_multiply(pixels, pixels, features, factor, COF_AS_IS, white, COF_AS_IS, coloured);
    for (int64_t i = 0; i < entries; i++)
        draft->values[i] = (float)coloured[i];
    return COF_OK;
}

/* The pixels were placed line by line, so the layout keeps their order. */
static cof_status correlate(cof_draft *draft, cof_job *job, cof_error *error)
{
    cof_points points = {draft->options.pixels, 2, .coordinates = draft->coordinates};
    cof_covariance covariance = {.kernel = COF_KERNEL_EXPONENTIAL, .phi = draft->options.phi};
    cof_layout layout;
    cof_status status = cof_layout_points(&layout, &points, NULL, &draft->scratch, error);
    if (status != COF_OK)
        return status;
    if (layout.count <= MOST_EXACT_PIXELS)
        return correlate_exactly(draft, &layout, &covariance, error);
    cof_regression regression;
    status = cof_regression_link(&regression, &layout, NEIGHBOURS, &draft->scratch, job, error);
    if (status == COF_OK)
        status = cof_regression_solve(&regression, &layout, &covariance, job, error);
    if (status != COF_OK)
        return status;
    int64_t features = draft->options.features;
    int64_t width = cof_round_up(cof_divide_up(features, job->threads), 16);
#pragma omp parallel for num_threads(job->threads)
    for (int64_t first = 0; first < features; first += width)
        cof_regression_colour(&regression, layout.count, COF_MIN(width, features - first), features,
                              draft->values + first);
    return COF_OK;
}

cof_status cof_simulate_paper(cof_draft *draft, cof_job *job, cof_error *error)
{
    int64_t pixels = draft->options.pixels, features = draft->options.features;
    cof_random of_truth = cof_random_stream(job->run.seed, 0);
    draw_truth(draft, &of_truth);
    /* A fit with the same seed must not draw the numbers that made the noise. */
    uint64_t noise_seed = cof_random_bits(&of_truth);
#pragma omp parallel for num_threads(job->threads) schedule(dynamic, 256)
    for (int64_t i = 0; i < pixels; i++) {
        if (!cof_job_continues(job, "simulating", (double)i / (double)pixels))
            continue;
        cof_random random = cof_random_stream(noise_seed, i);
        for (int64_t j = 0; j < features; j++)
            draft->values[i * features + j] = (float)cof_random_normal(&random);
    }
    cof_status status = cof_job_status(job, error);
    if (status == COF_OK && !draft->options.independent)
        status = correlate(draft, job, error);
    if (status != COF_OK)
        return status;
    double deviation = sqrt(draft->options.tau);
#pragma omp parallel for num_threads(job->threads)
    for (int64_t i = 0; i < pixels; i++) {
        const double *means = draft->means + draft->segment_of[i];
        float *row = draft->values + i * features;
        for (int64_t j = 0; j < features; j++)
            row[j] = (float)(means[draft->module_of[j] * COF_PAPER_SEGMENTS] + deviation * row[j]);
    }
    return COF_OK;
}
