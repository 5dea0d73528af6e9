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

/** The words for the kernels, in their order and ended by NULL. */
COF_API const char *const *cof_kernel_names(void);

#endif
