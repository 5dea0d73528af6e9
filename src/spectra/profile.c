/* Peaks of a mean profile spectrum. Each search learns how wide the clearest peaks are, and the
 * next smooths to match them, and follows the baseline and the noise on scales well above them. */
#include "spectra/spectra.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/order.h"

#include <math.h>
#include <string.h>

enum {
    FIRST_WIDTH = 16, /* points */
    WIDTHS_PER_BLOCK = 32,
    SHORTEST_BLOCK = 192,
    CLEAREST = 15,
    MOST_PASSES = 4
};

typedef struct search {
    const cof_mean_spectrum *mean;
    int64_t count;
    double *heights; /* smoothed, above the baseline */
    double *noise;
    double *work, *levels;
    int64_t block;
    double chance_height;
} search;

/* A moving mean over `half` points on either side, or as many as the nearer end leaves. */
static void smooth(search *state, double *values, int64_t half)
{
    double *totals = state->work;
    for (int64_t i = 0; i < state->count && half > 0; i++)
        totals[i + 1] = (i ? totals[i] : 0) + values[i];
    totals[0] = 0;
    for (int64_t i = 0; i < state->count && half > 0; i++) {
        int64_t reach = COF_MIN(half, COF_MIN(i, state->count - 1 - i));
        values[i] = (totals[i + reach + 1] - totals[i - reach]) / (double)(2 * reach + 1);
    }
}

/* The least (`sign` 1) or greatest (-1) within `half` points, by doubling the reach. */
static void extreme(search *state, double *values, int64_t half, double sign)
{
    for (int64_t reach = 0, count = state->count; reach < half;) {
        int64_t shift = COF_MIN(reach + 1, half - reach);
        for (int64_t i = 0; i < count; i++) {
            double left = sign * values[COF_MAX(i - shift, 0)];
            double right = sign * values[COF_MIN(i + shift, count - 1)];
            state->work[i] = sign * COF_MIN(COF_MIN(left, right), sign * values[i]);
        }
        memcpy(values, state->work, count * sizeof *values);
        reach += shift;
    }
}

/* Take away all that is too wide to be a peak: a smoothed morphological opening. */
static void subtract_opening(search *state, double width, double *baseline)
{
    int64_t half = (int64_t)(4 * width) + 4;
    memcpy(baseline, state->heights, state->count * sizeof *baseline);
    extreme(state, baseline, half, 1);
    extreme(state, baseline, half, -1);
    smooth(state, baseline, half);
    for (int64_t i = 0; i < state->count; i++)
        state->heights[i] -= baseline[i];
}

/* The median of the values in each block, joined by straight lines. With `ceiling`, values of that
 * size or more are peaks, and do not count. */
static void follow_median(search *state, const double *values, const double *ceiling, bool sizes,
                          double *curve)
{
    int64_t blocks = COF_MAX(1, state->count / state->block);
    double length = (double)state->count / (double)blocks;
    for (int64_t block = 0; block < blocks; block++) {
        int64_t used = 0, end = (block + 1) * state->count / blocks;
        for (int64_t i = block * state->count / blocks; i < end; i++)
            if (!ceiling || values[i] <= 3 * ceiling[i])
                state->work[used++] = sizes ? 1.4826 * fabs(values[i]) : values[i];
        state->levels[block] = cof_median(state->work, used);
    }
    for (int64_t i = 0; i < state->count; i++) {
        double place = ((double)i + 0.5) / length - 0.5;
        int64_t left = COF_MAX(0, COF_MIN((int64_t)place, blocks - 2));
        double share = sizes ? fmin(fmax(place - (double)left, 0), 1) : place - (double)left;
        curve[i] = state->levels[left] +
                   share * (state->levels[COF_MIN(left + 1, blocks - 1)] - state->levels[left]);
    }
}

static void level(search *state, double width, double *baseline)
{
    state->block = COF_MAX(SHORTEST_BLOCK, (int64_t)(WIDTHS_PER_BLOCK * width));
    for (int round = 0; round < 5; round++) {
        if (round == 1 || round == 2)
            subtract_opening(state, width, baseline);
        const double *ceiling = round > 2 ? state->noise : NULL;
        follow_median(state, state->heights, ceiling, false, baseline);
        for (int64_t i = 0; i < state->count; i++)
            state->heights[i] -= baseline[i];
        if (round >= 2)
            follow_median(state, state->heights, ceiling, true, state->noise);
    }
}

/* How far the spectrum falls on one side before it rises above the top, or `reach` ends. */
static double fall(const search *state, int64_t top, int direction, int64_t reach)
{
    double height = state->heights[top], lowest = height;
    for (int64_t i = top + direction; i >= 0 && i < state->count && reach-- > 0; i += direction) {
        if (state->heights[i] > height || (state->heights[i] == height && direction < 0))
            break;
        lowest = fmin(lowest, state->heights[i]);
    }
    return height - lowest;
}

