/* Images as a result keeps them: one character for each site, where a site is a pixel or, in a
 * large image, a small block of pixels. */
#ifndef COF_REPORT_LEVELS_H
#define COF_REPORT_LEVELS_H

#include "base/pool.h"
#include "cofactor/matrix.h"

#define COF_IMAGES_FILE "images.csv"
#define COF_SPECTRUM_FILE "spectrum.csv"

enum {
    COF_LEVEL_COUNT = 64,
    COF_LOWEST_LEVEL = '0',
    COF_NO_LEVEL = '/'
};

typedef struct cof_levels {
    const char *text;
    double low, high; /**< what the lowest and the highest level stand for */
} cof_levels;

/** Fill `text`, which has room for count + 1. The range leaves out the outer 1% on either side, so
 *  that a few hot pixels do not darken the rest; a `centred` one is symmetric around 0. */
cof_levels cof_levels_of(const double *values, int64_t count, bool centred, char *text);

typedef struct cof_sites {
    int32_t count;
    int32_t *site_of; /**< per point */
    int32_t *rows;    /**< per site: its first point, which stands for it */
} cof_sites;

/** Few enough that so many `images` stay small. Saved results depend on this choice, so changing it
 *  changes their format. Costs O(points). False when out of memory. */
bool cof_sites_choose(cof_sites *sites, const cof_points *points, int64_t images, cof_pool *pool);

#endif
