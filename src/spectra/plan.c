#include "spectra/extract.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/order.h"

#include <math.h>

enum {
    NEAREST_WIDTHS = 7, /* peaks on either side that give the width at a mass */
    FLANK_POINTS = 8,
    FEWEST_PIXELS = 30
};

static const double narrowest_tolerance = 5e-6;

/* One pixel alone shows no peak, unless there are hardly any. */
static double usual_frequency(int64_t pixels)
{
    return pixels < FEWEST_PIXELS ? 0.01 : fmax(0.01, 2.0 / (double)pixels);
}

const char *const *cof_spectrum_kind_names(void)
{
    static const char *const names[] = {"auto", "profile", "centroid", NULL};
    return names;
}

const char *const *cof_baseline_names(void)
{
    static const char *const names[] = {"auto", "subtract", "keep", NULL};
    return names;
}

static cof_status check_options(const cof_peak_options *options, cof_error *error)
{
    if (!(options->tolerance >= 0 && options->tolerance <= 1e5 && options->min_frequency <= 1 &&
          options->snr > 0 && options->max_peaks > 0))
        return COF_FAIL(error, COF_BAD_CALL,
                        "the tolerance must be 0 to 100000 ppm, the frequency at most 1, and the "
                        "signal-to-noise ratio and the number of peaks above 0");
    if ((unsigned)options->spectra > COF_SPECTRA_CENTROID ||
        (unsigned)options->baseline > COF_BASELINE_KEEP)
        return COF_FAIL(error, COF_BAD_CALL, "the kind of spectra or of baseline is unknown");
    if (options->max_mz != 0 && !(options->max_mz > options->min_mz))
        return COF_FAIL(error, COF_BAD_CALL, "the mass range %g to %g is empty", options->min_mz,
                        options->max_mz);
    return COF_OK;
}

static bool list_masses(const double *masses, int64_t count, cof_pool *pool, cof_candidates *found)
{
    cof_keyed *sorted = COF_NEW(pool, cof_keyed, count);
    if (!sorted)
        return false;
    for (int64_t i = 0; i < count; i++)
        sorted[i] = (cof_keyed){masses[i], i};
    cof_sort_keyed(sorted, count);
    for (int64_t i = 0; i < count; i++)
        if (sorted[i].key > 0 && (i == 0 || sorted[i].key > sorted[i - 1].key))
            cof_candidates_add(found, (cof_candidate){.mz = sorted[i].key}, pool);
    return !pool->failed;
}

static bool in_range(const cof_peak_options *options, double mz)
{
    return mz >= options->min_mz && (options->max_mz == 0 || mz <= options->max_mz);
}

/* Keep those in the mass range, and of them the `most` strongest. */
static bool choose_peaks(const cof_candidates *found, const cof_peak_options *options, int64_t most,
                         cof_pool *pool, cof_peak_plan *plan)
{
    cof_keyed *ranked = COF_NEW(pool, cof_keyed, found->count);
    bool *kept = COF_NEW(pool, bool, found->count);
    plan->peaks = COF_NEW(pool, cof_peak, found->count);
    if (pool->failed)
        return false;
    int64_t count = 0;
    for (int64_t i = 0; i < found->count; i++)
        if (in_range(options, found->items[i].mz))
            ranked[count++] = (cof_keyed){-found->items[i].strength, i};
    if (count > most)
        cof_sort_keyed(ranked, count);
    for (int64_t i = 0; i < COF_MIN(count, most); i++)
        kept[ranked[i].index] = true;
    for (int64_t i = 0; i < found->count; i++)
        if (kept[i])
            plan->peaks[plan->count++].mz = found->items[i].mz;
    plan->too_weak = count - plan->count;
    return true;
}

/* The peaks found in the data, whether or not they are the ones to extract. */
typedef struct landscape {
    const cof_survey *survey;
    cof_candidates found;
    double *masses;
    cof_mass_range *gaps; /* between the peaks' feet, by rising mass */
    double *gap_ends;
    int64_t gap_count;
} landscape;

