/* Images that are analysed together, or through one fit, need the same peaks taken the same way. */
#ifndef COF_WORKFLOW_SAME_PEAKS_H
#define COF_WORKFLOW_SAME_PEAKS_H

#include "io/folder.h"

/** Set the peaks that `options` extract from each of the sections: those that any of the images
 *  has, or the features of a section that is a table. The names are in `pool`. */
cof_status cof_share_peaks(const char *const *paths, int count, cof_read_options *options,
                           const cof_run *run, cof_pool *pool, cof_error *error);

/** For an input's entry in the summary. */
json_t *cof_extraction_record(const cof_peak_options *extraction);

/** Take from the fit's images what `options` leave open. A failure is kept as in io/folder.h. */
void cof_saved_extraction(cof_folder *fit, cof_peak_options *options);

#endif
