/** Co-clustering: pixels into segments and features into modules, at once. */
#ifndef COFACTOR_COCLUSTER_H
#define COFACTOR_COCLUSTER_H

#include "cofactor/covariance.h"
#include "cofactor/matrix.h"
#include "cofactor/preprocess.h"

/** The limit on segments, and on the modules of one modality. */
#define COF_MAX_CLUSTERS 255

/** For a real option: estimate it, or take the method's default. */
#define COF_ESTIMATE (-1.0)

typedef enum cof_method {
    COF_METHOD_SPATIAL,
    COF_METHOD_TRIFASE,
    COF_METHOD_FNMTF,
    COF_METHOD_LP_FNMTF,
    COF_METHOD_KMEANS
} cof_method;

/** TRIFASE's steps C, S and A. */
typedef enum cof_step {
    COF_STEP_CLASSIFY,
    COF_STEP_STOCHASTIC,
    COF_STEP_APPROXIMATE /**< for pixels only */
} cof_step;

/** Which pixels to use, and what else was measured on them. All zero is a valid value. */
typedef struct cof_tissue {
    const bool *mask; /**< NULL, or per pixel: false is background */
    bool find_mask;   /**< leave out the pixels around the tissue too */
    /** Further tables with the same rows, each with its own modules and noise. Their features are
     *  numbered after those of the first. */
    const cof_matrix *modalities;
    int modality_count;
} cof_tissue;

typedef struct cof_cocluster_options {
    size_t size;
    cof_method method;
    int segments;     /**< or COF_AUTO */
    int modules;      /**< per modality, or COF_AUTO */
    int max_segments; /**< the most that COF_AUTO considers */
    int starts;       /**< or COF_AUTO: the method's default */
    int max_iterations;
    /** One choice for every modality, unless `modality_preprocessing` lists the further ones'. */
    cof_preprocessing preprocessing;
    const cof_preprocessing *modality_preprocessing;
    bool centre_sections;
    cof_tissue tissue;

    /** `phi` and `nugget` may be COF_ESTIMATE. For TRIFASE that means a nugget of 0. */
    cof_covariance covariance;
    cof_precision_kind precision;
    int neighbours; /**< of the sparse precision, or COF_AUTO */

    double smoothing;                        /**< spatial: the strength of the Potts prior */
    cof_step feature_step, pixel_step;       /**< TRIFASE */
    double pixel_locality, feature_locality; /**< LP-FNMTF's alpha and beta, or COF_ESTIMATE */
} cof_cocluster_options;

/** How one start ended. Agreement is the Rand index, or the adjusted one, with the best start. */
typedef struct cof_start {
    double objective;
    int iterations;
    double pixel_rand, pixel_adjusted_rand, feature_rand;
} cof_start;

/** The evidence for one number of segments, or of one modality's modules. */
typedef struct cof_candidate {
    int modality; /**< -1 for segments */
    int count;
    double criterion; /**< the least is chosen */
    double agreement; /**< mean adjusted Rand index of the other starts with the best */
} cof_candidate;

/** All that labelling new pixels takes. */
typedef struct cof_segment_model cof_segment_model;

/** Clusters are numbered from 0, and none is empty. Segments are in order of decreasing size.
 *  Means and variances are those of the preprocessed data. */
typedef struct cof_coclustering {
    int64_t pixels, features;
    int segments, modules;
    const int32_t *segment_of; /**< per pixel; -1 is background */
    const int32_t *module_of;  /**< per feature */
    const float *pixel_confidence, *feature_confidence;
    const double *means;    /**< modules x segments */
    const double *profiles; /**< features x segments: each feature's mean in each segment */
    const double *effects;  /**< features x segments: Cohen's d against the other segments */

    double tau;                 /**< the noise variance */
    const double *modality_tau; /**< the same for each modality */
    double objective;
    int iterations;
    bool converged;
    /** With every default and estimate filled in, and its pointers NULL. */
    cof_cocluster_options options;

    const cof_start *starts; /**< options.starts of them; NULL for k-means */
    const cof_candidate *candidates;
    int candidate_count;
    const cof_segment_model *model;
} cof_coclustering;

/** The words for the methods, in their order and ended by NULL. */
COF_API const char *const *cof_method_names(void);

COF_EXPORT void cof_cocluster_options_init(cof_cocluster_options *options);

/** Inputs are borrowed; free the result with cof_coclustering_free(). Takes twice the data's size
 * as dense float32. One sweep costs O(pixels * segments * (modules + segments)). */
COF_API cof_status cof_cocluster(const cof_matrix *data, const cof_points *pixels,
                                 const cof_cocluster_options *options, const cof_run *run,
                                 cof_coclustering **result, cof_error *error);

/** Label new pixels that have the fit's features, in its order. `tissue` may be NULL. The result
 *  holds the counts, `segment_of` and `pixel_confidence`; its segments may be empty. */
COF_API cof_status cof_cocluster_project(const cof_segment_model *model, const cof_matrix *data,
                                         const cof_points *pixels, const cof_tissue *tissue,
                                         const cof_run *run, cof_coclustering **result,
                                         cof_error *error);

COF_EXPORT void cof_coclustering_free(cof_coclustering *result);

#endif
