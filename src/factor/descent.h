/* The way from a start to a minimum: momentum, second lives for idle terms, and when to stop. It
 * knows the data only through rounds, which may run on one matrix or on slices of it. */
#ifndef COF_FACTOR_DESCENT_H
#define COF_FACTOR_DESCENT_H

#include "factor/round.h"
#include "factor/solver.h"

enum {
    COF_DESCENT_WINDOW = 4 /**< iterations over which progress is averaged */
};

/** All that a descent remembers but the factors and the curve. All zero at the start. */
typedef struct cof_descent_state {
    cof_outcome outcome;
    int run; /**< iterations since momentum was last dropped */
    int falls, merges;
    bool rose;
    bool direct; /**< errors come from the residuals */
    float lift;
    double history[COF_DESCENT_WINDOW];
    uint8_t dead_for[COF_MAX_RANK], revivals[COF_MAX_RANK];
} cof_descent_state;

typedef struct cof_descent {
    const cof_data *data; /**< its values are not read */
    cof_model *model;
    cof_model kept; /**< room for the free factors as they were after the iteration before */
    cof_descent_state *state;
    cof_job *job;
    int first_mode; /**< the free one that a round takes first */

    void *context;
    /** Sets the outcome's misfit and objective. */
    cof_status (*round)(void *context, cof_round round, cof_outcome *outcome, cof_error *error);
    /* These three are as in factor/round.h. */
    cof_status (*residual)(void *context, double *squares, cof_error *error);
    bool (*term_is_dead)(void *context, int term);
    int (*merge_twins)(void *context);
    /** NULL, or called before each iteration. A descent that is given the state, the factors and
     *  `kept` of that moment goes on in the same way. */
    cof_status (*pause)(void *context, cof_error *error);
} cof_descent;

cof_status cof_descent_run(const cof_descent *descent, cof_stopping stopping, cof_error *error);

#endif
