#include "spatial/estimate.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/random.h"
#include "matrix/lapack.h"

#include <math.h>
#include <omp.h>

enum {
    RESIDUALS_WANTED = 200000,
    FEWEST_SAMPLES = 128,
    MOST_SAMPLES = 4096,
    MOST_PATTERNS = 256,
    MOST_STEPS = 60
};

static const double least_phi = 0.2, most_phi = 200, most_nugget = 0.999;

/* The sampled pixels whose neighbours lie alike, with the products of their residuals. */
typedef struct pattern {
    uint64_t shape;
    int32_t point, samples;
    double *products;
    double squares, log_variance; /* under the covariance last tried */
} pattern;

typedef struct likelihood {
    const cof_layout *layout;
    const cof_stencils *earlier;
    cof_covariance fixed;
    pattern patterns[MOST_PATTERNS];
    int pattern_count;
    int64_t scratch_size;
    double *scratch;
    cof_job *job;
} likelihood;

static uint64_t shape_of(const cof_layout *layout, int32_t point, cof_stencil stencil)
{
    uint64_t shape = cof_layout_repeats(layout, point);
    const cof_place *place = layout->places + point;
    for (int32_t i = 0; i < stencil.length; i++) {
        uint64_t step = cof_layout_repeats(layout, point + stencil.offsets[i]);
        for (int axis = 0; axis < 3; axis++)
            step = cof_mix(step + 1) +
                   (uint64_t)llrint(64 * (place[stencil.offsets[i]].at[axis] - place->at[axis]));
        shape = cof_mix(shape + step);
    }
    return shape;
}

static pattern *pattern_for(likelihood *of, int32_t point, cof_pool *pool)
{
    cof_stencil stencil = cof_stencil_at(of->earlier, point);
    uint64_t shape = shape_of(of->layout, point, stencil);
    for (pattern *known = of->patterns; known < of->patterns + of->pattern_count; known++)
        if (known->shape == shape)
            return known;
    if (of->pattern_count == MOST_PATTERNS)
        return NULL;
    double *products = COF_NEW(pool, double, ((stencil.length + 1) * (stencil.length + 1)));
    if (!products)
        return NULL;
    of->patterns[of->pattern_count] = (pattern){shape, point, 0, products, 0, 0};
    return of->patterns + of->pattern_count++;
}

static void add_sample(pattern *to, const cof_residuals *from, int32_t point, cof_stencil stencil,
                       double *rows, double *products)
{
    int size = stencil.length + 1, width = from->data->width;
    for (int64_t i = 0; i < size; i++) {
        int32_t member = point + (i < stencil.length ? stencil.offsets[i] : 0);
        const float *values = cof_skinny_row(from->data, member);
        const double *means = from->means + (int64_t)from->labels[member] * from->data->stride;
        for (int k = 0; k < width; k++)
            rows[i * width + k] = (values[k] - means[k]) * (from->weights ? from->weights[k] : 1);
    }
    cof_multiply(size, width, size, rows, COF_AS_IS, rows, COF_TRANSPOSED, products);
    for (int i = 0; i < size * size; i++)
        to->products[i] += products[i];
    to->samples++;
}

static bool crosses_border(const int32_t *label, cof_stencil stencil)
{
    for (int32_t i = 0; i < stencil.length; i++)
        if (label[stencil.offsets[i]] != *label)
            return true;
    return false;
}

/* A border that is slightly off would pass for white noise, so pixels near one are used only when
 * there are hardly any others. Golden-ratio steps spread every prefix of the sample evenly. */
static void gather(likelihood *of, const cof_residuals *residuals, double *rows, cof_pool *pool)
{
    int32_t pixels = of->layout->count;
    int wanted = COF_MAX(FEWEST_SAMPLES, RESIDUALS_WANTED / residuals->data->width), taken = 0;
    wanted = COF_MIN(wanted, MOST_SAMPLES);
    for (int near_borders = 0; near_borders < 2 && taken < FEWEST_SAMPLES / 4; near_borders++)
        for (int32_t i = 0; i < COF_MIN(pixels, 4 * wanted) && taken < wanted; i++) {
            int32_t point = (int32_t)(pixels * fmod(i * 0.6180339887498949, 1));
            cof_stencil stencil = cof_stencil_at(of->earlier, point);
            if (crosses_border(residuals->labels + point, stencil) != near_borders)
                continue;
            pattern *alike = pattern_for(of, point, pool);
            if (alike) {
                add_sample(alike, residuals, point, stencil, rows, of->scratch);
                taken++;
            }
        }
}

/* A position in the search: log phi, and an angle whose sine squared is the nugget. */
typedef struct corner {
    double at[2], loss;
} corner;

