/* Order statistics and sorting by key. */
#ifndef COF_BASE_ORDER_H
#define COF_BASE_ORDER_H

#include <stdint.h>

/** The value of the given rank, from 0, in O(count). Reorders `values`, which hold no NaN. */
double cof_select(double *values, int64_t count, int64_t rank);

/** The upper median, or 0 of no values. Reorders `values`. */
double cof_median(double *values, int64_t count);

typedef struct cof_keyed {
    double key;
    int64_t index;
} cof_keyed;

/** By increasing key, then index. */
void cof_sort_keyed(cof_keyed *items, int64_t count);

#endif
