/* The feature side of the default model: modules are clusters of the features' whitened profiles,
 * within each modality. */
#ifndef COF_COCLUSTER_MODULES_H
#define COF_COCLUSTER_MODULES_H

#include "cocluster/fit.h"
#include "cocluster/profiles.h"

typedef struct cof_modules {
    cof_fit *fit;
    const cof_noise *noise;
    int count;
    int *starts;        /**< per modality, its first module; then `count` */
    int32_t *module_of; /**< -1 for a constant feature, which is set aside */
    /** What each feature is multiplied by. Where features were standardized, that is now done by
     *  their variance under P, which long-range noise does not disturb. */
    double *weights;
    cof_skinny
        shapes; /**< each feature's weighted profile, without its level if that was removed */
    int32_t *sizes;
    double *centres; /**< modules x segments */
} cof_modules;

/** Choose the first modules, and their number unless the options give it. Memory is in the fit's
 * pool. */
cof_status cof_modules_seed(cof_modules *modules, cof_fit *fit, const cof_noise *noise,
                            const cof_profiles *profiles, cof_error *error);

/** Move features to the nearest module, leaving none empty. Returns how many moved. */
int cof_modules_improve(cof_modules *modules, const cof_profiles *profiles);

/** Write every feature's module and confidence to the fit.  */
void cof_modules_conclude(cof_modules *modules, const cof_profiles *profiles);

#endif
