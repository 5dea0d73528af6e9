#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *path = fuzz_file("array.npy", data, size);
    cof_read_options options;
    cof_read_options_init(&options);
    options.transpose = fuzz_choose(&size, 2);
    for (cof_purpose purpose = COF_READ_DATA; purpose <= COF_READ_PEAK_LIST; purpose++)
        fuzz_read(purpose, path, &options);
    cof_array *tensor;
    if (cof_read_tensor(path, NULL, &tensor, NULL) == COF_OK)
        cof_array_free(tensor);
    return 0;
}
