/* Repairs to a narrowed image. Each returns false when out of memory. */
#ifndef COF_COCLUSTER_MENDING_H
#define COF_COCLUSTER_MENDING_H

#include "cocluster/image.h"

/** Subtract from each feature its mean in each section. */
bool cof_centre_sections(cof_image *image, cof_job *job);

/** Normalizing amplifies the noise of a dim background until it drowns the tissue. Draw such
 *  areas towards their common mean, until they are as quiet as the tissue. Then draw dim, hot and
 * empty pixels, which resemble none of their neighbours, towards those. */
bool cof_calm_outliers(cof_image *image, const float *brightness, cof_job *job);

#endif
