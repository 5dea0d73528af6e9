/* Which reader a path needs. */
#ifndef COF_IO_FORMATS_H
#define COF_IO_FORMATS_H

#include "io/reading.h"

typedef struct cof_format {
    const char *name;
    cof_status (*read)(cof_reading *reading, cof_error *error);
    unsigned purposes; /**< a bit for each that it serves */
} cof_format;

/** Decide by the first bytes. A format that is known but not read gets advice. */
cof_status cof_find_format(const char *path, const cof_format **format, cof_error *error);

/** The last part of `path`, without the endings that name its format. */
const char *cof_name_after_file(const char *path, cof_pool *pool);

/** Whether two paths, either of which may be NULL, lead to one file or folder. */
bool cof_is_same_file(const char *first, const char *second);

#endif
