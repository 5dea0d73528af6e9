/* Maps of samples, whose axes have no meaning of their own. */
#ifndef COF_REPORT_SCATTER_H
#define COF_REPORT_SCATTER_H

#include "report/charts.h"

/** A class for each sample, from 0, or -1 for none. */
typedef struct cof_classes {
    cof_categories keys;
    const int32_t *of;
    int64_t *sizes; /**< of the samples without a class, then of each class */
} cof_classes;

/** In the natural order of their names. An empty label is no class. */
cof_classes cof_classes_of(const char *const *labels, int64_t rows, cof_pool *pool);

typedef struct cof_scatter {
    int count;
    const int64_t *rows; /**< the samples, in the order of drawing */
    const float *places; /**< x for each of them, then y */
    const cof_classes *classes;
    const cof_column *ids; /**< NULL, or for a tip on each dot */
} cof_scatter;

/** Up to `most` of so many rows from `first` on, in a fixed random order. Sets `count` and `rows`.
 */
void cof_scatter_pick(cof_scatter *scatter, int64_t first, int64_t rows, int most, cof_pool *pool);

/** Framed, in a square of the current tile. */
void cof_draw_scatter(cof_markup *svg, const cof_scatter *scatter, double top, double side);

#endif