/* The place, in points, at which one side comes down to `floor`. */
static double crossing(const search *state, int64_t top, int direction, double floor)
{
    int64_t i = top;
    while (state->heights[i + direction] > floor)
        i += direction;
    const double *at = &state->heights[i];
    return (double)i + direction * (*at - floor) / (*at - at[direction]);
}

static double mass_at(const search *state, double place)
{
    int64_t left = COF_MAX(0, COF_MIN((int64_t)place, state->count - 2));
    const double *masses = state->mean->masses + left;
    return masses[0] + (place - (double)left) * (masses[1] - masses[0]);
}

/* Widths are in points here, and so are the masses. */
static bool find_tops(const search *state, double snr, double width, cof_pool *pool,
                      cof_candidates *found)
{
    double highest = 0;
    for (int64_t i = 0; i < state->count; i++)
        highest = fmax(highest, state->heights[i]);
    found->count = 0;
    /* At the ends, smoothing leaves more noise and the baseline is a guess. */
    int64_t margin = 1 + COF_MIN((int64_t)width, state->count / 16);
    for (int64_t i = margin; i + margin < state->count; i++) {
        /* Without any noise, rounding errors remain. */
        double noise = fmax(state->noise[i], 1e-6 * fabs(state->mean->values[i]) + 3e-7 * highest);
        double height = state->heights[i];
        if (!(height > snr * noise + state->chance_height))
            continue;
        int64_t reach = (int64_t)(6 * width) + 2;
        double rise = fmin(fall(state, i, -1, reach), fall(state, i, 1, reach));
        if (!(rise > 0.8 * snr * noise && rise > 0.2 * height))
            continue;
        double floor = height - fmin(height / 2, 0.9 * rise);
        double left = crossing(state, i, -1, floor), right = crossing(state, i, 1, floor);
        double weight = 0, moment = 0;
        for (int64_t j = (int64_t)ceil(left); j <= (int64_t)right; j++) {
            weight += state->heights[j] - floor;
            moment += (state->heights[j] - floor) * (double)(j - i);
        }
        cof_candidate top = {(double)i + moment / weight, height, right - left};
        if (!cof_candidates_add(found, top, pool))
            return false;
    }
    return true;
}

static double width_of_clearest(const cof_candidates *found, double *work)
{
    for (int64_t i = 0; i < found->count; i++)
        work[i] = -found->items[i].strength;
    double weakest = -cof_select(work, found->count, COF_MIN(found->count, CLEAREST) - 1);
    int64_t used = 0;
    for (int64_t i = 0; i < found->count; i++)
        if (found->items[i].strength >= weakest)
            work[used++] = found->items[i].width;
    return cof_median(work, used);
}

/* A side lobe, or the same peak in a few spectra that drifted far. */
static bool is_overshadowed(const cof_candidates *found, int64_t index)
{
    const cof_candidate *peak = &found->items[index];
    for (int64_t i = COF_MAX(0, index - 3); i < COF_MIN(found->count, index + 4); i++) {
        const cof_candidate *other = &found->items[i];
        if (other->strength > 30 * peak->strength &&
            fabs(other->mz - peak->mz) < 2.5 * other->width)
            return true;
    }
    return false;
}

cof_status cof_pick_profile(const cof_mean_spectrum *mean, double snr, double chance_height,
                            cof_pool *pool, cof_candidates *found, cof_error *error)
{
    cof_pool scratch = {0};
    cof_candidates tops = {0};
    search state = {.mean = mean,
                    .chance_height = chance_height,
                    .count = mean->count,
                    .heights = COF_NEW(&scratch, double, mean->count),
                    .noise = COF_NEW(&scratch, double, mean->count),
                    .work = COF_NEW(&scratch, double, mean->count + 1),
                    .levels = COF_NEW(&scratch, double, mean->count / SHORTEST_BLOCK + 1)};
    double *baseline = COF_NEW(&scratch, double, mean->count), width = FIRST_WIDTH;
    for (int pass = 0; pass < MOST_PASSES && !scratch.failed; pass++) {
        memcpy(state.heights, mean->values, mean->count * sizeof(double));
        for (int twice = 0; twice < 2 && pass > 0; twice++)
            smooth(&state, state.heights, (int64_t)(width / 4 + 0.25));
        level(&state, width, baseline);
        double assumed = width;
        if (find_tops(&state, snr, width, &scratch, &tops) && tops.count > 0)
            width = width_of_clearest(&tops, state.work);
        if (pass > 0 && width < 1.4 * assumed)
            break;
    }
    for (int64_t i = 0; i < tops.count && !scratch.failed; i++) {
        cof_candidate top = tops.items[i];
        double mz = mass_at(&state, top.mz);
        double span =
            mass_at(&state, top.mz + top.width / 2) - mass_at(&state, top.mz - top.width / 2);
        if (mz > 0 && !is_overshadowed(&tops, i))
            cof_candidates_add(found, (cof_candidate){mz, top.strength, span / mz}, pool);
    }
    bool failed = scratch.failed || pool->failed;
    cof_pool_free(&scratch);
    return failed ? COF_FAIL_MEMORY(error) : COF_OK;
}
