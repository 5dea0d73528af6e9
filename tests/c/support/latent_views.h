/* Views with planted factors, in each kind of storage. */
#ifndef COF_TESTS_LATENT_VIEWS_H
#define COF_TESTS_LATENT_VIEWS_H

#include "base/pool.h"
#include "cofactor/latent.h"

enum {
    PLANTED_VIEWS = 2,
    PLANTED_RANK = 3
};

/** Float64 views by rows, with no preprocessing. The last factor is in the first view only, and
 *  about `zero_share` of the entries are then set to zero. */
cof_views planted_views(int64_t samples, int64_t features, double noise, double zero_share,
                        uint64_t seed, cof_pool *pool);

/** For editing. */
cof_view *view_of(const cof_views *views, int view);
double *entry_of(const cof_views *views, int view, int64_t row, int64_t column);

typedef enum storage {
    DOUBLE_ROWS,
    FLOAT_ROWS,
    FLOAT_COLUMNS,
    FLOAT_SPARSE,
    DOUBLE_SPARSE,
    STORAGES
} storage;

/** A copy of planted views. */
cof_views stored_as(const cof_views *views, storage kind, cof_pool *pool);

cof_latent_options options_for(cof_latent_method method, int rank);
cof_latent *fitted(const cof_views *views, cof_latent_options options);

/** Over the largest absolute value of `b`; infinite if some value is not finite. */
double largest_difference(const double *a, const double *b, int64_t count);

#endif
