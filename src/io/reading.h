/* What the readers of all formats share. Their messages leave the file's name to the caller. */
#ifndef COF_IO_READING_H
#define COF_IO_READING_H

#include "base/job.h"
#include "cofactor/read.h"
#include "io/names.h"

typedef enum cof_purpose {
    COF_READ_DATA,
    COF_READ_LABELS,
    COF_READ_COORDINATES,
    COF_READ_PEAK_LIST /**< one float64 column */
} cof_purpose;

/** One dataset in the making. */
typedef struct cof_reading {
    const char *path;
    const cof_read_options *options;
    cof_purpose purpose;
    cof_job *job;
    cof_dataset *dataset;
    cof_pool *pool; /**< the dataset's */
    cof_strings strings;
    char remarks[600];
} cof_reading;

/** cof_read() within a running job. Only data is announced by a note. */
cof_status cof_read_for(cof_purpose purpose, const char *path, const cof_read_options *options,
                        cof_job *job, cof_dataset **dataset, cof_error *error);

/** Add a clause to the note on how the file was read. */
__attribute__((format(printf, 2, 3))) void cof_remark(cof_reading *reading, const char *format,
                                                      ...);

/** Give each row a section, numbered by first appearance. The names must be the dataset's. */
cof_status cof_set_sections(cof_reading *reading, const char *const *names, cof_error *error);

/** Whether --drop names this feature. */
bool cof_is_dropped(const cof_read_options *options, const char *name);

cof_status cof_read_table(cof_reading *reading, cof_error *error);

#endif
