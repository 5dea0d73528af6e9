/* From spectra to a table of pixels x peaks: first a plan, then one pass over all spectra. */
#ifndef COF_SPECTRA_EXTRACT_H
#define COF_SPECTRA_EXTRACT_H

#include "spectra/spectra.h"

typedef struct cof_mass_range {
    double low, high;
} cof_mass_range;

typedef struct cof_peak_plan {
    int64_t count;
    cof_peak *peaks; /**< by rising mass */
    /** NULL, or for each peak the empty stretches on its left and right, which show its baseline.
     */
    cof_mass_range (*flanks)[2];
    cof_mean_spectrum mean; /**< empty unless profile spectra were averaged */
    bool subtract;
    double min_frequency;
    /* For the note on how the file was read. */
    bool profile, own_masses;
    double tolerance; /**< the median, in ppm */
    int64_t too_weak; /**< peaks left out by max_peaks */
} cof_peak_plan;

/** `masses` is NULL, or the `mass_count` peaks to extract, in any order. */
cof_status cof_plan_peaks(const cof_spectra *spectra, const cof_peak_options *options,
                          const double *masses, int64_t mass_count, cof_job *job, cof_pool *pool,
                          cof_peak_plan *plan, cof_error *error);

/** Fill `table` (spectra x peaks) and each peak's frequency. A peak whose sum is not finite is NaN.
 */
cof_status cof_extract_peaks(const cof_spectra *spectra, const cof_peak_plan *plan, float *table,
                             cof_job *job, cof_error *error);

#endif
