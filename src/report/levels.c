#include "report/levels.h"

#include "base/numbers.h"
#include "base/order.h"
#include "base/random.h"

#include <math.h>
#include <string.h>

enum {
    SAMPLES = 1000,
    MOST_SITES = 1 << 17,
    ALL_SITES = 1 << 22,
    DEPTH_BINS = 128
};

/* Sets the 1st and 99th percentile of a sample, or its extremes where those two are equal. */
static void find_range(double *sample, int count, double range[2])
{
    range[0] = range[1] = 0;
    for (int tail = count / 100, round = 0; count > 0 && round < 2 && range[0] == range[1];
         round++, tail = 0) {
        range[0] = cof_select(sample, count, tail);
        range[1] = cof_select(sample, count, count - 1 - tail);
    }
}

/* One from each of SAMPLES equal runs, since a fixed step could stay on one column of a grid. */
static int64_t sampled(int64_t i, int64_t count)
{
    return count <= SAMPLES ? i : i * count / SAMPLES + (int64_t)(cof_mix(i) % (count / SAMPLES));
}

cof_levels cof_levels_of(const double *values, int64_t count, bool centred, char *text)
{
    double sample[SAMPLES], range[2];
    int kept = 0;
    for (int64_t i = 0; i < COF_MIN(count, SAMPLES); i++)
        if (isfinite(sample[kept] = values[sampled(i, count)]))
            kept++;
    find_range(sample, kept, range);
    if (range[0] == range[1])
        for (int64_t i = 0; i < count; i++)
            if (isfinite(values[i]))
                range[0] = COF_MIN(range[0], values[i]), range[1] = COF_MAX(range[1], values[i]);
    if (centred)
        range[1] = COF_MAX(-range[0], range[1]), range[0] = -range[1];
    double low = range[0], scale = range[1] > low ? (COF_LEVEL_COUNT - 1) / (range[1] - low) : 0;
    for (int64_t i = 0; i < count; i++) {
        double level = (values[i] - low) * scale;
        level = level < 0 ? 0 : level;
        level = level > COF_LEVEL_COUNT - 1 ? COF_LEVEL_COUNT - 1 : level;
        text[i] = (char)(int)(level >= 0 ? level + (COF_LOWEST_LEVEL + 0.5) : COF_NO_LEVEL);
    }
    text[count] = '\0';
    return (cof_levels){text, range[0], range[1]};
}

typedef struct binning {
    const cof_points *points;
    double origin[3], extent[3];
    int32_t most;
    uint64_t *keys; /* per site */
    int32_t *slots; /* a hash table of sites, plus one */
} binning;

/* Of one section, since sections may lie anywhere. */
static void measure_extent(binning *bins)
{
    const cof_points *points = bins->points;
    const int32_t *sections = points->sections;
    for (int axis = 0; axis < points->dimensions; axis++) {
        double sample[SAMPLES], range[2];
        int kept = 0;
        for (int64_t i = 0; i < SAMPLES; i++) {
            int64_t row = sampled(i, points->count);
            if (!sections || sections[row] == sections[points->count / 2])
                sample[kept++] = points->coordinates[row * points->dimensions + axis];
        }
        find_range(sample, kept, range);
        bins->origin[axis] = range[0];
        bins->extent[axis] = range[1] > range[0] ? range[1] - range[0] : 1;
    }
}

/* With `across` bins along x and y. False when that gives too many sites. */
static bool fill_bins(const binning *bins, double across, cof_sites *sites)
{
    const cof_points *points = bins->points;
    const uint64_t mask = 2 * MOST_SITES - 1;
    double scale[3] = {across / bins->extent[0], across / bins->extent[1],
                       COF_MIN(DEPTH_BINS, 8 * across) / COF_MAX(bins->extent[2], 1e-300)};
    memset(bins->slots, 0, (mask + 1) * sizeof *bins->slots);
    sites->count = 0;
    uint64_t previous = 0;
    for (int32_t row = 0; row < points->count; row++) {
        uint64_t key = points->sections ? points->sections[row] : 0;
        for (int axis = 0; axis < points->dimensions; axis++) {
            double at = points->coordinates[(int64_t)row * points->dimensions + axis];
            double bin = (at - bins->origin[axis]) * scale[axis] + 0x1p13 + 0.5;
            key = key << 14 | (uint64_t)(int32_t)COF_MIN(COF_MAX(bin, 0), 0x1p14 - 1);
        }
        if (row > 0 && key == previous) {
            sites->site_of[row] = sites->site_of[row - 1];
            continue;
        }
        previous = key;
        uint64_t slot = cof_mix(key) & mask;
        while (bins->slots[slot] && bins->keys[bins->slots[slot] - 1] != key)
            slot = (slot + 1) & mask;
        if (!bins->slots[slot] && sites->count == bins->most && across > 1e-6)
            return false;
        if (!bins->slots[slot] && sites->count < bins->most) {
            bins->keys[sites->count] = key;
            sites->rows[sites->count] = row;
            bins->slots[slot] = ++sites->count;
        }
        sites->site_of[row] = COF_MAX(bins->slots[slot] - 1, 0);
    }
    return true;
}

bool cof_sites_choose(cof_sites *sites, const cof_points *points, int64_t images, cof_pool *pool)
{
    int32_t most = (int32_t)COF_MAX(COF_MIN(ALL_SITES / COF_MAX(images, 1), MOST_SITES), SAMPLES);
    sites->count = (int32_t)COF_MIN(points->count, most);
    sites->site_of = COF_NEW(pool, int32_t, points->count);
    sites->rows = COF_NEW(pool, int32_t, sites->count);
    if (pool->failed)
        return false;
    if (points->count <= most) {
        for (int32_t row = 0; row < sites->count; row++)
            sites->site_of[row] = sites->rows[row] = row;
        return true;
    }
    binning bins = {points, .most = most, .keys = COF_NEW(pool, uint64_t, most),
                    .slots = COF_NEW(pool, int32_t, 2 * MOST_SITES)};
    if (pool->failed)
        return false;
    measure_extent(&bins);
    for (double across = 0.95 * sqrt(most); !fill_bins(&bins, across, sites);)
        across *= across > 1 ? 0.82 : 0.1;
    return true;
}