/* Relative to the mass. One peak's own width is too uncertain when it is weak. */
static double width_at(const landscape *land, double mz)
{
    double widths[2 * NEAREST_WIDTHS];
    int64_t count = COF_MIN(land->found.count, COF_LENGTH(widths));
    int64_t first = cof_lower_bound(land->masses, land->found.count, mz) - NEAREST_WIDTHS;
    first = COF_MAX(0, COF_MIN(first, land->found.count - count));
    for (int64_t i = 0; i < count; i++)
        widths[i] = land->found.items[first + i].width;
    return fmax(cof_median(widths, count), 1.5 * cof_step_at(land->survey, mz) / mz);
}

static bool map_gaps(landscape *land, cof_pool *pool)
{
    land->gaps = COF_NEW(pool, cof_mass_range, land->found.count + 1);
    land->gap_ends = COF_NEW(pool, double, land->found.count + 1);
    double edge = land->survey->low;
    for (int64_t i = 0; i <= land->found.count && !pool->failed; i++) {
        double mz = i < land->found.count ? land->masses[i] : land->survey->high;
        double width =
            i < land->found.count ? fmax(land->found.items[i].width, width_at(land, mz)) : 0;
        if (mz * (1 - 2 * width) - edge > 3 * cof_step_at(land->survey, mz)) {
            land->gap_ends[land->gap_count] = mz * (1 - 2 * width);
            land->gaps[land->gap_count++] = (cof_mass_range){edge, mz * (1 - 2 * width)};
        }
        edge = fmax(edge, mz * (1 + 2 * width));
    }
    return !pool->failed;
}

/* The nearest stretch without peaks on each side. At the end of the spectrum it stays empty. */
static void place_flanks(const landscape *land, const cof_peak *peak, cof_mass_range flanks[2])
{
    if (land->gap_count == 0)
        return;
    double span = peak->high - peak->low, step = cof_step_at(land->survey, peak->mz);
    double length = fmax(span, FLANK_POINTS * step), least = 3 * step;
    double before = peak->low - span / 2, after = peak->high + span / 2;
    int64_t near = cof_lower_bound(land->gap_ends, land->gap_count, before);
    for (int64_t i = COF_MIN(near, land->gap_count - 1); i >= 0; i--) {
        double high = fmin(land->gaps[i].high, before);
        if (high - land->gaps[i].low >= least) {
            flanks[0] = (cof_mass_range){fmax(land->gaps[i].low, high - length), high};
            break;
        }
    }
    for (int64_t i = near; i < land->gap_count; i++) {
        double low = fmax(land->gaps[i].low, after);
        if (land->gaps[i].high - low >= least) {
            flanks[1] = (cof_mass_range){low, fmin(land->gaps[i].high, low + length)};
            break;
        }
    }
}

/* `tolerance` is relative, and 0 for the width of the profile's peaks. The windows of a given
 * tolerance may overlap; otherwise each point goes to its nearest peak. */
static bool set_windows(const landscape *land, double tolerance, bool overlap, cof_pool *pool,
                        cof_peak_plan *plan)
{
    double *reaches = COF_NEW(pool, double, plan->count);
    for (int64_t i = 0; i < plan->count && reaches; i++) {
        cof_peak *peak = &plan->peaks[i];
        reaches[i] = tolerance > 0 ? tolerance : width_at(land, peak->mz);
        peak->low = peak->mz * (1 - reaches[i]);
        peak->high = peak->mz * (1 + reaches[i]);
    }
    for (int64_t i = 0; i < plan->count && plan->flanks && reaches; i++)
        place_flanks(land, &plan->peaks[i], plan->flanks[i]);
    for (int64_t i = 1; i < plan->count && !overlap; i++) {
        cof_peak *left = &plan->peaks[i - 1], *right = left + 1;
        double middle = (left->mz + right->mz) / 2;
        left->high = fmin(left->high, nextafter(middle, 0));
        right->low = fmax(right->low, middle);
    }
    plan->tolerance = reaches ? 1e6 * cof_median(reaches, plan->count) : 0;
    return reaches != NULL;
}

