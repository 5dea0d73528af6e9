#include "io/checkpoint.h"

#include "base/error.h"
#include "io/binary.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

typedef struct header {
    char mark[24], version[16];
    uint64_t identity, size, checksum;
} header;

static header header_of(const cof_checkpoint *checkpoint)
{
    return (header){"cofactor checkpoint\n", COF_VERSION, checkpoint->identity,
                    (uint64_t)checkpoint->size,
                    crc32_z(0, checkpoint->bytes, (size_t)checkpoint->size)};
}

static cof_status read_file(const cof_binary *file, const cof_checkpoint *checkpoint,
                            cof_checkpoint_kind *found, cof_error *error)
{
    header saved, own = header_of(checkpoint);
    if (cof_binary_read(file, 0, sizeof saved, &saved, NULL) != COF_OK ||
        memcmp(saved.mark, own.mark, sizeof own.mark) != 0)
        return COF_FAIL(error, COF_BAD_INPUT,
                        "this is not a checkpoint; name another file with --checkpoint");
    *found = COF_OTHER_CHECKPOINT;
    if (memcmp(&saved, &own, offsetof(header, checksum)) != 0)
        return COF_OK;
    bool sound =
        cof_binary_read(file, sizeof saved, checkpoint->size, checkpoint->bytes, NULL) == COF_OK &&
        header_of(checkpoint).checksum == saved.checksum;
    *found = sound ? COF_OWN_CHECKPOINT : COF_DAMAGED_CHECKPOINT;
    if (!sound)
        memset(checkpoint->bytes, 0, (size_t)checkpoint->size);
    return COF_OK;
}

cof_status cof_checkpoint_read(const cof_checkpoint *checkpoint, cof_checkpoint_kind *found,
                               cof_error *error)
{
    *found = COF_NO_CHECKPOINT;
    if (access(checkpoint->path, F_OK) != 0)
        return COF_OK;
    cof_binary file = {0};
    cof_status status = cof_binary_open(checkpoint->path, &file, error);
    if (status == COF_OK)
        status = read_file(&file, checkpoint, found, error);
    cof_binary_close(&file);
    if (status != COF_OK)
        cof_error_prefix(error, checkpoint->path);
    return status;
}

typedef struct file_name {
    char text[PATH_MAX + 32];
} file_name;

static file_name draft_of(const char *path)
{
    file_name name;
    snprintf(name.text, sizeof name.text, "%s.cofactor-draft", path);
    return name;
}

cof_status cof_checkpoint_write(const cof_checkpoint *checkpoint, cof_error *error)
{
    header own = header_of(checkpoint);
    file_name draft = draft_of(checkpoint->path);
    unlink(draft.text);
    FILE *file = fopen(draft.text, "wxe");
    bool written = file && fwrite(&own, sizeof own, 1, file) == 1 &&
                   fwrite(checkpoint->bytes, (size_t)checkpoint->size, 1, file) == 1 &&
                   fflush(file) == 0 && fsync(fileno(file)) == 0;
    if (file)
        written &= fclose(file) == 0;
    if (written && rename(draft.text, checkpoint->path) == 0)
        return COF_OK;
    cof_error_set(error, "cannot write the checkpoint %s: %s", checkpoint->path, strerror(errno));
    unlink(draft.text);
    return COF_IO_ERROR;
}

void cof_checkpoint_remove(const char *path)
{
    unlink(path);
    unlink(draft_of(path).text);
}
