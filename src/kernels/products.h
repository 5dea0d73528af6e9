/* Products of a block of data with a skinny matrix, in float32 on one thread. They are written by
 * hand because BLAS is slow at such shapes, and has no sparse form. See also streams.h. */
#ifndef COF_KERNELS_PRODUCTS_H
#define COF_KERNELS_PRODUCTS_H

#include "kernels/dispatch.h"

/** Skinny rows are padded with zeros to a multiple of this many floats. */
enum {
    COF_SKINNY_PADDING = 8
};

/** `count` lines of `length` consecutive floats, each `stride` floats after the last. */
typedef struct cof_lines {
    const float *values;
    int64_t count, length, stride;
} cof_lines;

/** A stride of an odd number of cache lines, so that lines do not compete for the same cache sets.
 */
static inline int64_t cof_spread_stride(int64_t length)
{
    return ((length + 15) / 16 | 1) * 16;
}

enum {
    COF_MOST_SPARSE_LINES = 1024
};

/** Line i has the entries from starts[i] - starts[0] up to starts[i + 1] - starts[0]. */
typedef struct cof_sparse_lines {
    const float *values;
    const int32_t *indices;
    const int64_t *starts;
    int64_t count;  /**< 1 to COF_MOST_SPARSE_LINES */
    int64_t length; /**< above every index */
} cof_sparse_lines;

typedef struct cof_line_summary {
    float lowest, highest; /**< both start from 0 */
    double sum, squares;
    int64_t missing;
} cof_line_summary;

/* The dense kernels run along the lines of the data, so no width wastes a lane. */
typedef struct cof_dense_kernels {
    /** out[i * out_stride + j] += (line i of x) . (line j of y). */
    void (*dot)(cof_lines x, cof_lines y, float *out, int64_t out_stride);
    /** out[j * out_stride + i] = x[i][j]. */
    void (*transpose)(cof_lines x, float *out, int64_t out_stride);
    /** out = max(values * scale, floor), and `gap` where a value is NaN. */
    void (*clean)(const float *values, int64_t count, float scale, float floor, float gap,
                  float *out);
    /** Zero the values whose group is `hidden`. */
    void (*hide)(float *values, int64_t count, const uint8_t *groups, uint8_t hidden);
    /** Add `part` to `total`, or copy it if it is the first; then zero it. */
    void (*drain)(float *part, int64_t count, bool first, float *total);
    /** Add max(values * scale, floor) to the summary. */
    void (*summarize)(const float *values, int64_t count, float scale, float floor,
                      cof_line_summary *summary);
} cof_dense_kernels;
COF_DECLARE_KERNELS(cof_dense_kernels);

/** Stands in for a fitted value of 0 in a ratio. */
#define COF_LEAST_FIT 1e-20F

/* These set dense lines x against a fit: its line i is the sum over j of weights[i][j] * (line j of
 * y). */
typedef struct cof_residual_kernels {
    /** The sum of (x - fit)^2, without the entries that are NaN. */
    double (*squares)(cof_lines x, cof_lines weights, cof_lines y);
    /** out = x / fit. */
    void (*ratios)(cof_lines x, cof_lines weights, cof_lines y, float *out, int64_t out_stride);
    /** The same for a single line. */
    void (*line_ratios)(const float *x, const float *weights, cof_lines y, float *out);
    /** out = y * ratio / sqrt(x), laid out as y. Its lines' products are the divergence's Hessian.
     * Spoils `ratios`. */
    void (*weigh)(const float *x, float *ratios, cof_lines y, float *out);
    /** The sum of value * log(ratio), where a value of 0 adds nothing. */
    double (*log_ratios)(const float *values, const float *ratios, int64_t count);
} cof_residual_kernels;
COF_DECLARE_KERNELS(cof_residual_kernels);

/* The sparse kernels run along padded skinny rows, `stride` floats long. */
typedef struct cof_sparse_kernels {
    /** (row i of out) = sum over the entries of line i of value * (row `index` of skinny). */
    void (*gather)(cof_sparse_lines x, const float *skinny, int stride, float *out);
    /** (row `index` of out) += value * (row i of skinny), for each entry of each line i. */
    void (*scatter)(cof_sparse_lines x, const float *skinny, int stride, float *out);
    /** Like gather, after dividing each value by (row i of left) . (row `index` of right). */
    void (*gather_ratios)(cof_sparse_lines x, const float *left, const float *right, int stride,
                          float *out);
    /** Like scatter from `left`, after the same division, whose results also go to `ratios`,
     *  which needs room for three more. */
    void (*scatter_ratios)(cof_sparse_lines x, const float *left, const float *right, int stride,
                           float *ratios, float *out);
    /** gram (width x stride) += the sum of r' r over the listed rows r of skinny; NULL lists the
     *  first `count`. Only entries on and below the diagonal are right. */
    void (*gram)(const float *skinny, int width, int stride, const int32_t *rows, int64_t count,
                 float *gram);
    /** sum += the listed rows of skinny. */
    void (*add_rows)(const float *skinny, int stride, const int32_t *rows, int64_t count,
                     float *sum);
} cof_sparse_kernels;
COF_DECLARE_KERNELS(cof_sparse_kernels);

#endif