static cof_status explore_profile(const cof_spectra *spectra, double snr, cof_job *job,
                                  cof_pool *pool, landscape *land, cof_mean_spectrum *mean,
                                  cof_error *error)
{
    cof_status status = cof_average_spectra(spectra, land->survey, job, pool, mean, error);
    if (status == COF_OK)
        status = cof_pick_profile(mean, snr, cof_chance_height(spectra, land->survey), pool,
                                  &land->found, error);
    if (status != COF_OK)
        return status;
    land->masses = COF_NEW(pool, double, land->found.count);
    for (int64_t i = 0; i < land->found.count && land->masses; i++)
        land->masses[i] = land->found.items[i].mz;
    return land->masses && map_gaps(land, pool) ? COF_OK : COF_FAIL_MEMORY(error);
}

cof_status cof_plan_peaks(const cof_spectra *spectra, const cof_peak_options *options,
                          const double *masses, int64_t mass_count, cof_job *job, cof_pool *pool,
                          cof_peak_plan *plan, cof_error *error)
{
    cof_survey survey;
    cof_status status = check_options(options, error);
    if (status == COF_OK)
        status = cof_survey_spectra(spectra, options->spectra, pool, &survey, error);
    if (status != COF_OK)
        return status;
    /* Centroids on a shared axis are a table already. */
    bool own_masses = !masses && !survey.profile && survey.axis, picked = !masses && !own_masses;
    *plan = (cof_peak_plan){
        .profile = survey.profile,
        .own_masses = own_masses,
        .subtract =
            survey.profile && (options->baseline == COF_BASELINE_SUBTRACT ||
                               (options->baseline == COF_BASELINE_DEFAULT && !options->list)),
        .min_frequency = options->min_frequency >= 0 ? options->min_frequency
                                                     : picked * usual_frequency(spectra->count)};
    /* The peaks of an earlier table have passed that test, and are needed even where absent. */
    if (masses && !options->list)
        plan->min_frequency = 0;
    double tolerance = options->tolerance * 1e-6;
    if (tolerance == 0 && !survey.profile)
        tolerance = fmax(3.5 * survey.scatter, narrowest_tolerance);
    bool needs_flanks = survey.profile && (plan->subtract || plan->min_frequency > 0);
    landscape land = {.survey = &survey};
    if (survey.profile && (picked || needs_flanks || tolerance == 0))
        status = explore_profile(spectra, options->snr, job, pool, &land, &plan->mean, error);
    else if (picked)
        status = cof_pick_centroids(spectra, &survey, tolerance, plan->min_frequency, job, pool,
                                    &land.found, error);
    if (status != COF_OK)
        return status;
    cof_candidates listed = {0};
    if (!picked && !list_masses(masses ? masses : survey.axis,
                                masses ? mass_count : survey.axis_length, pool, &listed))
        return COF_FAIL_MEMORY(error);
    if (!choose_peaks(picked ? &land.found : &listed, options,
                      picked ? options->max_peaks : INT64_MAX, pool, plan))
        return COF_FAIL_MEMORY(error);
    /* As their names will be, so that the names alone give the same windows again. */
    for (int64_t i = 0; i < plan->count && picked; i++)
        plan->peaks[i].mz = round(plan->peaks[i].mz * 1e4) / 1e4;
    if (needs_flanks)
        plan->flanks = cof_pool_allocate(pool, plan->count, sizeof *plan->flanks);
    return set_windows(&land, tolerance, options->tolerance > 0, pool, plan) && !pool->failed
               ? COF_OK
               : COF_FAIL_MEMORY(error);
}
