#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const encodings[] = {NULL, NULL, NULL, "latin1", "UTF-16"};
    const char *path = fuzz_file("table.csv", data, size);
    cof_read_options options;
    cof_read_options_init(&options);
    for (cof_purpose purpose = COF_READ_DATA; purpose <= COF_READ_PEAK_LIST; purpose++)
        fuzz_read(purpose, path, &options);
    options.transpose = fuzz_choose(&size, 2);
    options.header = fuzz_choose(&size, 3);
    options.decimal = fuzz_choose(&size, 3);
    options.coordinates = fuzz_choose(&size, 2) ? path : NULL;
    options.section_column = fuzz_choose(&size, 2) ? "section" : NULL;
    options.drop = fuzz_choose(&size, 2) ? (const char *const[]){"a,label", NULL} : NULL;
    options.encoding = encodings[fuzz_choose(&size, 5)];
    fuzz_read(COF_READ_DATA, path, &options);
    return 0;
}
