/* The quadratic bound of Jaakkola and Jordan on the logistic likelihood. */
#ifndef COF_KERNELS_LOGISTIC_H
#define COF_KERNELS_LOGISTIC_H

#include "kernels/dispatch.h"

enum {
    COF_LOGISTIC_LINES = 4,
    COF_LOGISTIC_STEP = 16,
    COF_LOGISTIC_SPAN = 256
};

typedef struct cof_logistic_kernels {
    /** For COF_LOGISTIC_LINES lines against `length` others, a multiple of COF_LOGISTIC_STEP up to
     *  COF_LOGISTIC_SPAN. Each has 3 * width terms; the others' terms and the lines' weights are
     *  COF_LOGISTIC_SPAN apart. The first `width` terms multiply to the mean of an entry's log odds
     *  and the rest to its variance, and x is its root mean square. Each weight, 0 or 1, is
     *  multiplied by tanh(x / 2) / (2 x). Returns the weighted sum of log sigmoid(x) - x / 2. */
    double (*weigh)(int width, const float *own, const float *others, int length, float *weights);
} cof_logistic_kernels;
COF_DECLARE_KERNELS(cof_logistic_kernels);

#endif
