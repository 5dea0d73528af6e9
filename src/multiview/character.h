/* What kind of measurements a view holds, judged from evenly spaced rows. */
#ifndef COF_MULTIVIEW_CHARACTER_H
#define COF_MULTIVIEW_CHARACTER_H

#include "cofactor/matrix.h"

typedef struct cof_character {
    /** Whole numbers, with zeros and a long tail, or with row totals that differ as depths do. */
    bool counts;
    /** Not counts, but like them: large values over orders of magnitude, that vary by factors. */
    bool intensities;
    bool has_signed_feature; /**< one is negative in a quarter of the rows, however small it is */
    double zero_share;       /**< of the observed entries */
} cof_character;

/** With `only_counts`, it stops as soon as the values are plainly no counts. */
cof_status cof_judge_character(const cof_matrix *matrix, bool only_counts, cof_character *character,
                               cof_error *error);

#endif
