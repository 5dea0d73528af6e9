/** How the noise of nearby pixels is correlated. */
#ifndef COFACTOR_COVARIANCE_H
#define COFACTOR_COVARIANCE_H

#include "cofactor/base.h"

/** With t = distance / phi. */
typedef enum cof_kernel {
    COF_KERNEL_EXPONENTIAL, /**< exp(-t) */
    COF_KERNEL_MATERN,      /**< (1 + sqrt(3) t) exp(-sqrt(3) t) */
    COF_KERNEL_GAUSSIAN     /**< exp(-t^2 / 2) */
} cof_kernel;

/** The correlation of two distinct pixels is (1 - nugget) * kernel(distance / phi). */
typedef struct cof_covariance {
    cof_kernel kernel;
    double phi; /**< in neighbour spacings */
    double nugget;
} cof_covariance;

/** How the inverse of the correlation matrix is held. */
typedef enum cof_precision_kind {
    COF_PRECISION_AUTO,
    COF_PRECISION_EXACT, /**< dense: O(pixels^3) time and O(pixels^2) memory */
    COF_PRECISION_SPARSE /**< from nearest neighbours: linear in the pixels */
} cof_precision_kind;

/** The words for each enum's values, in their order and ended by NULL. */
COF_API const char *const *cof_precision_names(void);
COF_API const char *const *cof_kernel_names(void);

#endif
