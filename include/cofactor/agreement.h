/** How far two labellings of the same items agree. */
#ifndef COFACTOR_AGREEMENT_H
#define COFACTOR_AGREEMENT_H

#include "cofactor/base.h"

typedef struct cof_agreement {
    int64_t compared;     /**< items with both labels */
    double rand;          /**< the share of pairs that both treat alike */
    double adjusted_rand; /**< ARI: 0 by chance, 1 when equal */
    double information;   /**< NMI: mutual information over the mean of the two entropies */
} cof_agreement;

/** Labels count from 0; an item with a negative label is skipped. Costs O(count + largest label).
 */
COF_API cof_status cof_compare_labels(const int32_t *first, const int32_t *second, int64_t count,
                                      cof_agreement *agreement, cof_error *error);

#endif
