/** Several tables about the same samples, as every multi-view method takes them. */
#ifndef COFACTOR_VIEWS_H
#define COFACTOR_VIEWS_H

#include "cofactor/matrix.h"
#include "cofactor/preprocess.h"

#define COF_MAX_VIEWS 1024

/** One table, borrowed. All but the matrix may be left zero. A sample lacks the view if it has no
 *  row in it, or only missing entries. */
typedef struct cof_view {
    const char *name; /**< for messages */
    cof_matrix matrix;
    const int64_t *samples; /**< each row's sample, from 0 and distinct; NULL: row i is sample i */

    /** The call may put preprocessed values in the place of sparse float32 ones, to save memory. */
    bool may_overwrite;

    /* For a fit. */
    cof_preprocessing preprocessing; /**< DEFAULT steps are chosen from the data */
    double weight;                   /**< multiplies the view's squared errors; 0 is taken as 1 */

    /** For a projection: each column's feature in the fit, or -1 to leave it out. NULL: the columns
     *  are the fit's. Features that no column has count as missing. */
    const int64_t *features;
} cof_view;

typedef struct cof_views {
    int count;
    const cof_view *items;
    int64_t samples;
} cof_views;

#endif