static cof_covariance covariance_at(const likelihood *of, const double *at)
{
    cof_covariance covariance = of->fixed;
    if (covariance.phi < 0)
        covariance.phi = fmin(fmax(exp(at[0]), least_phi), most_phi);
    if (covariance.nugget < 0)
        covariance.nugget = most_nugget * sin(at[1]) * sin(at[1]);
    return covariance;
}

/* Minus twice the log likelihood per residual, with tau at its best. */
static corner evaluate(likelihood *of, double log_phi, double angle)
{
    corner here = {{log_phi, angle}, 0};
    cof_covariance covariance = covariance_at(of, here.at);
#pragma omp parallel for num_threads(of->job->threads) if (of->pattern_count > 64)
    for (int number = 0; number < of->pattern_count; number++) {
        pattern *each = of->patterns + number;
        cof_stencil stencil = cof_stencil_at(of->earlier, each->point);
        int size = stencil.length + 1;
        double *weights = of->scratch + of->scratch_size * omp_get_thread_num(), squares = 0;
        cof_regress(of->layout, &covariance, each->point, stencil, weights + size, weights);
        for (int i = 0; i < size; i++)
            for (int k = 0; k < size; k++)
                squares += weights[i] * weights[k] * each->products[i * size + k];
        each->squares = squares;
        each->log_variance = -2 * log(weights[size - 1]);
    }
    double squares = 0, log_variances = 0, samples = 0;
    for (const pattern *each = of->patterns; each < of->patterns + of->pattern_count; each++) {
        squares += each->squares;
        log_variances += each->samples * each->log_variance;
        samples += each->samples;
    }
    here.loss = squares > 0 ? log(squares) + log_variances / samples : 0;
    return here;
}

static corner along(likelihood *of, const double *from, const double *to, double share)
{
    return evaluate(of, from[0] + share * (to[0] - from[0]), from[1] + share * (to[1] - from[1]));
}

static void sort_corners(corner *corners)
{
    for (int pass = 0; pass < 3; pass++) {
        corner *pair = corners + pass % 2, first = pair[0];
        if (pair[1].loss < first.loss)
            pair[0] = pair[1], pair[1] = first;
    }
}

/* Nelder and Mead's simplex, from the best of a coarse grid. */
static corner minimize(likelihood *of)
{
    corner best = evaluate(of, log(least_phi), 1.4);
    for (int i = 0; i < 9; i++) {
        const double phis[] = {1, 4, 16}, angles[] = {0.1, 0.7, 1.3};
        corner tried = evaluate(of, log(phis[i / 3]), angles[i % 3]);
        best = tried.loss < best.loss ? tried : best;
    }
    corner corners[] = {best, evaluate(of, best.at[0] + 0.5, best.at[1]),
                        evaluate(of, best.at[0], best.at[1] - 0.15)};
    sort_corners(corners);
    for (int step = 0; step < MOST_STEPS && corners[2].loss - corners[0].loss > 1e-6; step++) {
        const double *worst = corners[2].at;
        const double middle[] = {(corners[0].at[0] + corners[1].at[0]) / 2,
                                 (corners[0].at[1] + corners[1].at[1]) / 2};
        corner next = along(of, worst, middle, 2);
        if (next.loss < corners[0].loss) {
            corner further = along(of, worst, middle, 3);
            next = further.loss < next.loss ? further : next;
        } else if (next.loss >= corners[1].loss) {
            next = along(of, worst, middle, next.loss < corners[2].loss ? 1.5 : 0.5);
        }
        if (next.loss >= corners[2].loss) {
            corners[1] = along(of, corners[0].at, corners[1].at, 0.5);
            next = along(of, corners[0].at, worst, 0.5);
        }
        corners[2] = next;
        sort_corners(corners);
    }
    return corners[0];
}

cof_status cof_estimate_covariance(cof_covariance *covariance, const cof_residuals *residuals,
                                   const cof_layout *layout, const cof_regression *regression,
                                   cof_job *job, cof_error *error)
{
    if (covariance->phi >= 0 && covariance->nugget >= 0)
        return COF_OK;
    cof_pool pool = {0};
    int64_t size = regression->neighbours + 1;
    likelihood of = {.layout = layout,
                     .earlier = &regression->earlier,
                     .fixed = *covariance,
                     .scratch_size = cof_round_up(size * (size + 1), 8),
                     .job = job};
    of.scratch = COF_NEW(&pool, double, (of.scratch_size * job->threads));
    double *rows = COF_NEW(&pool, double, (size * residuals->data->width));
    if (!pool.failed)
        gather(&of, residuals, rows, &pool);
    bool ok = !pool.failed;
    if (ok) {
        corner best = minimize(&of);
        *covariance = covariance_at(&of, best.at);
    }
    cof_pool_free(&pool);
    return ok ? COF_OK : COF_FAIL_MEMORY(error);
}
