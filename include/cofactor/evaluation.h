/** How well the scores of a factor model tell known classes apart. */
#ifndef COFACTOR_EVALUATION_H
#define COFACTOR_EVALUATION_H

#include "cofactor/agreement.h"

typedef struct cof_evaluation_options {
    size_t size;
    bool keep_scale; /**< take the columns as they are */
    /** How many maps the purity index is taken on; 0 leaves it out. It varies much between maps. */
    int purity_starts;
    double *map; /**< NULL, or rows x 2 to fill with the median map; NaN for rows that it lacks */
} cof_evaluation_options;

typedef struct cof_evaluation {
    int classes;
    cof_agreement clusters; /**< of k-means, with 20 starts and one cluster per class */
    /** Of the 10 nearest neighbours' vote, over 5 stratified folds. At most 10,000 rows are tested,
     *  against at most 50,000. */
    double knn_accuracy;
    /** The purity index of Fogel et al. (2024), on at most 2,000 rows: the sum of precision x
     * recall over the classes that k-means finds in a 2-D map. The median and range of the maps. */
    double purity, lowest_purity, highest_purity;
    int found_classes;          /**< in the median map */
    cof_agreement map_clusters; /**< of k-means in that map */
} cof_evaluation;

COF_EXPORT void cof_evaluation_options_init(cof_evaluation_options *options);

/** `scores` is rows x rank; each column is scaled to length 1 first, by default. Labels count from
 * 0. A row with a negative label or a missing score is skipped. There may be 2 to 255 classes. */
COF_API cof_status cof_evaluate_scores(const double *scores, int64_t rows, int rank,
                                       const int32_t *labels, const cof_evaluation_options *options,
                                       const cof_run *run, cof_evaluation *evaluation,
                                       cof_error *error);

#endif
