/* NumPy's .npy format, versions 1 to 3. */
#ifndef COF_IO_NPY_H
#define COF_IO_NPY_H

#include "io/binary.h"
#include "io/reading.h"

typedef struct cof_npy {
    cof_binary file;
    cof_raw_type type;
    bool fortran_order;
    int order;
    int64_t shape[COF_MAX_ARRAY_ORDER];
    int64_t count, offset; /**< the numbers, and the byte at which they start */
} cof_npy;

/** Read the header and check it against the file's size. Close `npy->file` in any case. */
cof_status cof_npy_open(const char *path, cof_npy *npy, cof_error *error);

cof_status cof_read_npy(cof_reading *reading, cof_error *error);

#endif
