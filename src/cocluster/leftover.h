/* The spatial structure that a segmentation leaves unexplained: the products of neighbours'
 * residuals, summed over the features in units of their noise. Independent noise adds nothing to
 * it, so a segment that merely fits such noise gains nothing. */
#ifndef COF_COCLUSTER_LEFTOVER_H
#define COF_COCLUSTER_LEFTOVER_H

#include "cocluster/image.h"

typedef struct cof_leftover {
    const cof_image *image;
    int features;          /**< those that count */
    double standard_error; /**< where nothing is left */

    cof_totals own, linked; /* G'X and G'WX */
    double *products, *weights, *links, *parts;
} cof_leftover;

/** False when out of memory. */
bool cof_leftover_new(cof_leftover *leftover, const cof_image *image, int most_segments,
                      cof_pool *pool, cof_job *job);

/** On the scale of a sum of squares. Costs O(pixels that changed * features + segments^2 *
 * features). */
double cof_leftover_of(cof_leftover *leftover, const int32_t *labels, int segments, cof_job *job);

#endif
