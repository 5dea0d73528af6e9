/* NMF of a sliced matrix: the merged start of multiview/merge.h, then factor/refine.h. */
#ifndef COF_MULTIVIEW_SLICED_NMF_H
#define COF_MULTIVIEW_SLICED_NMF_H

#include "cofactor/nmf.h"
#include "factor/slices.h"

/** Where the leader keeps the way so far. `identity` stands for the data and the options. */
typedef struct cof_keeper {
    void *context;
    cof_status (*restore)(void *context, uint64_t identity, cof_bytes memory, bool *found,
                          cof_error *error);
    /** Called whenever that memory is worth saving. */
    cof_status (*offer)(void *context, cof_error *error);
} cof_keeper;

typedef struct cof_sliced_nmf {
    const cof_slices *slices;
    const cof_factorization_options *options;
    int refine; /**< at most so many iterations; negative: as the options say */
    cof_keeper keeper;

    /* The leader's results. */
    cof_factorization *fit; /**< made by cof_sliced_nmf_rank(); the caller frees it */
    int64_t traffic;        /**< bytes that pass between the members in one iteration */
    double merge_seconds, refine_seconds;
} cof_sliced_nmf;

/** Refuse the options that slices do not take. */
cof_status cof_sliced_options_check(const cof_factorization_options *options, cof_error *error);

/* Every member calls these two in turn. After the first, `fit` has its rank. */
cof_status cof_sliced_nmf_rank(cof_sliced_nmf *nmf, cof_job *job, cof_error *error);
cof_status cof_sliced_nmf_fit(cof_sliced_nmf *nmf, cof_job *job, cof_error *error);

#endif
