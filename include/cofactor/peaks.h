/** How mass spectra become a table of pixels x peaks. */
#ifndef COFACTOR_PEAKS_H
#define COFACTOR_PEAKS_H

#include "cofactor/base.h"

typedef enum cof_spectrum_kind {
    COF_SPECTRA_DETECT, /**< from the data, since files often declare the wrong one */
    COF_SPECTRA_PROFILE,
    COF_SPECTRA_CENTROID
} cof_spectrum_kind;

typedef enum cof_baseline {
    COF_BASELINE_DEFAULT, /**< subtracted from profile spectra, unless `list` is given */
    COF_BASELINE_SUBTRACT,
    COF_BASELINE_KEEP
} cof_baseline;

/** A part of cof_read_options, whose init function sets it. */
typedef struct cof_peak_options {
    const char *list; /**< a file of m/z values to extract; NULL picks peaks from the data */
    /** Without `list`: the feature names of an earlier table, whose peaks are extracted here too.
     *  Further sections, and new data for a saved fit, need this to get the same columns. */
    const char *const *features;
    int64_t feature_count;
    double tolerance;      /**< ppm on either side of a peak; 0 takes it from the data */
    double min_mz, max_mz; /**< a max_mz of 0 is no limit */
    /** The share of pixels that must hold a peak. Negative: 0.01, and at least two pixels, for
     *  picked peaks, else 0. */
    double min_frequency;
    double snr;    /**< height over noise that a peak needs in the mean profile spectrum */
    int max_peaks; /**< of picked peaks, the strongest so many are kept */
    cof_spectrum_kind spectra;
    cof_baseline baseline;
    bool ignore_uuid; /**< accept a .ibd file that carries another file's UUID */
} cof_peak_options;

typedef struct cof_peak {
    double mz;
    double low, high; /**< the intensities in this range are summed */
    double frequency; /**< the share of pixels in which it stands above the noise */
} cof_peak;

typedef struct cof_mean_spectrum {
    const double *masses; /**< rising */
    double *values;
    int64_t count;
} cof_mean_spectrum;

/** The words for each enum's values, in their order and ended by NULL. */
COF_API const char *const *cof_spectrum_kind_names(void);
COF_API const char *const *cof_baseline_names(void);

#endif
