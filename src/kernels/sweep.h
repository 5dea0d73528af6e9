/* The step that gives each pixel a segment, shared by every co-clustering method and by k-means.
 *
 * A pixel has a row of `signals` and a row of `shares`: its membership of each segment, which is
 * G's row in the paper. The cost of putting pixel j in segment r is
 *
 *     base[r] + signals[j] . signal_costs[, r] + pull[j] . pull_costs[, r] + P[j][j] own_costs[r]
 *             - smoothing * (the weight of j's neighbours in r)
 *
 * where pull = (P without its diagonal) G. A change of shares is passed on to the other pixels'
 * pull at once, so a sweep is exact, and costs little where little moves. */
#ifndef COF_KERNELS_SWEEP_H
#define COF_KERNELS_SWEEP_H

#include "kernels/dispatch.h"
#include "kernels/stencil.h"

enum {
    COF_MOST_SEGMENTS = 255
};

/** The base cost of a segment that no pixel may join, and of the padding. */
#define COF_CLOSED 1e300

typedef enum cof_choice {
    COF_CHOOSE_GIVEN, /**< take `given` */
    COF_CHOOSE_LEAST,
    COF_CHOOSE_DRAW, /**< one segment, with probability proportional to exp(-cost / temperature) */
    COF_CHOOSE_SHARE /**< those probabilities as shares: a mean-field step */
} cof_choice;

/** Rows over segments have `width` entries: the segments, padded to a multiple of `lanes`. */
typedef struct cof_costs {
    int segments, width;
    int64_t signal_count, signal_stride;
    const float *signals;
    double *base, *signal_costs;
    double *pull_costs, *own_costs; /**< used when `with_pull` */
    bool with_pull;
    double smoothing;
    bool only_borders; /**< with smoothing: a pixel may join only a segment that it touches */
} cof_costs;

typedef struct cof_sweep {
    cof_costs costs;
    cof_choice choice;
    const int32_t *given;
    double temperature;
    uint64_t draw_key;
    const cof_stencils *precision; /**< NULL for the identity */
    const cof_stencils *graph;     /**< NULL without smoothing */
    int32_t *labels;               /**< the largest share's segment */
    double *shares, *pull;
    /** NULL, or a flag per pixel that is set when a neighbour's shares change. */
    uint8_t *stirred;
    bool only_stirred;
    bool settles; /**< with `only_stirred`: visit the pixels whose shares are split too */
} cof_sweep;

/** What a sweep changed, added up over its pixels. */
typedef struct cof_changes {
    int64_t relabelled;
    /** (segments + 1) x width. G'PG changes by the first rows plus their transpose, plus the last
     *  row on the diagonal. */
    double *overlap;
    double *signal_sums; /**< NULL, or signal_count x width: the change of signals' G */
} cof_changes;

typedef struct cof_sweep_kernels {
    int lanes;
    void (*sweep)(const cof_sweep *sweep, const int32_t *pixels, int32_t count,
                  cof_changes *changes);
    /** The probability of each pixel's own segment at the sweep's temperature. */
    void (*certainty)(const cof_sweep *sweep, int32_t first, int32_t end, float *probabilities);
    /** The cheapest segment of each row by its base and signal costs. */
    void (*cheapest)(const cof_costs *costs, int32_t first, int32_t end, int32_t *labels);
} cof_sweep_kernels;

COF_DECLARE_KERNELS(cof_sweep_kernels);

/** Up to four segments fit half of the widest vector, which then halves the memory to go through.
 */
static inline const cof_sweep_kernels *cof_sweep_kernels_for(const cof_job *job, int segments)
{
    cof_job narrow = {.isa = job->isa == COF_ISA_AVX512 && segments <= 4 ? COF_ISA_AVX2 : job->isa};
    return COF_KERNELS(cof_sweep_kernels, &narrow);
}

#endif
