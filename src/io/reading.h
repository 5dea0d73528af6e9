/* What the readers of all formats share. Their messages leave the file's name to the caller. */
#ifndef COF_IO_READING_H
#define COF_IO_READING_H

#include "base/job.h"
#include "cofactor/read.h"
#include "io/names.h"

typedef enum cof_purpose {
    COF_READ_DATA,
    COF_READ_LABELS,
    COF_READ_COORDINATES, /**< with labels where the file tells tissue from slide */
    COF_READ_PEAK_LIST    /**< one float64 column */
} cof_purpose;

/** For reading the views of a file one after another. */
typedef struct cof_view_turn {
    int next;
    int count; /**< known after the first */
} cof_view_turn;

/** One dataset in the making. All of its arrays are in its own pool. */
typedef struct cof_reading {
    const char *path; /**< of the file, also when the user named its folder */
    bool in_folder;
    cof_view_turn *turn;       /**< NULL when one view is wanted */
    struct cof_stored *stored; /**< NULL, or a reader that can leaves the numbers in the file */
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

/** Copy coordinates from a matrix of 2 or 3 columns. */
cof_status cof_set_points(cof_reading *reading, const cof_matrix *numbers, cof_error *error);

/** Numbers as labels or ids; NaN gives NULL. */
cof_status cof_numbers_as_text(cof_reading *reading, const double *numbers, int64_t count,
                               const char *const **texts, cof_error *error);

/** Pick the view to read, and name the dataset after it. `chosen` comes as the default, or -1. */
cof_status cof_choose_view(cof_reading *reading, const char *const *names, int64_t count,
                           int *chosen, cof_error *error);

/* These two work in place. The second gives false when memory is out. */
void cof_keep_rows(cof_dataset *dataset, const bool *wanted);
bool cof_keep_features(cof_dataset *dataset, const bool *wanted);

cof_status cof_read_table(cof_reading *reading, cof_error *error);
cof_status cof_read_hdf5(cof_reading *reading, cof_error *error);
cof_status cof_read_matrix_market(cof_reading *reading, bool transpose, cof_error *error);

#endif
