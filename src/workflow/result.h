/* The result folder, as every workflow builds it in memory and, if asked, saves it:
 *
 *     cof_result result;
 *     cof_result_start(&result, "nmf", COF_FILES("scores.csv"), output, run, error);
 *     ... read and fit with &result.run or &result.job, which gather the warnings ...
 *     cof_result_input(&result, dataset);
 *     cof_result_options(&result, "{si}", "rank", rank);
 *     cof_result_set(&result, "{so}", "relative_error", cof_json_real(relative_error));
 *     cof_result_table(&result, "scores.csv", COF_CSV_TABLE(rows, ...));
 *     status = cof_result_commit(&result, fit_seconds, error);
 *   out:
 *     cof_result_free(&result);
 *
 * Only the start and the commit need checking: the calls between them keep the first failure,
 * do nothing after it, and leave it for the commit to report. */
#ifndef COF_WORKFLOW_RESULT_H
#define COF_WORKFLOW_RESULT_H

#include "cofactor/preprocess.h"
#include "cofactor/read.h"
#include "io/destination.h"
#include "io/folder.h"

/** Must not move once started. */
typedef struct cof_result {
    cof_run run; /**< the caller's, with warnings also kept for the summary */
    cof_job job; /**< started from `run` */

    cof_run caller;
    cof_destination destination;
    cof_folder *folder, **kept;
    bool as_h5ad;
    json_t *options, *inputs, *warnings, *files;
    cof_status status;
    cof_error failure;
} cof_result;

#define COF_FILES(...) ((const char *const[]){__VA_ARGS__, NULL})

/** Call before reading anything: it fails when the folder cannot take the files that may be
 *  written. Free the result after a failure too. */
cof_status cof_result_start(cof_result *result, const char *kind, const char *const *files,
                            const cof_output_options *output, const cof_run *run, cof_error *error);

/** Add an input's path, name and shape to "inputs". */
void cof_result_input(cof_result *result, const cof_dataset *dataset);

/** Add the fields of an object, given as for json_pack(), to the summary. */
void cof_result_set(cof_result *result, const char *format, ...);

/** The same for "options", which already holds the seed and the threads. */
void cof_result_options(cof_result *result, const char *format, ...);

/** Add "normalize", "transform" and "scale" to "options". */
void cof_result_preprocessing(cof_result *result, const cof_preprocessing *preprocessing);

/** The table is copied. */
void cof_result_table(cof_result *result, const char *name, cof_csv_table table);

/** For a table as large as the data: on its way to disk, it is written at once and not copied. */
void cof_result_large_table(cof_result *result, const char *name, cof_csv_table table);

/** Keep "out of memory" for the commit if `failed`, which is also what jansson returns then. */
void cof_result_check_memory(cof_result *result, int failed);

/** A file of any other format, unless the result stays in memory. `write` gives the cause of a
 *  failure without naming the file. */
typedef cof_status cof_file_writer(const char *path, const void *content, cof_job *job,
                                   cof_error *error);
void cof_result_file(cof_result *result, const char *name, cof_file_writer *write,
                     const void *content);

/** Write the tables, figures and summary, put the folder in place, and hand it to `output->kept`.
 */
cof_status cof_result_commit(cof_result *result, double fit_seconds, cof_error *error);

/** Discards all that was not committed. All zero is a valid argument. */
void cof_result_free(cof_result *result);

#endif
