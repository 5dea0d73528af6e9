/* The pixel side of the default model. Each pixel has a few signals Y, which are Gaussian around
 * their segment's means m, with covariance C between signals and Ker between pixels. With C at its
 * best, the objective is
 *
 *     p log|C| + 2 beta (the weight of the links that cross a border).
 */
#ifndef COF_COCLUSTER_MIXTURE_H
#define COF_COCLUSTER_MIXTURE_H

#include "cocluster/field.h"

typedef struct cof_signals {
    const cof_space *space;
    cof_skinny weighted; /**< P Y */
    double *scatter;     /**< Y'PY, plus the prior's scatter */
    double smoothing;    /**< beta */
} cof_signals;

/** Measure the scatter of `raw`. C is shrunk towards `noise`, one variance per signal, or towards
 * the least variance of any signal for NULL; else signals that the segments explain exactly would
 * make the objective unbounded. */
cof_status cof_signals_measure(cof_signals *signals, const cof_skinny *raw, const double *noise,
                               cof_pool *pool, cof_job *job, cof_error *error);

typedef struct cof_mixture {
    const cof_signals *signals;
    cof_field field;
    double *means, *weights; /**< segments x signals: m, and C^-1 m */
    double log_determinant;  /**< of C */
    bool *open;
    bool is_fixed; /**< m and C are given, and stay */
    double *factor, *covariance, *work;
    int32_t *relabelled;
} cof_mixture;

/** Check the pool afterwards. */
void cof_mixture_new(cof_mixture *mixture, const cof_signals *signals, int most_segments,
                     cof_pool *pool, cof_job *job);

/** Begin from these labels, which are not the field's own array. */
void cof_mixture_start(cof_mixture *mixture, int segments, const int32_t *labels);

/** Begin with m and C^-1 m as given, which are copied and then stay. Without `labels`, each pixel
 *  takes its nearest segment; the signals must then be those of independent pixels. */
void cof_mixture_fix(cof_mixture *mixture, int segments, const double *means, const double *weights,
                     const int32_t *labels);

/** Let m and C follow the labels again. */
void cof_mixture_release(cof_mixture *mixture);

/** Solve for m and C, and price the pixels by them. */
void cof_mixture_refit(cof_mixture *mixture);

/** Let borders move by mean-field steps while the temperature falls, then settle every pixel in one
 *  segment. */
void cof_mixture_anneal(cof_mixture *mixture, int sweeps);

/** Move single pixels while that lowers the objective, for at most `sweeps`. Returns how many ran.
 */
int cof_mixture_settle(cof_mixture *mixture, int sweeps);

double cof_mixture_objective(const cof_mixture *mixture);

/** How many segments hold pixels. */
int cof_mixture_count(const cof_mixture *mixture);

/** Give emptied segments back the pixels that they had in `earlier`, until `wanted` hold pixels.
 *  Returns how many were restored. */
int cof_mixture_restore(cof_mixture *mixture, const int32_t *earlier, int wanted);

/** Start again with one segment less: an empty one, or else the pair whose union costs least. */
void cof_mixture_merge(cof_mixture *mixture);

#endif
