/* Stray values: single entries so far above a model that a further factor would be spent on each.
 *
 * The product of an entry's shares of its row's and its column's squared residual is the share that
 * it has in a factor through it. Structure that spans several rows or columns keeps it low. */
#ifndef COF_FACTOR_STRAYS_H
#define COF_FACTOR_STRAYS_H

#include "factor/model.h"

typedef struct cof_screened {
    cof_data data; /**< no entries may be hidden; its unit can change as strays go */
    int64_t stray_count;
    float *copy; /**< the data's values, once there is a stray */
    cof_pool *pool;
} cof_screened;

/** Turn the strays into missing entries, in a copy of the values. `model` is in the data's unit, or
 *  NULL for a model of zeros; `squares` is about its squared error. */
cof_status cof_screen_strays(cof_screened *screened, const cof_model *model, double squares,
                             const cof_job *job, cof_error *error);

#endif
