/* How much of each view a posterior's means explain. */
#ifndef COF_MULTIVIEW_EXPLAINED_H
#define COF_MULTIVIEW_EXPLAINED_H

#include "multiview/posterior.h"

/** Sums of squares over the observed entries, in the centred views' unit. */
typedef struct cof_explained {
    double squares, error;
    double by_factor[COF_MAX_LATENT_RANK]; /**< what each alone takes off `squares` */
} cof_explained;

/** One for each view. The loadings' pulls must be up to date, and their Gram matrices are left as
 *  COF_KEEP_MEANS gives them. */
cof_status cof_explain(cof_posterior *posterior, cof_explained *views, cof_error *error);

/** Bring views that are in different units to a common one. */
void cof_explained_unify(cof_explained *views, const double *units, int count);

double cof_explained_error(const cof_explained *views, int count);

#endif
