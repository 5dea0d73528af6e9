/* A block of memory on disk, which is there whole or not at all. */
#ifndef COF_IO_CHECKPOINT_H
#define COF_IO_CHECKPOINT_H

#include "cofactor/base.h"

typedef struct cof_checkpoint {
    const char *path;
    uint64_t identity; /**< of the run that it belongs to */
    void *bytes;
    int64_t size;
} cof_checkpoint;

typedef enum cof_checkpoint_kind {
    COF_NO_CHECKPOINT,
    COF_OWN_CHECKPOINT,    /**< its bytes have been read */
    COF_OTHER_CHECKPOINT,  /**< of another run or version */
    COF_DAMAGED_CHECKPOINT /**< the bytes are zero */
} cof_checkpoint_kind;

/** Fails if the path holds some other kind of file. */
cof_status cof_checkpoint_read(const cof_checkpoint *checkpoint, cof_checkpoint_kind *found,
                               cof_error *error);

/** Replaces the earlier one only once the new one is safe on disk. */
cof_status cof_checkpoint_write(const cof_checkpoint *checkpoint, cof_error *error);

void cof_checkpoint_remove(const char *path);

#endif
