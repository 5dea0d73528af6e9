/* The input as the methods work on it: the tissue's pixels in the layout's order, with all
 * modalities side by side, preprocessed and narrowed to float32. */
#ifndef COF_COCLUSTER_IMAGE_H
#define COF_COCLUSTER_IMAGE_H

#include "cluster/rows.h"
#include "cofactor/cocluster.h"
#include "matrix/recipe.h"
#include "spatial/graph.h"

typedef struct cof_modality {
    int first, features;
    cof_recipe recipe;
    double centre, unit; /**< a preprocessed value is centre + unit * the stored one */
} cof_modality;

/** How raw rows become an image. A fit learns it, and a projection replays it. */
typedef struct cof_preparation {
    int modality_count;
    cof_modality *modalities;
    bool centre_sections;
    bool calm_outliers;
} cof_preparation;

typedef struct cof_image {
    cof_layout layout;
    cof_stencils graph;
    cof_preparation preparation;
    cof_skinny data;
    /** NULL, or one bit per stored entry that says that it was missing and has been filled in. */
    uint8_t *gaps;
    int64_t missing_count;
    /** NULL, or per feature: it is missing over whole areas, whose outline must not become a
     * segment. */
    bool *patchy;
} cof_image;

static inline bool cof_is_patchy(const cof_image *image, int feature)
{
    return image->patchy && image->patchy[feature];
}

/* Both take the mask as it is, and ignore `find_mask`. */

/** Check the input, and choose and learn its preparation, which is allocated in `kept`. */
cof_status cof_image_learn(cof_image *image, const cof_matrix *data, const cof_points *pixels,
                           const cof_cocluster_options *options, cof_pool *kept, cof_pool *pool,
                           cof_job *job, cof_error *error);

cof_status cof_image_replay(cof_image *image, const cof_matrix *data, const cof_points *pixels,
                            const cof_tissue *tissue, const cof_preparation *preparation,
                            cof_pool *pool, cof_job *job, cof_error *error);

/** Say which modality a message is about, if there are several. */
void cof_blame_modality(const cof_image *image, int number, cof_error *error);

/** Whether each feature has lost its own level and scale. */
static inline bool cof_modality_is_standard(const cof_modality *modality)
{
    return modality->recipe.steps.scale == COF_SCALE_STANDARD;
}

#endif
