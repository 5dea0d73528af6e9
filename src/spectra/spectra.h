/* A set of mass spectra that are loaded one at a time, from any thread. */
#ifndef COF_SPECTRA_SPECTRA_H
#define COF_SPECTRA_SPECTRA_H

#include "base/job.h"
#include "base/pool.h"
#include "cofactor/peaks.h"

/** One thread's current spectrum. Start with all zero, and free the pool at the end. */
typedef struct cof_spectrum {
    int64_t count;
    double *masses; /**< finite, and never falling */
    float *intensities;
    bool same_masses; /**< as those of the spectrum that was loaded here before */
    cof_pool pool;
    void *loader; /**< the source's own state */
} cof_spectrum;

typedef struct cof_spectra {
    int64_t count;
    bool equal_lengths;
    cof_spectrum_kind declared;
    cof_status (*load)(const void *source, int64_t index, cof_spectrum *spectrum, cof_error *error);
    const void *source;
} cof_spectra;

/** The i-th of `size` spectra, drawn one from each of `size` equal runs. */
int64_t cof_spectra_sample(const cof_spectra *spectra, int64_t i, int64_t size);

/** The first position whose value is at least `bound`. */
int64_t cof_lower_bound(const double *values, int64_t count, double bound);

/** What a few spectra show about all. */
typedef struct cof_survey {
    bool profile;
    const double *axis; /**< the masses that they share, or NULL */
    int64_t axis_length;
    int64_t points;                /**< in all the spectra that were looked at */
    double low, high;              /**< the range of their positive masses */
    double step_scale, step_power; /**< profile: the gap between points is scale * mass^power */
    double spike;   /**< profile: the height of a small rise from zero, or 0 where there are none */
    double scatter; /**< centroid: a peak's relative standard deviation in mass */
} cof_survey;

cof_status cof_survey_spectra(const cof_spectra *spectra, cof_spectrum_kind kind, cof_pool *pool,
                              cof_survey *survey, cof_error *error);

/** The gap between the points of a profile spectrum. */
double cof_step_at(const cof_survey *survey, double mass);

/** A peak before extraction. */
typedef struct cof_candidate {
    double mz, strength;
    double width; /**< profile: at half height, relative to the mass */
} cof_candidate;

/** By rising mass. */
typedef struct cof_candidates {
    cof_candidate *items;
    int64_t count, room;
} cof_candidates;

bool cof_candidates_add(cof_candidates *candidates, cof_candidate item, cof_pool *pool);

/** The masses near which centroids gather more often than chance would have it. */
cof_status cof_pick_centroids(const cof_spectra *spectra, const cof_survey *survey,
                              double tolerance, double min_frequency, cof_job *job, cof_pool *pool,
                              cof_candidates *found, cof_error *error);

/** Of a sample of profile spectra, on their own axis or on one made to fit them. */
cof_status cof_average_spectra(const cof_spectra *spectra, const cof_survey *survey, cof_job *job,
                               cof_pool *pool, cof_mean_spectrum *mean, cof_error *error);

/** What a few spikes at one mass add to that mean by chance. The spread of the mean does not show
 *  it where most values are zero. */
double cof_chance_height(const cof_spectra *spectra, const cof_survey *survey);

/** A peak rises `snr` times the noise above `chance_height`. */
cof_status cof_pick_profile(const cof_mean_spectrum *mean, double snr, double chance_height,
                            cof_pool *pool, cof_candidates *found, cof_error *error);

#endif
