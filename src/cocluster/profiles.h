/* What the segments say about each feature. With G'PG = L L', a feature's `whitened` row is
 * L^-1 G'Px: in those coordinates the loss of a choice of modules is a k-means sum of squares. */
#ifndef COF_COCLUSTER_PROFILES_H
#define COF_COCLUSTER_PROFILES_H

#include "cocluster/field.h"

typedef struct cof_profiles {
    int features, segments;
    cof_totals totals; /**< G'Z */
    double *factor;    /**< L */
    bool *open;
    double *whitened; /**< features x segments */
} cof_profiles;

/** `weighted` is Z. Check the pool afterwards. */
void cof_profiles_new(cof_profiles *profiles, const cof_skinny *weighted, int segments,
                      cof_pool *pool);

/** Follow a field whose pixels each lie wholly in one segment. */
void cof_profiles_update(cof_profiles *profiles, const cof_field *field);

/** The part of a feature's x'Px that its segment means explain. */
double cof_profile_squares(const cof_profiles *profiles, int feature);

/** Turn `count` whitened rows into generalized least-squares means per segment, in place. */
void cof_profiles_unwhiten(const cof_profiles *profiles, int count, double *rows);

/** Each pixel's sum over the features of each module (F'X or F'Z), kept up to date. */
typedef struct cof_module_sums {
    cof_skinny source, sums;
    int32_t *counted; /**< the module that each feature is counted in, or -1 */
    int32_t *moved;
} cof_module_sums;

/** `width` is at least the number of modules. Check the pool afterwards. */
void cof_module_sums_new(cof_module_sums *sums, const cof_skinny *source, int width,
                         cof_pool *pool);

/** A feature of module -1 counts nowhere. `weights` is NULL, or stays the same between calls. */
void cof_module_sums_update(cof_module_sums *sums, const int32_t *modules, const double *weights,
                            cof_job *job);

#endif
