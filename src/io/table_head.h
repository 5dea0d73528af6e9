/* What the first records of a table show: its separator, its header and the use of each column. */
#ifndef COF_IO_TABLE_HEAD_H
#define COF_IO_TABLE_HEAD_H

#include "io/cells.h"
#include "io/reading.h"

/* Column names with a meaning. */
#define COF_ID_WORDS "id|sample|barcode|cell|spot|pixel|index"
#define COF_FEATURE_WORDS "feature|features|gene|m/z|mz|m.z|mass"
#define COF_LABEL_WORDS                                                                            \
    "segment|module|class|cluster|mask|in_tissue|tissue|annotation|group|region|cell_type"

typedef struct cof_table_shape {
    char separator;
    int64_t width;
    char **names;             /**< per column, "" where there is none; NULL without a header */
    int64_t titles;           /**< records above the header, or above the data when there is none */
    int64_t body;             /**< the first record of data */
    const cof_record *sample; /**< the first few records of data */
    int64_t sample_count;
} cof_table_shape;

/** Names go to the reading's strings, and all else to `pool`. */
cof_status cof_table_find_shape(cof_reading *reading, const cof_batch *head, cof_pool *pool,
                                cof_table_shape *shape, cof_error *error);

/** Whether a record below the header is a comment. An id may start with '#' too. */
bool cof_is_comment(const cof_record *record, char separator, int64_t width);

/** What a cell would be in a column of numbers. */
cof_content cof_cell_content(cof_cell cell, double *value);

/** 0, 1 or 2 for a name such as "x", "Y" or "z (µm)"; otherwise -1. */
int cof_axis_of(const char *name, int64_t length);

/* A column's use is its place among the numbers of a row (features, then coordinates), or: */
enum {
    COF_USE_ID = -1,
    COF_USE_SECTION = -2,
    COF_USE_LABEL = -3,
    COF_TEXT_USES = 3,
    COF_USE_NOTHING = -4,
    COF_USE_BLANK = -5 /**< it has no name, and must have no values */
};

typedef struct cof_table_columns {
    int64_t *uses;
    int64_t needed; /**< cells that a row must have */
    int64_t features;
    int dimensions;
    bool has_text[COF_TEXT_USES]; /**< at -1 - use */
} cof_table_columns;

cof_status cof_table_find_columns(cof_reading *reading, const cof_table_shape *shape,
                                  cof_pool *pool, cof_table_columns *columns, cof_error *error);

#endif
