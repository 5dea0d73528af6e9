/* A non-negative model: a sum of `rank` outer products of one column from each factor matrix. With
 * two factors it is NMF, X = scores loadings'; with more it is NTF (non-negative CP).
 *
 * The data of a tensor is any unfolding of it in C order: the first few modes make up its rows, and
 * the others its columns. Everything here is in the data's own unit (see cof_data). */
#ifndef COF_FACTOR_MODEL_H
#define COF_FACTOR_MODEL_H

#include "cofactor/factorization.h"
#include "matrix/data.h"

typedef struct cof_factor {
    cof_skinny values;
    bool fixed;
    /** NULL, or shaped and padded like `values`: where it is zero, the value is held at zero. */
    const float *support;
    /** The loss, which is half the squared error or the divergence, gains l1 times the sum of the
     *  values and l2 times half the sum of their squares. */
    double l1, l2;
} cof_factor;

typedef struct cof_model {
    int order, rank;
    cof_loss loss; /**< Kullback-Leibler needs an order of 2 */
    cof_factor factors[COF_MAX_ORDER];
} cof_model;

/** Free factors of zeros, with the squared loss. Check the pool for failure. */
cof_model cof_model_new(cof_pool *pool, int order, const int64_t *sizes, int rank);

/** The same model with values of its own. Supports are shared. Check the pool for failure. */
cof_model cof_model_copy(cof_pool *pool, const cof_model *model);

/** Copy the values of the free factors, between models of one shape. */
void cof_model_assign(const cof_model *source, const cof_model *target);

/** How many leading modes make up the rows of the data. */
int cof_model_row_modes(const cof_model *model, const cof_data *data);

/** The rows that an unfolding of this shape should have, so that it is nearest to square. */
int64_t cof_unfolded_rows(int order, const int64_t *sizes);

/** The Khatri-Rao product of `count` factors, without the one numbered `skipped` (-1: none): one
 * row for each combination of their rows, the last factor's changing fastest. */
void cof_khatri_rao(const cof_factor *factors, int count, int skipped, const cof_skinny *product);

/** target += scale * a * b, entry by entry, for the first `count` entries of padded rows and maybe
 *  some more. */
static inline void cof_add_scaled_row(float *target, float scale, const float *a, const float *b,
                                      int count)
{
    for (int first = 0; first < count; first += 4)
#pragma omp simd
        for (int lane = 0; lane < 4; lane++)
            target[first + lane] += scale * a[first + lane] * b[first + lane];
}

/** The sum of each column's values, and of their squares. Either may be NULL. */
void cof_column_sums(const cof_skinny *matrix, double *sums, double *squares);

/** What the factor's penalties add to the loss. */
double cof_factor_penalty(const cof_factor *factor);

#endif
