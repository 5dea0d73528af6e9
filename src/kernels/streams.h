/* The two products of a pass over dense data, which also fetch the data that comes next. They are
 * written by hand because BLAS spends most of such a product packing the data. */
#ifndef COF_KERNELS_STREAMS_H
#define COF_KERNELS_STREAMS_H

#include "kernels/products.h"

/* Each brings the lines `ahead` into the cache at an even pace; there may be none. */
typedef struct cof_stream_kernels {
    /** Lay out a skinny matrix for `multiply`, in (count + 3) * stride floats. */
    void (*pack)(cof_lines skinny, float *packed);
    /** out += x y, where y was packed from `width` columns, and out has padded rows. */
    void (*multiply)(cof_lines x, const float *packed, int width, float *out, int64_t out_stride,
                     cof_lines ahead);
    /** (line j of out) += sum over i of weights[i][j] * (line i of x). `weights` has one line per
     *  line of x, and its length is the number of lines of out. */
    void (*combine)(cof_lines x, cof_lines weights, float *out, int64_t out_stride,
                    cof_lines ahead);
} cof_stream_kernels;
COF_DECLARE_KERNELS(cof_stream_kernels);

#endif
