/* Peaks from centroided spectra: the modes of a histogram over the logarithm of the mass. */
#include "spectra/spectra.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/order.h"

#include <math.h>

enum {
    REACH = 4, /* bins per tolerance */
    WINDOW = 2 * REACH + 1,
    MOST_BINS = 1 << 23,
    NEIGHBOURS = 32, /* windows on either side that show the level of chance */
    MARGIN = (NEIGHBOURS + 2) * WINDOW,
    FEWEST_SAMPLED = 1000,
    FEWEST_FOR_CHANCE = 20
};

typedef struct bin {
    float count, strength;
    float offsets; /* the sum of the centroids' places within the bin, from 0 to 1 */
} bin;

typedef struct histogram {
    bin *bins;
    int64_t count;
    double origin, step;
} histogram;

static void add_spectrum(const histogram *counts, const cof_spectrum *spectrum)
{
    for (int64_t i = 0; i < spectrum->count; i++) {
        float intensity = spectrum->intensities[i];
        double place = (log(spectrum->masses[i]) - counts->origin) / counts->step;
        if (!(intensity > 0 && place >= MARGIN && place < (double)(counts->count - MARGIN)))
            continue;
        bin *target = &counts->bins[(int64_t)place];
        target->count++;
        target->strength += intensity;
        target->offsets += (float)(place - (double)(int64_t)place);
    }
}

static double density(const bin *centre)
{
    double sum = 0;
    for (int i = -REACH; i <= REACH; i++)
        sum += centre[i].count * (double)(REACH + 1 - (i < 0 ? -i : i));
    return sum;
}

static double window_count(const bin *centre)
{
    double sum = 0;
    for (int i = -REACH; i <= REACH; i++)
        sum += centre[i].count;
    return sum;
}

/* The highest within a tolerance, and not merely a ripple in the tail of a far higher one. */
static bool is_mode(const bin *centre)
{
    double height = density(centre);
    for (int i = 1; i <= REACH; i++)
        if (density(centre - i) >= height || density(centre + i) > height)
            return false;
    for (int i = REACH + 1; i <= 2 * REACH; i++)
        if (fmax(density(centre - i), density(centre + i)) > 20 * height)
            return false;
    return true;
}

/* By Chernoff's bound for a Poisson count, at the level of the windows around it. */
static bool beats_chance(const bin *centre, double count)
{
    double others[2 * NEIGHBOURS], sum = 0.5, used = 1;
    for (int i = 0; i < NEIGHBOURS; i++) {
        others[2 * i] = window_count(centre - (i + 1) * WINDOW);
        others[2 * i + 1] = window_count(centre + (i + 1) * WINDOW);
    }
    double ceiling = 3 * cof_median(others, COF_LENGTH(others)) + 3;
    for (int i = 0; i < COF_LENGTH(others); i++)
        if (others[i] <= ceiling) {
            sum += others[i];
            used++;
        }
    double level = sum / used;
    return count > level && count * log(count / level) - count + level > 14;
}

static cof_candidate measure(const histogram *counts, int64_t centre)
{
    double count = 0, places = 0, strength = 0;
    for (int i = -REACH; i <= REACH; i++) {
        const bin *one = &counts->bins[centre + i];
        count += one->count;
        places += (double)one->count * i + one->offsets;
        strength += one->strength;
    }
    double place = (double)centre + places / count;
    return (cof_candidate){.mz = exp(counts->origin + place * counts->step), .strength = strength};
}

cof_status cof_pick_centroids(const cof_spectra *spectra, const cof_survey *survey,
                              double tolerance, double min_frequency, cof_job *job, cof_pool *pool,
                              cof_candidates *found, cof_error *error)
{
    /* The survey saw only a few spectra, and others may reach further. */
    double low = log(survey->low / 4), span = log(survey->high) + log(4) - low;
    histogram counts = {.step = fmax(tolerance / REACH, span / MOST_BINS)};
    counts.origin = low - MARGIN * counts.step;
    counts.count = (int64_t)(span / counts.step) + (int64_t)2 * MARGIN + 1;
    cof_spectrum spectrum = {0};
    counts.bins = COF_NEW(&spectrum.pool, bin, counts.count);
    cof_status status = counts.bins ? COF_OK : COF_FAIL_MEMORY(error);
    /* Enough to see a peak of the least frequency some twenty times. */
    int64_t size = (int64_t)fmin((double)spectra->count, fmax(FEWEST_SAMPLED, 20 / min_frequency));
    for (int64_t i = 0; i < size && status == COF_OK; i++) {
        status =
            spectra->load(spectra->source, cof_spectra_sample(spectra, i, size), &spectrum, error);
        if (status == COF_OK)
            add_spectrum(&counts, &spectrum);
        if (!cof_job_continues(job, "picking peaks", (double)i / (double)size))
            status = cof_job_status(job, error);
    }
    double fewest = fmax(1, min_frequency * (double)size / 2), count = 0;
    for (int64_t i = MARGIN - REACH; i < counts.count - MARGIN && status == COF_OK; i++) {
        const bin *centre = &counts.bins[i];
        count += centre[REACH].count - centre[-REACH - 1].count;
        if (count < fewest || !is_mode(centre) ||
            (size >= FEWEST_FOR_CHANCE && !beats_chance(centre, count)))
            continue;
        if (!cof_candidates_add(found, measure(&counts, i), pool))
            status = COF_FAIL_MEMORY(error);
    }
    cof_pool_free(&spectrum.pool);
    return status;
}
