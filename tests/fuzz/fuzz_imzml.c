/* The input is the XML, a NUL byte, and the .ibd file. */
#include "harness.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size_t xml = strnlen((const char *)data, size), skipped = xml + (xml < size);
    fuzz_file("image.ibd", data + skipped, size - skipped);
    const char *path = fuzz_file("image.imzML", data, xml);
    cof_read_options options;
    cof_read_options_init(&options);
    options.peaks.spectra = fuzz_choose(&size, 3);
    options.peaks.baseline = fuzz_choose(&size, 3);
    options.peaks.tolerance = 300.0 * fuzz_choose(&size, 2);
    if (fuzz_choose(&size, 2))
        options.peaks.list = fuzz_file("list.csv", "100.5\n101\n", 10);
    fuzz_read(COF_READ_DATA, path, &options);
    return 0;
}
