/* The input is a matrix, and after form feeds the features and barcodes of a 10x folder. */
#include "harness.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *end = data + size;
    const uint8_t *features = memchr(data, '\f', size), *barcodes = memrchr(data, '\f', size);
    const char *path;
    if (features != barcodes) {
        fuzz_file("features.tsv", features + 1, barcodes - features - 1);
        fuzz_file("barcodes.tsv", barcodes + 1, end - barcodes - 1);
        path = fuzz_file("matrix.mtx", data, features - data);
    } else {
        path = fuzz_file("alone.mtx", data, size);
    }
    cof_read_options options;
    cof_read_options_init(&options);
    options.transpose = fuzz_choose(&size, 2);
    fuzz_read(COF_READ_DATA, path, &options);
    return 0;
}
