/* Products of the data X with skinny matrices. A missing entry counts as 0. Each runs on all of the
 * job's threads, costs O(stored entries * width), and gives the same bits at any thread count. */
#ifndef COF_MATRIX_PASS_H
#define COF_MATRIX_PASS_H

#include "matrix/data.h"

/** product = X right. For X' left, transpose the data. */
cof_status cof_data_multiply(const cof_data *data, const cof_skinny *right, cof_job *job,
                             const cof_skinny *product, cof_error *error);

/** Some consecutive rows of the data, during a pass. */
typedef struct cof_pass_block {
    int thread; /**< below the job's thread count */
    int64_t first;
    cof_skinny products; /**< these rows of X right */
} cof_pass_block;

/** One read of the data. For each block of rows, while it is in the cache, the pass computes
 *  X right, lets `visit` turn that into the block's rows of `left`, and adds X' left to `sums`. */
typedef struct cof_pass {
    const cof_skinny *right; /**< NULL: no first product, and `left` is given */
    const cof_skinny *left;
    const cof_skinny *sums; /**< overwritten; NULL: no second product */
    /** Runs on many threads at once. NULL: the products become `left`, which may then be NULL. */
    double (*visit)(void *context, const cof_pass_block *block);
    void *context;
    /** Both products use X / (left right'), entry by entry, in place of X, with `left` as it is at
     *  that moment; both matrices are needed, and without `visit` there is no first product.
     *  The second adds the sum of X log(ratio) to the result. */
    bool ratios;
} cof_pass;

/** The working memory for passes over one data set at one width. */
typedef struct cof_passes cof_passes;

/** Passes go along the rows. They need the stored lines of sparse data as rows, and are fastest on
 *  dense data with the longer side as rows. True if that takes cof_data_transposed(). */
bool cof_passes_need_transpose(const cof_data *data);

/** NULL when memory runs out. Takes one columns x width matrix per thread. */
cof_passes *cof_passes_new(const cof_data *data, int width, cof_job *job, cof_pool *pool);

/** Returns the sum of what `visit` returned. Once the job is cancelled, the results are void. */
double cof_passes_run(cof_passes *passes, const cof_pass *pass);

/** product = X right, or X' right when `transposed`. */
void cof_passes_multiply(cof_passes *passes, bool transposed, const cof_skinny *right,
                         const cof_skinny *product);

/** The sum of (X - left right')^2 over the observed entries, free of the cancellation that spoils a
 *  small error taken from Gram matrices. Costs one product. No entries may be hidden. */
cof_status cof_passes_residual(cof_passes *passes, const cof_skinny *left, const cof_skinny *right,
                               double *squares, cof_error *error);

#endif
