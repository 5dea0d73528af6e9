/* A sparse matrix over points numbered line by line. A row holds its columns as offsets from
 * itself, so that the points along a grid line share one stencil, and each stencil is computed
 * once. */
#ifndef COF_KERNELS_STENCIL_H
#define COF_KERNELS_STENCIL_H

#include <stdint.h>

typedef struct cof_stencils {
    int32_t count;
    int32_t *of_point;
    int32_t *first_point; /**< per stencil; its points are consecutive */
    int64_t *starts;      /**< count + 1 positions in `offsets` and `weights` */
    int32_t *offsets;
    double *weights;
} cof_stencils;

typedef struct cof_stencil {
    int32_t length;
    const int32_t *offsets;
    const double *weights;
} cof_stencil;

static inline cof_stencil cof_stencil_at(const cof_stencils *stencils, int32_t point)
{
    const int64_t *start = stencils->starts + stencils->of_point[point];
    return (cof_stencil){(int32_t)(start[1] - start[0]), stencils->offsets + start[0],
                         stencils->weights + start[0]};
}

#endif
