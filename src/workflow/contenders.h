/* The methods that `compare` runs, each as one call from views to scores. */
#ifndef COF_WORKFLOW_CONTENDERS_H
#define COF_WORKFLOW_CONTENDERS_H

#include "base/pool.h"
#include "cofactor/latent.h"

/** The first four are those of cof_latent_method. */
enum {
    COF_CONTENDER_NMF = COF_MOFA + 1,
    COF_CONTENDER_ISM,
    COF_CONTENDERS
};

/** Ended by NULL. */
const char *const *cof_contender_names(void);

typedef struct cof_entry {
    int factors; /**< at most the rank */
    double *scores, relative_error;
    const char *preprocessing; /**< in a few words */
} cof_entry;

/** Steps that the views leave at DEFAULT are chosen to suit the method. The entry is in `pool`. */
cof_status cof_contend(int method, int rank, const cof_views *views, bool balance,
                       const cof_run *run, cof_pool *pool, cof_entry *entry, cof_error *error);

#endif
