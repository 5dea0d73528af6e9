#ifndef COF_BASE_ERROR_H
#define COF_BASE_ERROR_H

#include "cofactor/base.h"

__attribute__((format(printf, 2, 3))) void cof_error_set(cof_error *error, const char *format, ...);

/** Put "<place>: " before the message, for a caller that knows the file where the callee did not.
 */
void cof_error_prefix(cof_error *error, const char *place);

/** Set the message and give `status`. A macro, so that static analysis sees the status. */
#define COF_FAIL(error, status, ...) (cof_error_set(error, __VA_ARGS__), status)

#define COF_FAIL_MEMORY(error) COF_FAIL(error, COF_NO_MEMORY, "out of memory")

#endif
