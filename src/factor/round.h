/* One round of steps over a model's free factors, with the working memory for it.
 *
 * The modes fall on two sides, the rows and the columns of a pass. One product of the data with the
 * other side's Khatri-Rao product serves all the modes of a side. When the rows are a single mode,
 * its step happens inside the pass, and the product for the columns comes from the same read. */
#ifndef COF_FACTOR_ROUND_H
#define COF_FACTOR_ROUND_H

#include "factor/rows.h"

typedef struct cof_rounds cof_rounds;

/** The model is borrowed. Its values are changed in place, and the caller may change the free ones
 * between rounds. NULL when memory runs out. */
cof_rounds *cof_rounds_new(const cof_data *data, const cof_model *model, cof_job *job,
                           cof_pool *pool);

/** The free modes that a round takes first and last. */
int cof_rounds_first_mode(const cof_rounds *rounds);
int cof_rounds_last_mode(const cof_rounds *rounds);

typedef struct cof_round {
    cof_row_method method;
    float lift;       /**< see cof_row_step */
    double *overlaps; /**< NULL, or gets the data's inner product with each term */
} cof_round;

/** For the squared loss, returns the error plus twice the last mode's penalty. For
 * Kullback-Leibler, returns the divergence before the columns' step. */
double cof_rounds_run(cof_rounds *rounds, cof_round round);

/** Whether a term was zero throughout one side during the last round. */
bool cof_rounds_term_is_dead(const cof_rounds *rounds, int term);

/** If two terms of a matrix model were parallel along one side during the last round, let one do
 * the work of both, and return the other, which the caller must then replace. Otherwise -1. */
int cof_rounds_merge_twins(const cof_rounds *rounds);

/** The squared error of the model as it is, from the residuals. */
cof_status cof_rounds_residual(cof_rounds *rounds, double *squares, cof_error *error);

/* For those who run rounds of their own. */

/** More sweeps over `rows` rows pay while they cost little beside the product that they use. */
int cof_count_sweeps(const cof_data *data, int64_t rows, int rank);

/** Add each column's inner product of a factor's values with its targets. */
void cof_add_overlaps(const float *values, const cof_skinny *targets, double *overlaps);

typedef struct cof_term_side {
    const cof_skinny *values;
    const float *other_gram; /**< of the other side's values */
} cof_term_side;

bool cof_term_is_dead(const cof_term_side sides[2], double squares, int term);
int cof_merge_twins(const cof_term_side sides[2]);

#endif
