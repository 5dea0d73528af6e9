/** Images whose true segments and modules are known. */
#ifndef COFACTOR_SIMULATE_H
#define COFACTOR_SIMULATE_H

#include "cofactor/matrix.h"

typedef enum cof_design {
    /** The study of the TRIFASE paper: 4 segments, 3 modules and normal noise. */
    COF_DESIGN_PAPER,
    /** A brain section as a mass spectrometer sees it: 7 segments and 8 modules. */
    COF_DESIGN_TISSUE
} cof_design;

/** The words for the designs, in their order and ended by NULL. */
COF_API const char *const *cof_design_names(void);

typedef struct cof_simulate_options {
    size_t size;
    cof_design design;
    int64_t pixels;   /**< 0 is 1,000 for the paper's design and 40,000 for tissue */
    int features;     /**< 0 is 90 for the paper's design and 120 for tissue */
    double signal;    /**< multiplies the differences between block means; 1 by default */
    bool independent; /**< no correlation between the noise of nearby pixels */

    /* For the paper's design. */
    double tau;        /**< the noise's variance; 0 is 3, or 1 for independent noise */
    double phi;        /**< correlation is exp(-distance / phi); 10 by default */
    bool random_means; /**< add a standard normal to each block mean, as the supplement does */

    /* For tissue. */
    bool background; /**< also measure the slide around the section; `pixels` includes it */
} cof_simulate_options;

typedef struct cof_simulation {
    cof_matrix data; /**< dense float32, pixels x features */
    cof_points points;
    int segments, modules;
    const int32_t *segment_of; /**< per pixel, from 0; -1 is off the tissue */
    const int32_t *module_of;  /**< per feature, from 0 */
    const double *means; /**< modules x segments; for tissue, logarithms of relative abundance */
    const char *const *feature_names;
    const char *const *segment_names; /**< NULL for the paper's design */
    cof_simulate_options options;     /**< with the defaults filled in */
} cof_simulation;

COF_EXPORT void cof_simulate_options_init(cof_simulate_options *options);

/** Costs O(pixels * features). Free the result with cof_simulation_free(). */
COF_API cof_status cof_simulate(const cof_simulate_options *options, const cof_run *run,
                                cof_simulation **simulation, cof_error *error);

COF_EXPORT void cof_simulation_free(cof_simulation *simulation);

#endif
