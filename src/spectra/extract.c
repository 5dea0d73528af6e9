#include "spectra/extract.h"

#include "base/error.h"
#include "base/numbers.h"

#include <float.h>
#include <math.h>

enum {
    SPECTRA_PER_TASK = 16,
    SEARCHES = 8
};

typedef struct span {
    int32_t first, count;
} span;

/* Where one peak lies in the current spectrum. */
typedef struct location {
    span window, flanks[2];
    double weights[2]; /* of the flanks' sums, in the baseline under the window */
} location;

/* A flank lies close to its peak, so the search widens from there. */
static int64_t seek(const cof_spectrum *spectrum, int64_t near, double bound)
{
    const double *masses = spectrum->masses;
    int64_t low = near, high = near;
    for (int64_t step = 2; low > 0 && masses[low - 1] >= bound; step *= 4)
        low = COF_MAX(0, low - step);
    for (int64_t step = 2; high < spectrum->count && masses[high] < bound; step *= 4) {
        low = high;
        high = COF_MIN(spectrum->count, high + step);
    }
    return low + cof_lower_bound(masses + low, high - low, bound);
}

/* Centroids mostly leave a window with one point or none, which is counted without a branch. */
static span span_from(const cof_spectrum *spectrum, int64_t first, double high)
{
    int64_t end = first;
    if (end < spectrum->count)
        end += spectrum->masses[end] <= high;
    while (end < spectrum->count && spectrum->masses[end] <= high)
        end++;
    return (span){(int32_t)first, (int32_t)(end - first)};
}

/* A flank without points is one whose zeros were not stored, unless there is no such flank. */
static void locate_flanks(const cof_spectrum *spectrum, const cof_peak *peak,
                          const cof_mass_range flanks[2], location *place)
{
    double left = (flanks[0].low + flanks[0].high) / 2,
           right = (flanks[1].low + flanks[1].high) / 2;
    double right_share = left > 0 && right > 0 ? (peak->mz - left) / (right - left) : right > 0;
    for (int side = 0; side < 2; side++) {
        span flank = {0};
        if (flanks[side].high > 0)
            flank = span_from(spectrum, seek(spectrum, place->window.first, flanks[side].low),
                              flanks[side].high);
        double expected = (flanks[side].high - flanks[side].low) / (peak->high - peak->low) *
                          (place->window.count - 1);
        double points = flank.count + 1 < expected / 2 ? expected : COF_MAX(flank.count, 1);
        place->flanks[side] = flank;
        place->weights[side] =
            (side ? right_share : 1 - right_share) * place->window.count / points;
    }
}

/* Binary searches for the starts of several windows, in step, so that their loads overlap. */
static void find_starts(const cof_spectrum *spectrum, const cof_peak *peaks, int64_t count,
                        int64_t firsts[SEARCHES])
{
    const double *masses = spectrum->masses;
    double bounds[SEARCHES];
    for (int i = 0; i < SEARCHES; i++) {
        bounds[i] = peaks[COF_MIN(i, count - 1)].low;
        firsts[i] = 0;
    }
    for (int64_t left = spectrum->count; left > 0; left /= 2) {
        int64_t step = left - left / 2;
#pragma GCC unroll 8
        for (int i = 0; i < SEARCHES; i++)
            firsts[i] += step & -(int64_t)(masses[firsts[i] + step - 1] < bounds[i]);
    }
}

static void locate(const cof_spectrum *spectrum, const cof_peak_plan *plan, location *places)
{
    int64_t firsts[SEARCHES];
    for (int64_t i = 0; i < plan->count; i++) {
        const cof_peak *peak = &plan->peaks[i];
        if (i % SEARCHES == 0)
            find_starts(spectrum, peak, plan->count - i, firsts);
        places[i].window = span_from(spectrum, firsts[i % SEARCHES], peak->high);
        if (plan->flanks)
            locate_flanks(spectrum, peak, plan->flanks[i], &places[i]);
    }
}

