#include "spectra/spectra.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/order.h"
#include "base/random.h"

#include <math.h>
#include <string.h>

enum {
    PROBES = 32,
    GAPS_PER_PROBE = 512,
    STRONG_PEAKS = 20,
    ISLANDS_PER_PROBE = 256,
    FEWEST_ISLANDS = 5, /* per probe */
    FEWEST_PROFILE_POINTS = 20
};

int64_t cof_spectra_sample(const cof_spectra *spectra, int64_t i, int64_t size)
{
    int64_t first = i * spectra->count / size, next = (i + 1) * spectra->count / size;
    cof_random random = cof_random_stream(0, i);
    return first + cof_random_below(&random, next - first);
}

int64_t cof_lower_bound(const double *values, int64_t count, double bound)
{
    int64_t first = 0;
    for (; count > 1; count -= count / 2)
        first += values[first + count / 2 - 1] < bound ? count / 2 : 0;
    return first + (count == 1 && values[first] < bound);
}

double cof_step_at(const cof_survey *survey, double mass)
{
    return survey->step_scale * pow(mass, survey->step_power);
}

bool cof_candidates_add(cof_candidates *candidates, cof_candidate item, cof_pool *pool)
{
    if (candidates->count == candidates->room) {
        int64_t room = 2 * candidates->room + 256;
        cof_candidate *items = cof_pool_resize(pool, candidates->items, room, sizeof item);
        if (!items)
            return false;
        candidates->items = items;
        candidates->room = room;
    }
    candidates->items[candidates->count++] = item;
    return true;
}

typedef struct evidence {
    int64_t points, even;                    /* points looked at, and those between two like gaps */
    cof_keyed gaps[PROBES * GAPS_PER_PROBE]; /* by mass: the even gaps' places in `sizes` */
    double sizes[PROBES * GAPS_PER_PROBE], work[PROBES * GAPS_PER_PROBE];
    double shifts[PROBES * STRONG_PEAKS];
    double islands[PROBES * ISLANDS_PER_PROBE];
    int island_count, shift_count, smooth_probes, probes;
} evidence;

static void look_at_gaps(const cof_spectrum *spectrum, evidence *seen)
{
    const double *masses = spectrum->masses;
    int64_t inner = spectrum->count - 2, looks = COF_MIN(inner, GAPS_PER_PROBE);
    for (int64_t look = 0; look < looks; look++) {
        int64_t i = 1 + look * inner / looks;
        double before = masses[i] - masses[i - 1], after = masses[i + 1] - masses[i];
        seen->points++;
        if (masses[i] > 0 && after > 0 && fabs(after - before) <= 0.15 * after) {
            seen->gaps[seen->even] = (cof_keyed){masses[i], seen->even};
            seen->sizes[seen->even++] = (before + after) / 2;
        }
    }
}

/* The heights of the stretches between zeros, or between gaps where zeros were left out. */
static void look_at_islands(const cof_spectrum *spectrum, evidence *seen)
{
    const double *masses = spectrum->masses;
    int64_t count = 0;
    float height = 0;
    for (int64_t i = 1; i + 1 < spectrum->count; i++) {
        float value = spectrum->intensities[i];
        height = value > height ? value : height;
        bool ends = value == 0 || masses[i + 1] - masses[i] > 2.5 * (masses[i] - masses[i - 1]);
        if (ends && height > 0 && isfinite(height))
            seen->islands[seen->island_count + count++ % ISLANDS_PER_PROBE] = height;
        height = ends ? 0 : height;
    }
    seen->island_count += (int)COF_MIN(count, ISLANDS_PER_PROBE);
}

/* Whether neighbouring intensities go together, as they do across a sampled peak. */
static bool is_smooth(const cof_spectrum *spectrum)
{
    const float *values = spectrum->intensities;
    double mean = 0, spread = 0, steps = 0;
    for (int64_t i = 0; i < spectrum->count; i++)
        mean += values[i];
    mean /= (double)spectrum->count;
    for (int64_t i = 1; i < spectrum->count; i++) {
        spread += (values[i] - mean) * (values[i] - mean);
        steps += (double)(values[i] - values[i - 1]) * (values[i] - values[i - 1]);
    }
    return steps < 1.6 * spread; /* independent values give 2 */
}

/* How far the strongest peaks of one spectrum lie from their partners in another. */
static void look_at_shifts(const cof_spectrum *one, const cof_spectrum *other, evidence *seen)
{
    int64_t strong[STRONG_PEAKS];
    int count = 0;
    for (int64_t i = 0; i < one->count; i++) {
        int place = count < STRONG_PEAKS ? count++ : STRONG_PEAKS;
        for (; place > 0 && one->intensities[strong[place - 1]] < one->intensities[i]; place--)
            if (place < STRONG_PEAKS)
                strong[place] = strong[place - 1];
        if (place < STRONG_PEAKS)
            strong[place] = i;
    }
    for (int i = 0; i < count && other->count > 0; i++) {
        double mass = one->masses[strong[i]];
        int64_t near = cof_lower_bound(other->masses, other->count - 1, mass);
        near -= near > 0 && mass - other->masses[near - 1] < other->masses[near] - mass;
        double shift = fabs(other->masses[near] - mass);
        bool alike = other->intensities[near] > one->intensities[strong[i]] / 10;
        if (mass > 0 && shift < 5e-4 * mass && alike)
            seen->shifts[seen->shift_count++] = shift / mass;
    }
}

