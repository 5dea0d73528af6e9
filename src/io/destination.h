/* Putting staged files in their place. A new folder appears by one rename, and an earlier result is
 * swapped out by one. A folder that is the user's own, or holds other files too, stays where it is:
 * there the earlier result's files are moved out and the new ones in, under a lock. */
#ifndef COF_IO_DESTINATION_H
#define COF_IO_DESTINATION_H

#include "cofactor/output.h"
#include "io/staging.h"

#include <jansson.h>

/** All zero is a valid argument for cof_destination_free(). */
typedef struct cof_destination {
    cof_pool pool;
    const char *path; /**< as the user gave it, without trailing slashes */
    bool force;
    cof_staging staging;
} cof_destination;

/** Check that files of these `names` (a JSON array) could be put there. Leaves nothing on disk. */
cof_status cof_destination_start(cof_destination *destination, const cof_output_options *options,
                                 const json_t *names, cof_error *error);

/** Where to write the file `name` until the commit. */
cof_status cof_destination_stage(cof_destination *destination, const char *name, const char **path,
                                 cof_error *error);

/** Put the staged files in place; the first of `names` is the summary. */
cof_status cof_destination_commit(cof_destination *destination, const json_t *names,
                                  cof_error *error);

void cof_destination_free(cof_destination *destination);

#endif
