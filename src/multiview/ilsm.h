/* ILSM from its partition on: local integration, projection, expansion and unified integration. */
#ifndef COF_MULTIVIEW_ILSM_H
#define COF_MULTIVIEW_ILSM_H

#include "cofactor/ism.h"
#include "multiview/parts.h"

/** Fill `mapping` with the sparsified loadings that best fit the parts under the unified
 *  meta-scores. The options' rank, embedding and subsets are settled. `course` gets that of the
 *  unified integration. */
cof_status cof_ilsm_mapping(const cof_parts *parts, const cof_ism_options *options, cof_job *job,
                            const cof_skinny *mapping, cof_straightening *course, cof_error *error);

#endif
