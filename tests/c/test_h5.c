#include "support/check.h"
#include "support/scratch.h"

#include "base/numbers.h"
#include "base/random.h"
#include "io/h5_values.h"
#include "matrix/view.h"

#include <lzf.h>

enum {
    LAYOUTS = 120,
    MOST_VALUES = 300 * 500
};

static size_t encode_lzf(unsigned flags, size_t count, const unsigned parameters[], size_t bytes,
                         size_t *room, void **buffer)
{
    (void)count, (void)parameters;
    unsigned size = flags & H5Z_FLAG_REVERSE ? 8 * MOST_VALUES : (unsigned)bytes;
    void *target = malloc(size);
    size_t done = (flags & H5Z_FLAG_REVERSE ? lzf_decompress
                                            : lzf_compress)(*buffer, (unsigned)bytes, target, size);
    free(done ? *buffer : target);
    if (done) {
        *buffer = target;
        *room = size;
    }
    return done;
}

/* Every mix of type, chunk shape and filters, behind a user block as in h5mu. */
static void write_array(const double *values, const hsize_t *shape, cof_random *random)
{
    const hid_t types[] = {H5T_IEEE_F32LE, H5T_IEEE_F64LE, H5T_IEEE_F32BE, H5T_STD_U8LE,
                           H5T_STD_I16LE,  H5T_STD_I32LE,  H5T_STD_U64LE};
    hid_t creation = H5Pcreate(H5P_FILE_CREATE), layout = H5Pcreate(H5P_DATASET_CREATE);
    int64_t options = cof_random_below(random, 32);
    H5Pset_userblock(creation, options & 1 ? 512 : 0);
    hsize_t chunk[] = {shape[0] / (1 + cof_random_below(random, 5)),
                       shape[1] / (1 + cof_random_below(random, 3))};
    if (options >= 8)
        H5Pset_chunk(layout, 2, chunk);
    if (options >= 8 && options & 2)
        H5Pset_shuffle(layout);
    if (options >= 16 && options & 4)
        H5Pset_deflate(layout, 1);
    else if (options >= 16)
        H5Pset_filter(layout, COF_H5_LZF, H5Z_FLAG_OPTIONAL, 0, NULL);
    if (options >= 30)
        H5Pset_fletcher32(layout);
    hid_t file = H5Fcreate("a.h5", H5F_ACC_TRUNC, creation, H5P_DEFAULT);
    hid_t space = H5Screate_simple(2, shape, NULL);
    hid_t array = H5Dcreate2(file, "X", types[cof_random_below(random, COF_LENGTH(types))], space,
                             H5P_DEFAULT, layout, H5P_DEFAULT);
    assert_true(H5Dwrite(array, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0);
    const hid_t handles[] = {array, space, file, layout, creation};
    for (int i = 0; i < COF_LENGTH(handles); i++)
        H5Idec_ref(handles[i]);
}

static void check_array(const double *values, int64_t rows, int64_t width, bool transpose)
{
    cof_pool pool = {0};
    cof_strings strings = {.pool = &pool};
    cof_job job;
    cof_h5 file;
    cof_h5_array array;
    cof_dataset dataset = {0};
    cof_error cause;
    assert_ok(cof_job_start(&job, &(cof_run){.threads = 3}, &error));
    cof_h5_open(&file, "a.h5", &strings, &job, &cause);
    hid_t object = cof_h5_need(&file, file.root, "X");
    const int32_t *indices = cof_h5_numbers(&file, object, NULL, COF_H5_INDICES, &array);
    cof_h5_dense_matrix(&file, object, transpose, &dataset);
    int64_t first = cof_h5_row_step(&array) % rows;
    double *later = COF_NEW(&pool, double, (rows * width));
    cof_h5_read_rows(&file, &array, first, rows - first, COF_H5_DOUBLES, later);
    require(cof_h5_close(&file) == COF_OK, "%s\n", cause.message);
    assert_memory_equal(later, values + first * width, (rows - first) * width * sizeof *later);
    assert_int_equal(dataset.matrix.rows, transpose ? width : rows);
    assert_int_equal(dataset.matrix.column_major, transpose);
    assert_close(dataset.sum, cof_sum_doubles(values, rows * width), 0);
    for (int64_t i = 0; i < rows * width; i++)
        require(indices[i] == values[i] && cof_matrix_stored(&dataset.matrix, i) == values[i],
                "value %d differs\n", (int)i);
    cof_pool_free(&pool);
}

TEST(every_storage_gives_the_values_back)
{
    static const H5Z_class2_t lzf = {H5Z_CLASS_T_VERS, COF_H5_LZF, 1, 1, "lzf", 0, 0, encode_lzf};
    static double values[MOST_VALUES];
    H5Zregister(&lzf);
    cof_random random = {1};
    for (int i = 0; i < LAYOUTS; i++) {
        int64_t rows = i % 10 ? 5 + cof_random_below(&random, 40) : 300;
        int64_t width = i % 10 ? 3 + cof_random_below(&random, 40) : 500;
        for (int64_t j = 0; j < rows * width; j++)
            values[j] = (double)cof_random_below(&random, i % 3 ? 3 : 256);
        write_array(values, (hsize_t[]){rows, width}, &random);
        check_array(values, rows, width, i % 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {SCRATCH_TEST(every_storage_gives_the_values_back)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
