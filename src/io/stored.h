/* A matrix whose numbers stay where they are until parts of them are asked for: in a .npy or an
 * h5ad file, or in memory. Messages leave the file's name to the caller. */
#ifndef COF_IO_STORED_H
#define COF_IO_STORED_H

#include "io/h5_values.h"

typedef struct cof_stored {
    int64_t lines, length; /**< as they are stored */
    int64_t count;         /**< of stored entries */
    bool by_column;        /**< the lines are the features */
    bool sparse;
    cof_raw_type type;

    const cof_matrix *matrix; /**< NULL for a file */
    const char *path;
    const char *object; /**< in an HDF5 file; NULL for .npy */
    int64_t offset;     /**< of the numbers in a .npy file */
} cof_stored;

/** cof_read(), but the dataset's matrix is only a shape where the format and the options allow it.
 *  `stored` lives as long as the dataset. */
cof_status cof_read_stored(const char *path, const cof_read_options *options, cof_job *job,
                           cof_dataset **dataset, cof_stored *stored, cof_error *error);

/** False if that is sure to read the numbers. */
bool cof_may_stay_stored(const char *path, const cof_read_options *options);

cof_stored cof_stored_in_memory(const cof_matrix *matrix);

/** For the readers: give `matrix` the shape, if it is within the limits. */
cof_status cof_stored_shape(const cof_stored *stored, cof_matrix *matrix, cof_error *error);

static inline bool cof_stored_is_float32(const cof_stored *stored)
{
    return stored->type.kind == 'f' && stored->type.width == 4 && !stored->type.big_endian;
}

/** Whether float32 may be unable to hold the numbers. */
static inline bool cof_stored_is_wide(const cof_stored *stored)
{
    return stored->type.width > (stored->type.kind == 'f' ? 4 : 2);
}

/** A part of an array. The values and the indices of a sparse matrix have lines of length 1. */
typedef struct cof_tile {
    int64_t first, lines, at, length;
} cof_tile;

/** An open cof_stored. Must not move. */
typedef struct cof_stored_reader {
    const cof_stored *stored;
    cof_job *job;
    cof_tile tile;         /**< the size that it pays to read in, starting at multiples of it */
    int threads;           /**< how many may read at once */
    const int64_t *starts; /**< of a sparse matrix, checked */

    cof_pool pool;
    cof_strings strings;
    cof_binary file;
    cof_h5 h5;
    cof_h5_array values, indices;
} cof_stored_reader;

/** Close the reader after a failure too. */
cof_status cof_stored_open(cof_stored_reader *reader, const cof_stored *stored, cof_job *job,
                           cof_error *error);
void cof_stored_close(cof_stored_reader *reader);

/** Write a tile of the values, or of the indices, line after line. Indices are not checked. */
cof_status cof_stored_read(cof_stored_reader *reader, cof_tile tile, cof_h5_form form, void *target,
                           cof_error *error);

#endif
