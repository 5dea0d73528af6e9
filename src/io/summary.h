/* summary.json: the record of a result folder, and the list of the files that belong to it. */
#ifndef COF_IO_SUMMARY_H
#define COF_IO_SUMMARY_H

#include "cofactor/base.h"

#include <jansson.h>

#define COF_SUMMARY_FILE "summary.json"

/** A summary with the fields that mark it as ours, or NULL without memory. */
json_t *cof_summary_new(const char *kind);

/** Open and check the summary of a saved folder; json_decref() it. */
cof_status cof_summary_open(const char *folder, json_t **summary, cof_error *error);

/** Refuse a summary that is damaged or of a later format. */
cof_status cof_summary_check(const char *folder, json_t *summary, cof_error *error);

/** The names of the files that cofactor wrote to `folder`, or NULL when it holds no result. False
 *  when out of memory. */
bool cof_summary_files(const char *folder, json_t **files);

/** The position of a string in an array, or -1. */
int cof_json_find(const json_t *array, const char *text);

/* json_pack() fails on values that JSON cannot hold. Pass it these, as "o". */

/** null unless the value is finite. */
json_t *cof_json_real(double value);
json_t *cof_json_reals(const double *values, int64_t count);

/** null for NULL. Text that is not UTF-8, as a path may be, gets '?' for each byte beyond ASCII. */
json_t *cof_json_text(const char *text);

#endif
