/* ILSM's partition: subsets of views, each with enough samples that have all of them. */
#ifndef COF_MULTIVIEW_SUBSETS_H
#define COF_MULTIVIEW_SUBSETS_H

#include "cofactor/ism.h"
#include "multiview/parts.h"

/** Fill the fit's subsets, with the options' or with derived ones. */
cof_status cof_choose_subsets(const cof_parts *parts, const cof_views *views,
                              const cof_ism_options *options, cof_integration *fit,
                              cof_error *error);

/** The parts of a subset's views, in `pool`; with `shared_only`, just for the samples that have
 *  them all, which are numbered anew. */
cof_status cof_parts_of_subset(const cof_parts *parts, uint64_t subset, bool shared_only,
                               cof_pool *pool, cof_parts *chosen, cof_error *error);

#endif
