/* imzML: an XML index of spectra, whose numbers lie in a .ibd file beside it. */
#ifndef COF_IO_IMZML_H
#define COF_IO_IMZML_H

#include "io/binary.h"
#include "io/reading.h"
#include "spectra/spectra.h"

typedef struct cof_imzml_array {
    int64_t offset, stored_bytes;
    int32_t count;
    cof_raw_type type;
    bool deflated;
} cof_imzml_array;

typedef struct cof_imzml_entry {
    cof_imzml_array arrays[2]; /**< masses, intensities */
    double position[3];
    double depth; /**< a second z, which Cardinal and SCiLS write */
} cof_imzml_entry;

typedef struct cof_imzml {
    cof_pool pool;
    cof_imzml_entry *entries;
    int64_t count;
    cof_spectrum_kind declared;
    char uuid[33];        /**< hexadecimal digits, or empty */
    double pixel_size[2]; /**< micrometres, or 0 */
    cof_binary data;
    cof_spectra spectra;
} cof_imzml;

/** Fill the entries and the facts of the XML file's head. */
cof_status cof_imzml_parse(const char *path, cof_imzml *file, cof_job *job, cof_error *error);

/** Parse, find the .ibd file and check every array against it. Close the file in any case. */
cof_status cof_imzml_open(const char *path, bool ignore_uuid, cof_imzml *file, cof_job *job,
                          cof_error *error);
void cof_imzml_close(cof_imzml *file);

/** The sum of all intensities, as they are stored. */
cof_status cof_imzml_total(const cof_imzml *file, cof_job *job, double *total, cof_error *error);

cof_status cof_read_imzml(cof_reading *reading, cof_error *error);

#endif
