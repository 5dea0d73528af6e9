/* An open HDF5 file. The first fault is kept, and every later call does nothing, so that a reader
 * checks only where it goes on to use a value. An absent object is negative, and may be passed on.
 */
#ifndef COF_IO_H5_H
#define COF_IO_H5_H

#include "base/job.h"
#include "io/binary.h"
#include "io/names.h"

#include <hdf5.h>

#define COF_H5_LZF 32000

typedef struct cof_h5 {
    hid_t root;
    cof_status status;
    cof_error *error;
    cof_job *job;
    cof_strings *strings; /**< takes the text and the arrays that are read */
    cof_binary bytes;
    cof_pool scratch;
    struct cof_h5_collection *heap; /**< the parts that have been loaded */
    hid_t *handles, link_rules;
    int64_t handle_count;
    H5E_auto2_t printer;
    void *printer_context;
} cof_h5;

/* Only one file is open at a time, since libhdf5 may be built without locks. */
void cof_h5_open(cof_h5 *file, const char *path, cof_strings *strings, cof_job *job,
                 cof_error *error);
cof_status cof_h5_close(cof_h5 *file);

/* A new file is built in memory and then saved, since libhdf5 cannot recover from a full disk. */
void cof_h5_create(cof_h5 *file, const char *path, cof_strings *strings, cof_error *error);
void cof_h5_save(cof_h5 *file, const char *path);

static inline bool cof_h5_fine(const cof_h5 *file)
{
    return file->status == COF_OK;
}

/** Refuse the file. The message follows the object's path, unless `object` is negative. */
__attribute__((format(printf, 3, 4))) void cof_h5_refuse(cof_h5 *file, hid_t object,
                                                         const char *format, ...);

/** Check what libhdf5 returned. Gives whether all is still well. */
bool cof_h5_check(cof_h5 *file, hid_t object, int64_t returned);

/** The same for a new handle, which is closed with the file. */
hid_t cof_h5_keep(cof_h5 *file, hid_t object, hid_t handle);

/** Zeroed memory that outlasts the file, or NULL after a fault. */
void *cof_h5_allocate(cof_h5 *file, int64_t count, size_t size);

hid_t cof_h5_find(cof_h5 *file, hid_t group, const char *name);
hid_t cof_h5_need(cof_h5 *file, hid_t group, const char *name);
hid_t cof_h5_attribute(cof_h5 *file, hid_t object, const char *name);

static inline bool cof_h5_is_group(hid_t object)
{
    return object >= 0 && H5Iget_type(object) == H5I_GROUP;
}

typedef struct cof_h5_texts {
    const char **items; /**< NULL after a fault, or for an absent object */
    int64_t count;
} cof_h5_texts;

/** The members of a group, or the fields of a compound dataset. */
cof_h5_texts cof_h5_members(cof_h5 *file, hid_t object);

/** A dataset or an attribute whose declared size has been checked against the file. */
typedef struct cof_h5_array {
    hid_t object, type;
    hid_t layout;      /**< the creation properties of a dataset, else negative */
    const char *field; /**< NULL, or the field of a compound dataset that `type` belongs to */
    int rank;
    int64_t rows, width;
} cof_h5_array;

/** Gives false for an absent object, or after a fault. */
bool cof_h5_inspect(cof_h5 *file, hid_t object, const char *field, cof_h5_array *array);

/** Read it all, converted to `type`. */
bool cof_h5_read(cof_h5 *file, const cof_h5_array *array, hid_t type, void *target);

#endif
