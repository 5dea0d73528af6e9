/** What every call shares: status, error message, seed, threads, progress and messages. */
#ifndef COFACTOR_BASE_H
#define COFACTOR_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define COF_EXPORT extern "C" __attribute__((visibility("default")))
#else
#define COF_EXPORT __attribute__((visibility("default")))
#endif
/** An exported function whose result must be checked. */
#define COF_API COF_EXPORT __attribute__((warn_unused_result))

#define COF_VERSION "0.1.0"

/** For a count (segments, modules, rank): choose it from the data. */
#define COF_AUTO 0

typedef enum cof_status {
    COF_OK = 0,
    COF_BAD_CALL,  /**< an option or argument is invalid, whatever the data */
    COF_BAD_INPUT, /**< the data or a file's content cannot be used */
    COF_IO_ERROR,
    COF_NO_MEMORY,
    COF_NUMERIC_ERROR,
    COF_CANCELLED
} cof_status;

/** Filled when a call fails. Every function accepts NULL in its place. */
typedef struct cof_error {
    char message[1024];
} cof_error;

typedef enum cof_message_kind {
    COF_NOTE, /**< how an input was read, or what was chosen */
    COF_WARNING
} cof_message_kind;

/** How a call runs. All zero means seed 0, every CPU that the process may use, and no callbacks.
 *  Callbacks run only on the thread that made the call. */
typedef struct cof_run {
    uint64_t seed;
    int threads;
    /** Polled during long work; `fraction` is in [0, 1], or negative when unknown.
     *  Return false to end the call with COF_CANCELLED. */
    bool (*progress)(void *context, const char *stage, double fraction);
    void (*message)(void *context, cof_message_kind kind, const char *text);
    void *context;
} cof_run;

/** The version of the library in use, which may differ from COF_VERSION. */
COF_API const char *cof_version(void);

#endif
