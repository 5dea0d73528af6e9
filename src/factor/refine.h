/* Exact NMF iterations over slices. The leader holds the shared factor and makes every decision. In
 * an iteration it sends that factor out, each slice improves its own factor while it is read, and
 * the slices' products with their own factors are summed for the leader's step. */
#ifndef COF_FACTOR_REFINE_H
#define COF_FACTOR_REFINE_H

#include "factor/slices.h"
#include "factor/solver.h"

/** The modes of a sliced model. */
enum {
    COF_OWN,
    COF_SHARED
};

typedef struct cof_refinement {
    /* Set by the caller. */
    const cof_slices *slices;
    cof_model model; /**< from cof_refinement_open(); the own factor has this member's lines */
    cof_stopping stopping;
    void *context;
    /** NULL, or called on the leader whenever `memory` is all that is needed to go on. */
    cof_status (*offer)(void *context, cof_error *error);

    /** Holds the shared factor, and the way so far. The leader may fill it with what was offered.
     */
    cof_bytes memory;

    /* The leader's results. */
    cof_outcome outcome;
    double overlaps[COF_MAX_RANK]; /**< the data's inner product with each term */
    int64_t traffic;               /**< bytes that pass between the members in one iteration */
} cof_refinement;

/** Make the model, the memory and the curve. Check the pool for failure. */
void cof_refinement_open(cof_refinement *refinement, const cof_slices *slices, int rank,
                         cof_pool *pool);

/** Iterate from the leader's shared factor, and end with the scores that a projection gives. With
 *  no iterations allowed, measure both factors as they are. Every member calls it. */
cof_status cof_refine(cof_refinement *refinement, cof_job *job, cof_error *error);

#endif
