/* The data frames of AnnData: a group of columns, or before version 0.7 a dataset of records. */
#ifndef COF_IO_H5_FRAME_H
#define COF_IO_H5_FRAME_H

#include "io/h5_values.h"

typedef struct cof_frame {
    cof_h5 *file;
    cof_reading *reading;
    hid_t object;
    hid_t unstructured; /**< `uns`, where a frame of records has its categories */
    cof_h5_texts index, columns;
} cof_frame;

/** An absent object gives a frame without rows or columns. */
cof_frame cof_frame_open(cof_h5 *file, hid_t object, hid_t unstructured, cof_reading *reading);

/** The column of this name, if need be in another letter case, or NULL. */
const char *cof_frame_find(const cof_frame *frame, const char *name);

/** The first column that is named one of the `words`, which '|' separates, or NULL. */
const char *cof_frame_find_any(const cof_frame *frame, const char *words);

/* One entry per row, where a missing one is NULL or NaN. These two give NULL after a fault. */
const char **cof_frame_texts(const cof_frame *frame, const char *column);
double *cof_frame_numbers(const cof_frame *frame, const char *column);

#endif
