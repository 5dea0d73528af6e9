/* Strings of variable length lie in a file's global heap. libhdf5 follows the references to them
 * without checking any, so that one damaged byte can crash it. They are therefore followed here. */
#ifndef COF_IO_H5_HEAP_H
#define COF_IO_H5_HEAP_H

#include "io/h5.h"

/** Valid until the file is closed, and not terminated. */
typedef struct cof_h5_span {
    const char *start;
    size_t length;
} cof_h5_span;

/** One span per row, or NULL after a fault. */
cof_h5_span *cof_h5_heap_strings(cof_h5 *file, const cof_h5_array *array);

#endif
