/* A treated view whose features are centred, though its storage need not be: a sparse view stays
 * sparse, and float32 data is used where it lies. A missing entry counts as 0.
 *
 * It multiplies sets of vectors. Their vectors are doubles, one after another, and each is padded
 * with zeros to cof_padded() of its length. */
#ifndef COF_MULTIVIEW_CENTRED_H
#define COF_MULTIVIEW_CENTRED_H

#include "base/numbers.h"
#include "cofactor/latent.h"
#include "kernels/tiles.h"
#include "multiview/gap_lists.h"
#include "multiview/treatment.h"

static inline int64_t cof_padded(int64_t length)
{
    return cof_round_up(length, COF_TILE);
}

typedef struct cof_centred {
    const cof_view *source;
    int64_t samples, features;
    const int32_t *row_of; /**< each sample's row of `data`, or -1 */

    /* The entries are (data - shifts) * weights, by feature. */
    cof_data data; /**< with no gaps */
    double *shifts, *weights;
    /** NULL unless some rows lack some features: one for each row, and one for each feature. */
    const cof_gap_list *gaps, *gaps_by_feature;
    /** NULL, or a small view's entries, padded and as cof_tiled_index() lays them out: with a row
     * for each sample, and with a row for each feature. */
    const double *exact, *exact_by_feature;

    /* Padded. */
    double *present;        /**< per sample: 1 if it has the view */
    double *used;           /**< per feature: 0 if it is constant, wholly missing or left out */
    double *counts;         /**< of each used feature's observed entries */
    double *sums, *squares; /**< of those entries */
    double present_count, used_count, total_count, total_squares;
} cof_centred;

/** The treatment must centre the features, and `spreads` are those of its results. Both go by the
 *  fit's features. The entries are the results over `unit`. A view with no observed entry gets a
 *  `present_count` of 0. */
cof_status cof_centred_open(cof_centred *centred, const cof_view *view, int64_t samples,
                            const cof_treatment *treatment, const double *spreads, double unit,
                            cof_pool *pool, cof_job *job, cof_error *error);

/** The working memory for products of one view with `width` vectors. */
typedef struct cof_products cof_products;

/** NULL when memory runs out. */
cof_products *cof_products_new(const cof_centred *view, int width, cof_job *job, cof_pool *pool);

/** sums += X diag(scales) vectors. The vectors are `stride` apart, and `scales` may be NULL. */
void cof_products_to_samples(cof_products *products, const double *vectors, int64_t stride,
                             const double *scales, double *sums);

/** out = X' vectors, with the results `stride` apart. */
void cof_products_to_features(cof_products *products, const double *vectors, double *out,
                              int64_t stride);

/** out = X' X vectors, or sums += X X' vectors, in one read of the data. False, with nothing done,
 *  if the storage does not allow that. */
bool cof_products_square_features(cof_products *products, const double *vectors, double *out);
bool cof_products_square_samples(cof_products *products, const double *vectors, double *sums);

double cof_dot(const double *a, const double *b, int64_t length);

#endif
