/* One start of TRIFASE, FNMTF or LP-FNMTF: the alternating updates of mu, F, G and tau. */
#ifndef COF_COCLUSTER_ALTERNATION_H
#define COF_COCLUSTER_ALTERNATION_H

#include "base/random.h"
#include "cocluster/locality.h"
#include "cocluster/noise.h"
#include "cocluster/profiles.h"
#include "cofactor/cocluster.h"

typedef struct cof_alternation_plan {
    const cof_noise *noise;
    int segments, modules;
    cof_step feature_step, pixel_step;
    const cof_locality *pixel_locality, *feature_locality; /**< NULL but for LP-FNMTF */
} cof_alternation_plan;

typedef struct cof_alternation {
    cof_alternation_plan plan;
    cof_field field;
    cof_profiles profiles;
    cof_module_sums signals;
    int32_t *module_of, *module_sizes;
    double *centres; /**< modules x segments: each module's mean whitened profile */
    double *means;   /**< modules x segments: mu */
    double squares;  /**< tr[(X - F mu G') P (X - F mu G')'] */
    double tau;
    double penalty; /**< LP-FNMTF's two terms */
    cof_random random;
    bool failed;

    double *pixel_rotation, *feature_rotation;
    double *signal_means, *signal_weights, *costs;
} cof_alternation;

/** The state must not move afterwards. Check the pool. */
void cof_alternation_new(cof_alternation *state, const cof_alternation_plan *plan, cof_pool *pool,
                         cof_job *job);

/** Begin, once, from these labels, with mu and tau at their best for them. */
void cof_alternation_start(cof_alternation *state, const int32_t *segment_of,
                           const int32_t *module_of);

/** Each returns how many moved. The two steps leave mu and tau as they are. */
int64_t cof_alternation_move_features(cof_alternation *state);
int64_t cof_alternation_move_pixels(cof_alternation *state);

/** Solve for mu over the non-empty clusters, then for tau. */
void cof_alternation_refit(cof_alternation *state);

/** Write the cost of one feature in each module to `state->costs`, over tau. */
void cof_alternation_feature_costs(cof_alternation *state, int feature);

/** Give the field the pixel step's costs. `signal_means` and `signal_weights` then hold them. */
void cof_alternation_price_pixels(cof_alternation *state);

/** squares / tau + n p log tau + n log |Ker|, for data in the given unit. */
double cof_alternation_loss(const cof_alternation *state, double squares, double unit);

#endif
