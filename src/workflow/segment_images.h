/* What the figures of a co-clustering need from the data itself, as tables of its result. */
#ifndef COF_WORKFLOW_SEGMENT_IMAGES_H
#define COF_WORKFLOW_SEGMENT_IMAGES_H

#include "report/levels.h"
#include "workflow/study.h"

/** images.csv: each module's mean, and the best markers of each segment. Reads a bounded number of
 *  pixels once. */
void cof_result_images(cof_result *result, const cof_coclustering *fit, const cof_study *study);

/** spectrum.csv, if the first input holds spectra. */
void cof_result_spectrum(cof_result *result, const cof_coclustering *fit, const cof_study *study);

#endif
