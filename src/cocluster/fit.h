/* A method's outcome in the image's own terms: pixels in the layout's order, stored units, and
 * clusters that may be empty. */
#ifndef COF_COCLUSTER_FIT_H
#define COF_COCLUSTER_FIT_H

#include "cocluster/model.h"
#include "cocluster/noise.h"

/** The method also fills in what `result` says about the search: options, objective and starts. */
typedef struct cof_fit {
    cof_image image;
    cof_coclustering *result;
    cof_pool *kept; /**< the result's pool */
    cof_pool pool;
    cof_job *job;

    int segments, modules;
    bool chose_segments; /**< their number is then not kept up by force */
    int32_t *segment_of, *module_of;
    float *pixel_confidence, *feature_confidence;
    double *means; /**< modules x segments */
    double *tau;   /**< per modality */
    cof_segment_model *model;
} cof_fit;

/** The image's noise, with the precision that the options ask for. */
cof_noise cof_fit_noise(const cof_fit *fit);

/** Lengthen the result's list of candidates, and return the new ones; NULL when out of memory. */
cof_candidate *cof_fit_add_candidates(cof_fit *fit, int count);

/** Keep one start's labels in a byte each, to compare it with the best start afterwards. */
void cof_pack_labels(const int32_t *labels, int64_t count, uint8_t *packed);
void cof_unpack_labels(const uint8_t *packed, int64_t count, int32_t *labels);

/** The probability of `chosen`, from costs that are minus twice the log likelihood. */
float cof_likelihood_share(const double *costs, int count, int chosen);

/** The default model. */
cof_status cof_fit_spatial(cof_fit *fit, cof_error *error);

/** TRIFASE, FNMTF, LP-FNMTF and the k-means baseline. */
cof_status cof_fit_published(cof_fit *fit, cof_error *error);

/** Number the clusters, return to the input's order and units, and add the marker statistics. */
cof_status cof_fit_describe(cof_fit *fit, cof_error *error);

/** Put per-pixel values from the layout's order into the result. False when out of memory. */
bool cof_place_pixels(cof_coclustering *result, const cof_layout *layout, const int32_t *labels,
                      const float *confidence, cof_pool *kept);

#endif
