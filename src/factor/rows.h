/* The step that every model repeats: with the other factors held, improve each row of one factor.
 */
#ifndef COF_FACTOR_ROWS_H
#define COF_FACTOR_ROWS_H

#include "factor/model.h"
#include "matrix/grams.h"

typedef enum cof_row_method {
    COF_ROWS_DESCEND,  /**< sweeps of coordinate descent from the present values */
    COF_ROWS_SOLVE,    /**< the optimum, which does not depend on the present values */
    COF_ROWS_MULTIPLY, /**< one multiplicative Kullback-Leibler step */
    COF_ROWS_MEASURE   /**< no change */
} cof_row_method;

typedef struct cof_row_step {
    cof_row_method method;
    const cof_factor *factor;
    /** Each row's Gram matrix comes from `grams`, or else lies in `table`, `table_step` floats
     * after that of the row before. A multiplicative step takes column sums from `grams`. */
    const cof_grams *grams;
    const float *table;
    int64_t table_step;
    int sweeps;
    /** A multiplicative step is slow to leave zero. So a value that should rise does so as if it
     * held this much of an equal share of its row's fit on top of its own. */
    float lift;
    /** Return the rows' sum of w G w' - 2 w target' and twice their penalties. A multiplicative
     * step returns the sum of the fit, with the values that it started from. */
    bool measure;
} cof_row_step;

typedef struct cof_row_solver cof_row_solver;

/** Working memory for each of the job's threads. NULL when memory runs out. */
cof_row_solver *cof_row_solver_new(int rank, bool has_gaps, const cof_job *job, cof_pool *pool);

/** Take the step for the rows from `first` on. `targets` is those rows of the data times the other
 *  factors. */
double cof_rows_step(const cof_row_solver *solver, const cof_row_step *step, int thread,
                     int64_t first, const cof_skinny *targets);

/** The same for every row, on all threads. */
double cof_rows_step_all(const cof_row_solver *solver, const cof_row_step *step,
                         const cof_skinny *targets);

#endif
