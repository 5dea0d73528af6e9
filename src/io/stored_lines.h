/* Copying some observations or features out of a stored matrix, as rows. They are its own lines, or
 * else lie `across` them. Taking sparse lines across reads the whole matrix. */
#ifndef COF_IO_STORED_LINES_H
#define COF_IO_STORED_LINES_H

#include "io/stored.h"

typedef struct cof_wanted_lines {
    bool across;
    int64_t first, count;
    int64_t *starts; /**< count + 1, for a sparse matrix */
} cof_wanted_lines;

/** Fill `starts`, from 0. */
cof_status cof_lines_count(cof_stored_reader *reader, cof_wanted_lines wanted, cof_error *error);

/** `starts` are those of cof_lines_count(), and may be a part of them. Indices are within the
 * shape, but may be out of order or repeated. */
cof_status cof_lines_copy(cof_stored_reader *reader, cof_wanted_lines wanted, cof_number_type type,
                          void *values, int32_t *indices, cof_error *error);

#endif
