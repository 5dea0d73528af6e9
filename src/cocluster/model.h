/* What a fit keeps in order to label new pixels. */
#ifndef COF_COCLUSTER_MODEL_H
#define COF_COCLUSTER_MODEL_H

#include "cocluster/image.h"

/** A pixel's signals are weighted sums of its features, one per module as a rule. */
struct cof_segment_model {
    cof_preparation preparation;
    int features, signals, segments;
    int32_t *signal_of; /**< per feature; -1 for none */
    double *feature_weights;
    double *means, *weights; /**< segments x signals, as cof_field_set_means() takes them */
    bool uses_covariance;
    cof_covariance covariance;
    int neighbours;
    double smoothing;
};

/** Allocate the arrays for the model's counts. Check the pool afterwards. */
void cof_segment_model_allocate(cof_segment_model *model, cof_pool *pool);

#endif