/* Chance partners lie far out, so the estimate grows from the near ones until it settles. */
static double estimate_scatter(evidence *seen)
{
    int count = seen->shift_count;
    if (count == 0)
        return 0;
    double reach = 10 * cof_select(seen->shifts, count, count / 4), scatter = 0;
    for (int round = 0; round < 4; round++) {
        double squares = 0, within = 0;
        for (int i = 0; i < count; i++)
            if (seen->shifts[i] <= reach) {
                squares += seen->shifts[i] * seen->shifts[i];
                within++;
            }
        scatter = sqrt(squares / fmax(2 * within, 1));
        reach = 5 * scatter;
    }
    return scatter;
}

/* The median mass and gap of one part of the even gaps, in order of mass. */
static void typical_gap(evidence *seen, int64_t first, int64_t count, double *mass, double *gap)
{
    for (int64_t i = 0; i < count; i++)
        seen->work[i] = seen->sizes[seen->gaps[first + i].index];
    *mass = seen->gaps[first + count / 2].key;
    *gap = cof_median(seen->work, count);
}

static void conclude(evidence *seen, cof_spectrum_kind declared, cof_spectrum_kind given,
                     cof_survey *survey)
{
    survey->scatter = estimate_scatter(seen);
    if (seen->island_count > FEWEST_ISLANDS * seen->probes)
        survey->spike = cof_select(seen->islands, seen->island_count, seen->island_count / 4);
    survey->profile = given == COF_SPECTRA_PROFILE;
    survey->step_scale = 1e-5;
    survey->step_power = 1;
    if (seen->even < FEWEST_PROFILE_POINTS)
        return;
    cof_sort_keyed(seen->gaps, seen->even);
    double low_mass, low_gap, high_mass, high_gap, mass, gap;
    int64_t third = seen->even / 3;
    typical_gap(seen, 0, third, &low_mass, &low_gap);
    typical_gap(seen, third, third, &mass, &gap);
    typical_gap(seen, 2 * third, third, &high_mass, &high_gap);
    if (high_mass > 1.01 * low_mass)
        survey->step_power = fmin(fmax(log(high_gap / low_gap) / log(high_mass / low_mass), 0), 2);
    survey->step_scale = gap / pow(mass, survey->step_power);
    /* Even gaps of a whole mass unit are isotopes or bins, not the samples of one peak. */
    bool fine = gap < 0.6 || gap < (declared == COF_SPECTRA_PROFILE ? 2e-3 : 4e-4) * mass;
    bool believed = declared != COF_SPECTRA_CENTROID || 4 * seen->smooth_probes > seen->probes;
    if (given == COF_SPECTRA_DETECT)
        survey->profile = 5 * seen->even > 2 * seen->points && fine && believed;
}

cof_status cof_survey_spectra(const cof_spectra *spectra, cof_spectrum_kind kind, cof_pool *pool,
                              cof_survey *survey, cof_error *error)
{
    cof_spectrum pair[2] = {{0}};
    evidence *seen = COF_NEW(pool, evidence, 1);
    if (!seen)
        return COF_FAIL_MEMORY(error);
    *survey = (cof_survey){.low = INFINITY};
    bool shared = spectra->equal_lengths;
    cof_status status = COF_OK;
    for (int64_t i = 0, size = COF_MIN(spectra->count, PROBES); i < size; i++) {
        cof_spectrum *now = &pair[i % 2], *before = &pair[(i + 1) % 2];
        status = spectra->load(spectra->source, cof_spectra_sample(spectra, i, size), now, error);
        if (status != COF_OK)
            break;
        if (now->count == 0)
            continue;
        shared = shared && (i == 0 || now->same_masses ||
                            memcmp(now->masses, before->masses, now->count * sizeof(double)) == 0);
        int64_t first = cof_lower_bound(now->masses, now->count - 1, 1e-3);
        survey->low = fmin(survey->low, fmax(now->masses[first], 1e-3));
        survey->high = fmax(survey->high, now->masses[now->count - 1]);
        if (i == 0 || !shared)
            look_at_gaps(now, seen);
        if (!shared)
            look_at_shifts(now, before, seen);
        look_at_islands(now, seen);
        seen->smooth_probes += spectra->declared == COF_SPECTRA_CENTROID && is_smooth(now);
        seen->probes++;
        survey->points += now->count;
    }
    if (status == COF_OK && !(survey->high >= survey->low))
        status = COF_FAIL(error, COF_BAD_INPUT, "the spectra are empty");
    if (status == COF_OK && shared) {
        survey->axis = cof_pool_copy(pool, pair->masses, pair->count, sizeof(double));
        survey->axis_length = pair->count;
        status = survey->axis ? COF_OK : COF_FAIL_MEMORY(error);
    }
    if (status == COF_OK)
        conclude(seen, spectra->declared, kind, survey);
    cof_pool_release(pool, seen);
    cof_pool_free(&pair[0].pool);
    cof_pool_free(&pair[1].pool);
    return status;
}
