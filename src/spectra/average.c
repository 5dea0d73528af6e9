#include "spectra/spectra.h"

#include "base/error.h"
#include "base/numbers.h"

#include <float.h>
#include <math.h>

enum {
    SAMPLED = 1500,
    CHANCE_SPIKES = 3,
    GROUPS = 4, /* fixed, so that the sums do not depend on the threads */
    MOST_POINTS = 1 << 22,
    GAP_ALLOWANCE = 256 /* axis points per stored point, so that the work follows the file */
};

static bool make_axis(const cof_survey *survey, cof_pool *pool, cof_mean_spectrum *mean)
{
    int64_t most = COF_MIN(MOST_POINTS, GAP_ALLOWANCE * survey->points);
    double *masses = COF_NEW(pool, double, most);
    double finest = log(survey->high / survey->low) / (double)(most - 2) * 1.01;
    mean->masses = masses;
    for (double mass = survey->low; masses && mean->count < most;) {
        masses[mean->count++] = mass;
        if (!(mass < survey->high))
            break;
        mass = fmin(mass + fmax(cof_step_at(survey, mass), finest * mass), survey->high);
    }
    return masses != NULL;
}

static double usable(float value)
{
    return fabsf(value) <= FLT_MAX ? value : 0;
}

/* Add the line from (from, start) to (to, end) at the axis points in [from, to). */
static void add_line(const cof_mean_spectrum *axis, int64_t *cursor, double from, double start,
                     double to, double end, double *sums)
{
    double slope = to > from ? (end - start) / (to - from) : 0;
    for (; *cursor < axis->count && axis->masses[*cursor] < to; ++*cursor)
        if (axis->masses[*cursor] >= from)
            sums[*cursor] += start + slope * (axis->masses[*cursor] - from);
}

/* Where points are absent, the writer left out zeros. */
static void add_resampled(const cof_mean_spectrum *axis, const cof_spectrum *spectrum, double *sums)
{
    const double *masses = spectrum->masses;
    int64_t cursor = 0;
    for (int64_t i = 0; i + 1 < spectrum->count && cursor + 1 < axis->count; i++) {
        double step = axis->masses[cursor + 1] - axis->masses[cursor];
        double start = usable(spectrum->intensities[i]), end = usable(spectrum->intensities[i + 1]);
        if (masses[i + 1] - masses[i] < 2.5 * step) {
            add_line(axis, &cursor, masses[i], start, masses[i + 1], end, sums);
            continue;
        }
        add_line(axis, &cursor, masses[i], start, masses[i] + step, 0, sums);
        cursor +=
            cof_lower_bound(axis->masses + cursor, axis->count - cursor, masses[i + 1] - step);
        add_line(axis, &cursor, masses[i + 1] - step, 0, masses[i + 1], end, sums);
    }
}

static cof_status add_group(const cof_spectra *spectra, bool shared, const cof_mean_spectrum *axis,
                            int group, double *sums, cof_job *job, cof_error *error)
{
    cof_spectrum spectrum = {0};
    cof_status status = COF_OK;
    int64_t size = COF_MIN(spectra->count, SAMPLED);
    for (int64_t i = group; i < size && cof_job_continues(job, "picking peaks", -1); i += GROUPS) {
        status =
            spectra->load(spectra->source, cof_spectra_sample(spectra, i, size), &spectrum, error);
        if (status != COF_OK)
            break;
        if (!shared)
            add_resampled(axis, &spectrum, sums);
        for (int64_t j = 0; j < axis->count && shared; j++)
            sums[j] += usable(spectrum.intensities[j]);
    }
    cof_pool_free(&spectrum.pool);
    return status;
}

cof_status cof_average_spectra(const cof_spectra *spectra, const cof_survey *survey, cof_job *job,
                               cof_pool *pool, cof_mean_spectrum *mean, cof_error *error)
{
    *mean = (cof_mean_spectrum){.masses = survey->axis, .count = survey->axis_length};
    double size = (double)COF_MIN(spectra->count, SAMPLED);
    if (!survey->axis && !make_axis(survey, pool, mean))
        return COF_FAIL_MEMORY(error);
    mean->values = COF_NEW(pool, double, (GROUPS * mean->count));
    if (!mean->values)
        return COF_FAIL_MEMORY(error);
    cof_status statuses[GROUPS];
    cof_error errors[GROUPS];
#pragma omp parallel for num_threads(COF_MIN(job->threads, GROUPS))
    for (int group = 0; group < GROUPS; group++)
        statuses[group] = add_group(spectra, survey->axis != NULL, mean, group,
                                    mean->values + group * mean->count, job, &errors[group]);
    for (int group = 0; group < GROUPS; group++)
        if (statuses[group] != COF_OK)
            return COF_FAIL(error, statuses[group], "%s", errors[group].message);
    for (int64_t i = 0; i < mean->count; i++) {
        for (int group = 1; group < GROUPS; group++)
            mean->values[i] += mean->values[group * mean->count + i];
        mean->values[i] /= size;
    }
    return cof_job_status(job, error);
}

double cof_chance_height(const cof_spectra *spectra, const cof_survey *survey)
{
    return survey->spike * fmin(CHANCE_SPIKES / (double)COF_MIN(spectra->count, SAMPLED), 0.1);
}
