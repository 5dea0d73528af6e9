/** What is done to a table before a fit, in the order normalize, transform, scale. */
#ifndef COFACTOR_PREPROCESS_H
#define COFACTOR_PREPROCESS_H

#include "cofactor/base.h"

/* In each enum, DEFAULT leaves the choice to the model. */

typedef enum cof_normalize {
    COF_NORMALIZE_DEFAULT,
    COF_NORMALIZE_NONE,
    COF_NORMALIZE_TOTAL /**< scale each row to the median row total */
} cof_normalize;

typedef enum cof_transform {
    COF_TRANSFORM_DEFAULT,
    COF_TRANSFORM_NONE,
    COF_TRANSFORM_SQRT,
    COF_TRANSFORM_LOG /**< log(1 + x) */
} cof_transform;

typedef enum cof_scale {
    COF_SCALE_DEFAULT,
    COF_SCALE_NONE,
    COF_SCALE_STANDARD, /**< each feature to mean 0 and standard deviation 1 */
    COF_SCALE_SD,       /**< each feature over its standard deviation */
    COF_SCALE_MAX,      /**< each feature over its largest absolute value */
    COF_SCALE_SHIFT,    /**< each feature minus its minimum */
    COF_SCALE_RANGE     /**< each feature to [0, 1] */
} cof_scale;

typedef struct cof_preprocessing {
    cof_normalize normalize;
    cof_transform transform;
    cof_scale scale;
} cof_preprocessing;

/** The words for each enum's values, in their order and ended by NULL. */
COF_API const char *const *cof_normalize_names(void);
COF_API const char *const *cof_transform_names(void);
COF_API const char *const *cof_scale_names(void);

#endif
