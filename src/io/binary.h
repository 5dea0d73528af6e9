/* Files of raw numbers, read from any thread. */
#ifndef COF_IO_BINARY_H
#define COF_IO_BINARY_H

#include "cofactor/base.h"

typedef struct cof_binary {
    int descriptor;
    bool open;
    int64_t size;
} cof_binary;

cof_status cof_binary_open(const char *path, cof_binary *file, cof_error *error);
cof_status cof_binary_read(const cof_binary *file, int64_t offset, int64_t bytes, void *target,
                           cof_error *error);
/** All zero is a valid argument. */
void cof_binary_close(cof_binary *file);

typedef struct cof_raw_type {
    char kind; /**< 'f', 'i' (signed) or 'u' */
    uint8_t width;
    bool big_endian;
} cof_raw_type;

/** Floats have 2, 4 or 8 bytes, and integers also 1. */
bool cof_raw_type_exists(cof_raw_type type);

/** `bytes` is aligned for its type, and is left in the machine's byte order. */
void cof_raw_to_doubles(cof_raw_type type, void *bytes, int64_t count, double *values);

/** Sums that skip NaN. */
double cof_sum_doubles(const double *values, int64_t count);
double cof_sum_floats(const float *values, int64_t count);

#endif
