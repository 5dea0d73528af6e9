#include "io/bank.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FAULT_BYTES = 1 << 16
};

cof_status cof_bank_new(cof_bank *bank, int64_t bytes, const char *folder, cof_error *error)
{
    *bank = (cof_bank){.writable = true};
    if (!folder || bytes == 0) {
        cof_status status =
            cof_check_memory((double)bytes, "the data",
                             "give --memory to work from the file, or use more machines", error);
        if (status != COF_OK)
            return status;
        return (bank->memory = COF_NEW(&bank->pool, char, bytes)) ? COF_OK : COF_FAIL_MEMORY(error);
    }
    char *path = cof_pool_format(&bank->pool, "%s/.cofactor-scratch-XXXXXX", folder);
    if (!path)
        return COF_FAIL_MEMORY(error);
    int descriptor = mkostemp(path, O_CLOEXEC);
    bank->file = (cof_binary){descriptor, descriptor >= 0, bytes};
    /* The space is claimed now, since a full disk cannot be reported through a mapping. */
    int cause = descriptor < 0 || unlink(path) != 0 ? errno : posix_fallocate(descriptor, 0, bytes);
    if (cause != 0)
        return COF_FAIL(
            error, COF_IO_ERROR,
            "cannot make a working copy of %.0f MB in %s: %s; name another folder with --scratch",
            (double)bytes / 1e6, folder, strerror(cause));
    return COF_OK;
}

void cof_bank_free(cof_bank *bank)
{
    cof_binary_close(&bank->file);
    cof_pool_free(&bank->pool);
    *bank = (cof_bank){0};
}

cof_status cof_window_open(cof_window *window, const cof_bank *bank, int64_t first, int64_t bytes,
                           cof_error *error)
{
    *window = (cof_window){0};
    if (!bank->file.open) {
        window->bytes = bank->memory ? bank->memory + first : NULL;
        return COF_OK;
    }
    struct stat facts;
    first += bank->offset;
    if (fstat(bank->file.descriptor, &facts) != 0 || facts.st_size < first + bytes)
        return COF_FAIL(error, COF_BAD_INPUT, "the file has been cut short during the run");
    int64_t lead = first % sysconf(_SC_PAGESIZE);
    size_t size = (size_t)(lead + bytes) + 1;
    void *mapping = mmap(NULL, size, PROT_READ | (bank->writable ? PROT_WRITE : 0), MAP_SHARED,
                         bank->file.descriptor, first - lead);
    if (mapping == MAP_FAILED)
        return COF_FAIL(error, COF_NO_MEMORY,
                        "cannot map a slice of %.0f MB: %s; give more --slices",
                        (double)bytes / 1e6, strerror(errno));
    /* A fault maps its neighbours too. This is much faster than MAP_POPULATE. */
    (void)madvise(mapping, size, MADV_SEQUENTIAL);
    (void)madvise(mapping, size, MADV_HUGEPAGE);
    for (size_t at = 0; at + 1 < size; at += FAULT_BYTES)
        (void)((volatile char *)mapping)[at];
    *window = (cof_window){(char *)mapping + lead, mapping, size};
    return COF_OK;
}

void cof_window_close(cof_window *window)
{
    if (window->mapping)
        munmap(window->mapping, window->mapped);
    *window = (cof_window){0};
}
