/* The facts that `cofactor info` prints. */
#ifndef COF_IO_DESCRIBE_H
#define COF_IO_DESCRIBE_H

#include "cofactor/read.h"

#include <jansson.h>

/** Gives a JSON object; json_decref() it. `options` is not NULL. */
cof_status cof_describe(const char *path, const cof_read_options *options, const cof_run *run,
                        json_t **facts, cof_error *error);

#endif
