/* Kernels over rows of floats whose length is a multiple of COF_SKINNY_PADDING. */
#ifndef COF_KERNELS_ROWS_H
#define COF_KERNELS_ROWS_H

#include "kernels/dispatch.h"
#include "kernels/stencil.h"

typedef struct cof_row_kernels {
    /** result[j] = the sum of weight * rows[j + offset] over j's stencil, for j in [first, end). */
    void (*filter)(const cof_stencils *stencils, int32_t first, int32_t end, const float *rows,
                   int64_t length, float *result);
    /** result[j] = the weighted mean of row j, which has weight 1, and its neighbours. A
     * neighbour's weight fades once its squared distance from row j passes `limit`, which may be
     * infinite. */
    void (*blend)(const cof_stencils *graph, int32_t first, int32_t end, const float *rows,
                  int64_t length, float limit, float *result);
    /** sums += factor * row. */
    void (*add)(const float *row, int64_t length, double factor, double *sums);
    /** sums += a * b, entry by entry. */
    void (*add_products)(const float *a, const float *b, int64_t length, double *sums);
    float (*squared_distance)(const float *a, const float *b, int64_t length);
} cof_row_kernels;

COF_DECLARE_KERNELS(cof_row_kernels);

#endif