static double sum_span(const float *values, span part)
{
    if (part.count <= 1)
        return (const float[]){0, values[part.first * part.count]}[part.count];
    double sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(4)
    for (int32_t i = 0; i < part.count; i++)
        sum += values[part.first + i];
    return sum;
}

/* Gives the baseline's share of the window's sum, and the variance of what is left of that sum. */
static double measure_baseline(const float *values, const location *place, double *variance)
{
    double baseline = 0, spread = 0, freedom = 0, gain = place->window.count;
    for (int side = 0; side < 2; side++) {
        span flank = place->flanks[side];
        if (flank.count == 0)
            continue;
        const float *points = values + flank.first;
        float origin = points[0], sum = 0, squares = 0;
#pragma omp simd reduction(+ : sum, squares) simdlen(4)
        for (int32_t i = 0; i < flank.count; i++) {
            sum += points[i] - origin;
            squares += (points[i] - origin) * (points[i] - origin);
        }
        baseline += place->weights[side] * (sum + (double)origin * flank.count);
        spread += squares - sum * sum / (float)flank.count;
        freedom += flank.count - 1;
        gain += place->weights[side] * place->weights[side] * flank.count;
    }
    *variance = freedom > 0 ? gain * spread / freedom : 0;
    return baseline;
}

static void extract_row(const cof_spectrum *spectrum, const cof_peak_plan *plan,
                        const location *places, float *row, int64_t *present)
{
    for (int64_t i = 0; i < plan->count; i++) {
        double sum = sum_span(spectrum->intensities, places[i].window), variance = 0;
        double excess = sum;
        if (plan->flanks)
            excess -= measure_baseline(spectrum->intensities, &places[i], &variance);
        present[i] += (excess > 0) & (excess * excess > 9 * variance);
        double value = plan->subtract ? (excess < 0 ? 0 : excess) : sum;
        row[i] = fabs(value) <= FLT_MAX ? (float)value : NAN;
    }
}

cof_status cof_extract_peaks(const cof_spectra *spectra, const cof_peak_plan *plan, float *table,
                             cof_job *job, cof_error *error)
{
    cof_status status = COF_OK;
    int64_t first_fault = spectra->count;
    atomic_bool failed = false;
#pragma omp parallel num_threads((int)COF_MIN(job->threads, 1 + spectra->count / SPECTRA_PER_TASK))
    {
        cof_spectrum spectrum = {0};
        cof_error cause;
        location *places = COF_NEW(&spectrum.pool, location, plan->count);
        int64_t *present = COF_NEW(&spectrum.pool, int64_t, plan->count), reached = 0;
        cof_status own = places && present ? COF_OK : COF_FAIL_MEMORY(&cause);
#pragma omp for schedule(dynamic, SPECTRA_PER_TASK)
        for (int64_t i = 0; i < spectra->count; i++) {
            if (own != COF_OK || failed ||
                !cof_job_continues(job, "extracting peaks", (double)i / (double)spectra->count))
                continue;
            own = spectra->load(spectra->source, reached = i, &spectrum, &cause);
            if (own != COF_OK) {
                failed = true;
                continue;
            }
            if (!spectrum.same_masses)
                locate(&spectrum, plan, places);
            extract_row(&spectrum, plan, places, table + i * plan->count, present);
        }
#pragma omp critical(cof_extract_peaks)
        {
            if (own != COF_OK && reached < first_fault) {
                first_fault = reached;
                status = COF_FAIL(error, own, "%s", cause.message);
            }
            for (int64_t i = 0; i < plan->count && own == COF_OK; i++)
                plan->peaks[i].frequency += (double)present[i];
        }
        cof_pool_free(&spectrum.pool);
    }
    for (int64_t i = 0; i < plan->count; i++)
        plan->peaks[i].frequency /= (double)spectra->count;
    return status == COF_OK ? cof_job_status(job, error) : status;
}
