/* The solver's row step (factor/rows.h) over parts that lie side by side and share their samples.
 * The parts are never copied into one matrix: their products and Gram matrices are added up.
 *
 * Scores have one row per sample, and loadings one per column of all parts. Once the job is
 * cancelled, the results are void. */
#ifndef COF_MULTIVIEW_STEPS_H
#define COF_MULTIVIEW_STEPS_H

#include "multiview/parts.h"

enum {
    COF_ALL_PARTS = -1,
    COF_EXACTLY = 0 /**< for a number of sweeps: the optimum, whatever the present values */
};

/** A normal prior that stands in for what a sample lacks. Its loss gains u (w P w' - 2 w pull'),
 *  where u is the share of the squared loadings that it has no entries for. */
typedef struct cof_prior {
    double *precision; /**< P, rank x rank */
    double *pull;      /**< P times the mean */
    double squares;    /**< of all the fit's loadings */
} cof_prior;

typedef struct cof_steps cof_steps;

/** The parts are borrowed. NULL when memory runs out. */
cof_steps *cof_steps_new(const cof_parts *parts, int rank, cof_job *job, cof_pool *pool);

/** Take the data's products with the loadings of one part or all. This is the read of the data that
 *  the following calls of cof_step_scores() use. */
void cof_steps_load(cof_steps *steps, int part, const cof_skinny *loadings);

/** Improve the scores of the samples that have a loaded part. Returns the squared error, less the
 *  data's sum of squares. `prior` may be NULL. */
double cof_step_scores(cof_steps *steps, int sweeps, const cof_prior *prior,
                       const cof_skinny *scores);

/** The share of the squared loadings that each sample has no entries for, once parts are loaded. */
void cof_steps_unseen(cof_steps *steps, const cof_prior *prior, double *shares);

/** Improve the loadings of one part or all. With `keep_zeros`, a loading of zero stays so. A
 * feature with gaps is drawn a little towards its mean, so that a few entries cannot be fitted
 * wildly. */
void cof_step_loadings(cof_steps *steps, int part, int sweeps, bool keep_zeros,
                       const cof_skinny *scores, const cof_skinny *loadings);

typedef struct cof_part_fit {
    double *overlaps; /**< gets the data's inner product with each factor */
    double misfit;    /**< the squared error, less the data's sum of squares */
    /** Over the counted samples: the squares of the residuals' products with the loadings, and what
     *  those would be for independent noise of variance 1. */
    double gradient_squares, gradient_scale;
} cof_part_fit;

/** Measure how the scores fit one part, which this loads. `counted` is NULL or one per sample. */
void cof_steps_measure(cof_steps *steps, int part, const cof_skinny *scores,
                       const cof_skinny *loadings, const bool *counted, cof_part_fit *fit);

#endif
