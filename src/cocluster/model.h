/* What a fit keeps in order to label new pixels. */
#ifndef COF_COCLUSTER_MODEL_H
#define COF_COCLUSTER_MODEL_H

#include "cocluster/image.h"

/** What turns a pixel into the signals that the search for segments works on. */
typedef struct cof_lens {
    cof_skinny directions; /**< features x signals; of width 0 for the published methods */
    double *centre;
    bool is_set;             /**< until then, the first image that passes gives the centre */
    double *means, *weights; /**< segments x signals, of the blended signals */
} cof_lens;

/** New pixels are labelled through the lens, and the modules' signals then move the borders. Those
 * signals are weighted sums of its features, one per module as a rule. */
struct cof_segment_model {
    cof_preparation preparation;
    cof_lens lens;
    int features, signals, segments;
    int32_t *signal_of; /**< per feature; -1 for none */
    double *feature_weights;
    double *means, *weights; /**< segments x signals, as cof_field_set_means() takes them */

    cof_covariance covariance;
    int neighbours;
    double smoothing;
};

/** Allocate the arrays for the model's counts. Check the pool afterwards. */
void cof_segment_model_allocate(cof_segment_model *model, cof_pool *pool);

#endif
