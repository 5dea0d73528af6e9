/* A long array that lies in memory or in a file, and is used a window at a time. A window on a file
 * is mapped and not read: copying it would take as long as the pass over it does. */
#ifndef COF_IO_BANK_H
#define COF_IO_BANK_H

#include "base/pool.h"
#include "io/binary.h"

/** All zero is empty. */
typedef struct cof_bank {
    char *memory; /**< NULL for a file */
    cof_binary file;
    int64_t offset; /**< of the array in the file */
    bool writable;
    cof_pool pool;
} cof_bank;

/** In memory, or else in a file within `folder` that has no name, and so cannot be left behind. */
cof_status cof_bank_new(cof_bank *bank, int64_t bytes, const char *folder, cof_error *error);
void cof_bank_free(cof_bank *bank);

/** All zero is closed. */
typedef struct cof_window {
    void *bytes;
    void *mapping;
    size_t mapped;
} cof_window;

/** From any thread. */
cof_status cof_window_open(cof_window *window, const cof_bank *bank, int64_t first, int64_t bytes,
                           cof_error *error);
void cof_window_close(cof_window *window);

#endif
