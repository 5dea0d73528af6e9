#ifndef COF_WORKFLOW_SIMULATE_H
#define COF_WORKFLOW_SIMULATE_H

#include "cofactor/output.h"
#include "cofactor/simulate.h"

/** Write data.csv (data.csv.gz with `gzip`), and its truth as pixels.csv, features.csv, means.csv
 *  and truth.png. */
cof_status cof_simulate_files(const cof_simulate_options *options, bool gzip,
                              const cof_output_options *output, const cof_run *run,
                              cof_error *error);

#endif
