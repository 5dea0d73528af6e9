/* The designs. Each fills in a simulation whose arrays cof_simulate() has allocated. */
#ifndef COF_COCLUSTER_SIMULATE_H
#define COF_COCLUSTER_SIMULATE_H

#include "base/job.h"
#include "base/pool.h"
#include "cofactor/simulate.h"

enum {
    COF_PAPER_SEGMENTS = 4,
    COF_PAPER_MODULES = 3,
    COF_TISSUE_SEGMENTS = 7,
    COF_TISSUE_MODULES = 8
};

/** The writable side of a cof_simulation. */
typedef struct cof_draft {
    cof_simulate_options options;
    float *values;
    double *coordinates, *means;
    int32_t *segment_of, *module_of;
    double *masses; /**< per feature, for tissue */
    cof_pool scratch;
} cof_draft;

cof_status cof_simulate_paper(cof_draft *draft, cof_job *job, cof_error *error);

/** Place the pixels and give each its segment. */
cof_status cof_simulate_anatomy(cof_draft *draft, cof_job *job, cof_error *error);
extern const char *const cof_tissue_names[COF_TISSUE_SEGMENTS];

/** Fill in the rest, after the anatomy. */
cof_status cof_simulate_spectra(cof_draft *draft, cof_job *job, cof_error *error);

/** A random field in [-1, 1] that changes smoothly over a distance of about 1. */
double cof_smooth_noise(uint64_t seed, double x, double y);

#endif
