/* Stands in for libFuzzer in the tests: the same few mutations of each seed on every run. */
#include "harness.h"

#include "base/numbers.h"
#include "base/random.h"

#include <stdio.h>
#include <string.h>

enum {
    RUNS = 300,
    MOST_BYTES = 1 << 14
};

static size_t mutate(uint8_t *bytes, size_t size, cof_random *random)
{
    size_t at = cof_random_below(random, (int64_t)size),
           from = cof_random_below(random, (int64_t)size);
    size_t length = 1 + cof_random_below(random, (int64_t)COF_MIN(size - COF_MAX(at, from), 16));
    switch (cof_random_below(random, 4)) {
    case 0:
        bytes[at] = (uint8_t)cof_random_below(random, 256);
        return size;
    case 1:
        bytes[at] = bytes[from];
        return size;
    case 2:
        memmove(bytes + at, bytes + at + length, size - at - length);
        return size - length;
    default:
        memmove(bytes + at + length, bytes + at, size - at);
        memmove(bytes + at, bytes + from, length);
        return size + length;
    }
}

int main(int count, char **paths)
{
    static uint8_t seed[MOST_BYTES], input[2 * MOST_BYTES];
    for (int i = 1; i < count; i++) {
        FILE *file = fopen(paths[i], "rb");
        size_t seed_size = file ? fread(seed, 1, sizeof seed, file) : 0;
        if (!file || fclose(file) != 0)
            return 1;
        for (int run = 0; run < RUNS / (count - 1); run++) {
            cof_random random = cof_random_stream(seed_size, run);
            size_t size = seed_size;
            memcpy(input, seed, size);
            for (int left = run ? 1 + run % 3 : 0; left > 0 && size > 0; left--)
                size = mutate(input, size, &random);
            LLVMFuzzerTestOneInput(input, size);
        }
    }
    /* Inputs that are all refused at once would test nothing. */
    printf("%d inputs were read\n", (int)fuzz_accepted);
    return fuzz_accepted < RUNS / 50;
}
