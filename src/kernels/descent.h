/* Non-negative coordinate descent (HALS) on many rows at once, one row in each lane. */
#ifndef COF_KERNELS_DESCENT_H
#define COF_KERNELS_DESCENT_H

#include "kernels/dispatch.h"

enum {
    COF_DESCENT_ROWS = 32,   /**< in a tile */
    COF_DESCENT_OWN_ROWS = 8 /**< in a tile whose rows have Gram matrices of their own */
};

/** Each row w is to minimize w G w' - 2 w (target - l1)' + l2 w w' with w >= 0. Arrays hold one
 * line per factor, with one value for each row of the tile. */
typedef struct cof_descent_tile {
    int width, stride;
    /** One symmetric matrix, width x stride; or, with `own_grams`, one such line for each entry of
     *  it, where only those on and below the diagonal are read. */
    const float *gram;
    bool own_grams;
    float l1, l2;
    const float *targets;
    const float *support; /**< NULL, or zero where a value must be zero */
    float *values;
} cof_descent_tile;

typedef struct cof_descent_kernels {
    void (*sweep)(const cof_descent_tile *tile, int sweeps);
    /** The sum of the first `count` rows' objectives. */
    double (*objective)(const cof_descent_tile *tile, int count);
    /** One multiplicative Kullback-Leibler step on a padded row: each value goes to the root of
     *  l2 w^2 + (sum + l1) w = value * gain, or to a tiny floor. One that rises then gets up to
     *  `lift` / (sum + l1) more. */
    void (*multiply)(float *values, const float *gains, const float *sums, int width, float l1,
                     float l2, float lift);
    /** With `values` just improved from `kept`, keep them, and move them on by `momentum` times
     * that step, but not below `least` times themselves. */
    void (*extrapolate)(float *values, float *kept, int64_t count, float momentum, float least);
} cof_descent_kernels;
COF_DECLARE_KERNELS(cof_descent_kernels);

#endif
