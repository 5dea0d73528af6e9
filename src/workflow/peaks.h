#ifndef COF_WORKFLOW_PEAKS_H
#define COF_WORKFLOW_PEAKS_H

#include "cofactor/output.h"
#include "cofactor/read.h"

/** Write an imzML image's table of pixels x peaks (data.csv) and its list of peaks (peaks.csv). */
cof_status cof_peaks_files(const char *path, const cof_read_options *options, bool gzip,
                           const cof_output_options *output, const cof_run *run, cof_error *error);

#endif
