/* The segment of every pixel (G), with the products of G that the updates need kept up to date. */
#ifndef COF_COCLUSTER_FIELD_H
#define COF_COCLUSTER_FIELD_H

#include "cluster/rows.h"
#include "cocluster/space.h"
#include "kernels/sweep.h"

/** Costs are minus twice a log likelihood, so at this temperature shares are probabilities. */
#define COF_NATURAL_TEMPERATURE 2.0

typedef struct cof_field {
    const cof_space *space;
    cof_job *job;
    int segments;
    int32_t *labels;
    double *overlap;     /**< G'PG, segments x segments */
    double *signal_sums; /**< NULL, or G' signals, segments x signal_count */

    cof_sweep sweep;
    double *changes;    /* per block */
    float *certainties; /* per pixel, with a graph */
} cof_field;

/** Room for up to `most_segments`. `signals` is borrowed, and may be rewritten between sweeps
 * unless its sums are kept. Check the pool afterwards. */
void cof_field_new(cof_field *field, const cof_space *space, const cof_skinny *signals,
                   int most_segments, bool keep_signal_sums, cof_pool *pool, cof_job *job);

/** Set the number of segments, which is enough for cof_field_label(). */
void cof_field_size(cof_field *field, int segments);

/** Start afresh from `labels`, which is not the field's own array. */
void cof_field_reset(cof_field *field, int segments, const int32_t *labels);

/** Move to `labels` at the cost of the pixels that differ. */
void cof_field_assign(cof_field *field, const int32_t *labels);

/** The same, for labels that leave the last segment empty, which is then removed. */
void cof_field_drop_last(cof_field *field, const int32_t *labels);

/** Set the costs for a segment's mean signals being `means` (segments x signal_count).
 *  `weighted` is those means times the signals' inverse noise covariance. With `whitened`, the
 * signals are P times the data and the costs are exact; without, they are the data and P is
 * ignored. Pixels may join the segments whose `open` is true. */
void cof_field_set_means(cof_field *field, const double *means, const double *weighted,
                         const bool *open, bool whitened);

/** One visit to each pixel, in the way that `field->sweep` says. Returns how many changed label. */
int64_t cof_field_sweep(cof_field *field, cof_choice choice);

/** Give any rows of signals their cheapest segment, with no regard to other pixels. The costs have
 *  been set for independent pixels. */
void cof_field_label(const cof_field *field, const cof_skinny *signals, int32_t *labels);

/** Each pixel's probability of its segment, given its signals and the other pixels' segments. */
void cof_field_confidence(const cof_field *field, float *confidence);

/** The Cholesky factor of G'PG over the open segments, padded with the identity for the others.
 *  A segment is open when it holds pixels. */
void cof_field_factor(const cof_field *field, double *factor, bool *open);

/** Write the weight of the links between each pair of segments, and return the weight of all links
 *  that cross a border. `borders` may be NULL. */
double cof_field_borders(const cof_field *field, double *borders);

#endif
