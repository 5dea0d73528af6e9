/* What the fuzz targets share. */
#ifndef COF_TESTS_FUZZ_HARNESS_H
#define COF_TESTS_FUZZ_HARNESS_H

#include "io/reading.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/** Inputs that were read, and not refused. */
extern int64_t fuzz_accepted;

/** Write a file in a folder that is removed at exit, and give its path, which lasts as long. */
const char *fuzz_file(const char *name, const void *data, size_t size);

/** One of `count` choices. `choices` is used up by it. */
static inline unsigned fuzz_choose(size_t *choices, unsigned count)
{
    unsigned chosen = *choices % count;
    *choices /= count;
    return chosen;
}

/** Read the file, and abort unless that gives a message or a dataset that keeps its promises. */
void fuzz_read(cof_purpose purpose, const char *path, const cof_read_options *options);

#endif
