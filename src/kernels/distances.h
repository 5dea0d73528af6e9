/* Kernels over the distances from one point to many, which lie one coordinate to a line. */
#ifndef COF_KERNELS_DISTANCES_H
#define COF_KERNELS_DISTANCES_H

#include "kernels/products.h"

/** One point's part of a SMACOF step in the plane. */
typedef struct cof_pull {
    float x, y; /**< the sum of (wanted distance / distance) * (the point - the other) */
    float stress;
} cof_pull;

typedef struct cof_distance_kernels {
    void (*squared)(const float *point, cof_lines coordinates, float *out);
    cof_pull (*pull)(const float *wanted, const float *x, const float *y, int count, int point);
} cof_distance_kernels;
COF_DECLARE_KERNELS(cof_distance_kernels);

#endif
