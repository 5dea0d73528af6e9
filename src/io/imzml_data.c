/* The binary half of imzML. */
#include "io/imzml.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/order.h"

#include <float.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    UUID_BYTES = 16,
    BEST_DEFLATION = 1032,
    SPECTRA_PER_SUM = 64
};

typedef struct loader {
    cof_imzml_array masses; /* the array that the spectrum's masses came from */
    bool reusable;
    int64_t room, stored_room;
    void *stored, *inflated;
    double *numbers;
} loader;

static bool make_room(cof_spectrum *spectrum, const cof_imzml_entry *entry)
{
    cof_pool *pool = &spectrum->pool;
    loader *state = spectrum->loader =
        spectrum->loader ? spectrum->loader : COF_NEW(pool, loader, 1);
    if (!state)
        return false;
    int64_t count = entry->arrays[0].count;
    int64_t bytes = COF_MAX(entry->arrays[0].stored_bytes, entry->arrays[1].stored_bytes);
    if (bytes >= state->stored_room) {
        state->stored_room = bytes + bytes / 8 + 1;
        state->stored = cof_pool_resize(pool, state->stored, state->stored_room, 1);
    }
    if (count >= state->room) {
        state->room = count + count / 8 + 1;
        state->inflated = cof_pool_resize(pool, state->inflated, state->room, sizeof(double));
        state->numbers = cof_pool_resize(pool, state->numbers, state->room, sizeof(double));
        spectrum->masses = cof_pool_resize(pool, spectrum->masses, state->room, sizeof(double));
        spectrum->intensities =
            cof_pool_resize(pool, spectrum->intensities, state->room, sizeof(float));
    }
    return !pool->failed;
}

static bool is_plain(const cof_imzml_array *array, int width)
{
    return !array->deflated && array->type.kind == 'f' && array->type.width == width;
}

static cof_status load_doubles(const cof_imzml *file, const cof_imzml_array *array, loader *state,
                               double *numbers, cof_error *error)
{
    if (array->count == 0)
        return COF_OK;
    bool direct = is_plain(array, sizeof(double));
    cof_status status = cof_binary_read(&file->data, array->offset, array->stored_bytes,
                                        direct ? numbers : state->stored, error);
    if (status != COF_OK || direct)
        return status;
    cof_raw_type type = array->type;
    if (array->deflated) {
        struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
        if (!inflater)
            return COF_FAIL_MEMORY(error);
        size_t bytes = array->count * sizeof(double);
        bool whole =
            libdeflate_zlib_decompress(inflater, state->stored, array->stored_bytes,
                                       state->inflated, bytes, &bytes) == LIBDEFLATE_SUCCESS;
        libdeflate_free_decompressor(inflater);
        type.width = (uint8_t)(bytes / array->count);
        if (!whole || bytes % array->count != 0 || !cof_raw_type_exists(type))
            return COF_FAIL(error, COF_BAD_INPUT,
                            "a compressed array is damaged; copy or export the files again");
    }
    cof_raw_to_doubles(type, array->deflated ? state->inflated : state->stored, array->count,
                       numbers);
    return COF_OK;
}

static cof_status load_intensities(const cof_imzml *file, const cof_imzml_array *array,
                                   cof_spectrum *spectrum, cof_error *error)
{
    loader *state = spectrum->loader;
    if (is_plain(array, sizeof(float)))
        return cof_binary_read(&file->data, array->offset, array->count * (int64_t)sizeof(float),
                               spectrum->intensities, error);
    cof_status status = load_doubles(file, array, state, state->numbers, error);
    for (int64_t i = 0; i < array->count && status == COF_OK; i++)
        spectrum->intensities[i] =
            fabs(state->numbers[i]) <= FLT_MAX ? (float)state->numbers[i] : NAN;
    return status;
}

static bool is_in_order(const double *masses, int64_t count)
{
    double faults = 0;
#pragma omp simd reduction(+ : faults) simdlen(8)
    for (int64_t i = 1; i < count; i++)
        faults += masses[i - 1] <= masses[i] ? 0 : 1;
    return count == 0 || (faults == 0 && fabs(masses[0]) < 1e9 && fabs(masses[count - 1]) < 1e9);
}

static cof_status sort_points(cof_spectrum *spectrum, cof_error *error)
{
    loader *state = spectrum->loader;
    for (int64_t i = 0; i < spectrum->count; i++)
        if (!(fabs(spectrum->masses[i]) < 1e9))
            return COF_FAIL(error, COF_BAD_INPUT,
                            "the m/z value %g is impossible; the .ibd file is damaged",
                            spectrum->masses[i]);
    cof_keyed *points = COF_NEW(&spectrum->pool, cof_keyed, spectrum->count);
    if (!points)
        return COF_FAIL_MEMORY(error);
    for (int64_t i = 0; i < spectrum->count; i++) {
        points[i] = (cof_keyed){spectrum->masses[i], i};
        state->numbers[i] = spectrum->intensities[i];
    }
    cof_sort_keyed(points, spectrum->count);
    for (int64_t i = 0; i < spectrum->count; i++) {
        spectrum->masses[i] = points[i].key;
        spectrum->intensities[i] = (float)state->numbers[points[i].index];
    }
    cof_pool_release(&spectrum->pool, points);
    return COF_OK;
}

static cof_status name_spectrum(cof_status status, int64_t index, cof_error *error)
{
    char place[40];
    snprintf(place, sizeof place, "spectrum %" PRId64, index + 1);
    cof_error_prefix(error, place);
    return status;
}

/* The declared mode may be false, so shared masses are known by their offset. */
static cof_status load(const void *source, int64_t index, cof_spectrum *spectrum, cof_error *error)
{
    const cof_imzml *file = source;
    const cof_imzml_array *arrays = file->entries[index].arrays;
    if (!make_room(spectrum, &file->entries[index]))
        return COF_FAIL_MEMORY(error);
    loader *state = spectrum->loader;
    spectrum->count = arrays->count;
    spectrum->same_masses = state->reusable && state->masses.offset == arrays->offset &&
                            state->masses.count == arrays->count;
    cof_status status = load_intensities(file, &arrays[1], spectrum, error);
    if (status == COF_OK && !spectrum->same_masses) {
        status = load_doubles(file, arrays, state, spectrum->masses, error);
        state->masses = *arrays;
        state->reusable = status == COF_OK && is_in_order(spectrum->masses, spectrum->count);
        if (status == COF_OK && !state->reusable)
            status = sort_points(spectrum, error);
    }
    return status == COF_OK ? COF_OK : name_spectrum(status, index, error);
}

/* The file of the same stem that ends in .ibd, in any letter case. */
static const char *find_data(const char *path, cof_pool *pool)
{
    const char *name = basename(path), *point = strrchr(name, '.');
    int stem = (int)(point ? (size_t)(point - path) : strlen(path));
    const char *endings[] = {"IBD", "Ibd"};
    const char *usual = cof_pool_format(pool, "%.*s.ibd", stem, path);
    for (int i = 0; i < COF_LENGTH(endings) && usual && access(usual, F_OK) != 0; i++) {
        const char *other = cof_pool_format(pool, "%.*s.%s", stem, path, endings[i]);
        if (other && access(other, F_OK) == 0)
            return other;
    }
    return usual;
}

/* An early converter stored the first three fields with their bytes reversed. */
static bool has_uuid(const cof_imzml *file)
{
    static const int reversed[UUID_BYTES] = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};
    unsigned char bytes[UUID_BYTES];
    char plain[sizeof file->uuid], mixed[sizeof file->uuid];
    if (cof_binary_read(&file->data, 0, UUID_BYTES, bytes, NULL) != COF_OK)
        return false;
    for (size_t i = 0; i < UUID_BYTES; i++) {
        snprintf(plain + 2 * i, 3, "%02x", bytes[i]);
        snprintf(mixed + 2 * i, 3, "%02x", bytes[reversed[i]]);
    }
    return strcmp(plain, file->uuid) == 0 || strcmp(mixed, file->uuid) == 0;
}

/* Offsets that were written as signed 32-bit numbers have wrapped each time they turn negative. */
static void unwrap_offsets(cof_imzml *file)
{
    for (int kind = 0; kind < 2; kind++) {
        int64_t carry = 0, previous = 0;
        for (int64_t i = 0; i < file->count; i++) {
            int64_t *offset = &file->entries[i].arrays[kind].offset;
            carry += *offset < 0 && previous >= 0 ? (int64_t)1 << 32 : 0;
            previous = *offset;
            *offset += carry;
        }
    }
}

static cof_status check_arrays(const cof_imzml *file, const char *name, cof_error *error)
{
    for (int64_t i = 0; i < 2 * file->count; i++) {
        const cof_imzml_array *array = &file->entries[i / 2].arrays[i % 2];
        if (array->count > 0 && array->offset + array->stored_bytes > file->data.size)
            return COF_FAIL(error, COF_BAD_INPUT,
                            "spectrum %" PRId64 " reaches byte %" PRId64
                            ", past the end of %s (%" PRId64
                            " bytes), which is cut short; copy it again",
                            i / 2 + 1, array->offset + array->stored_bytes, name, file->data.size);
        if (array->count > BEST_DEFLATION * array->stored_bytes ||
            (array->count == 0 && array->stored_bytes > file->data.size))
            return COF_FAIL(error, COF_BAD_INPUT,
                            "spectrum %" PRId64 " declares a length that its bytes cannot hold",
                            i / 2 + 1);
    }
    return COF_OK;
}

cof_status cof_imzml_open(const char *path, bool ignore_uuid, cof_imzml *file, cof_job *job,
                          cof_error *error)
{
    *file = (cof_imzml){0};
    const char *data_path = find_data(path, &file->pool);
    if (!data_path)
        return COF_FAIL_MEMORY(error);
    cof_error cause;
    if (cof_binary_open(data_path, &file->data, &cause) != COF_OK)
        return COF_FAIL(error, COF_IO_ERROR, "imzML is a pair of files, and its other half %s %s",
                        data_path, cause.message);
    cof_status status = cof_imzml_parse(path, file, job, error);
    if (status != COF_OK)
        return status;
    unwrap_offsets(file);
    status = check_arrays(file, basename(data_path), error);
    if (status == COF_OK && !ignore_uuid && strlen(file->uuid) == 32 && !has_uuid(file))
        return COF_FAIL(error, COF_BAD_INPUT,
                        "%s has another UUID, so it belongs to another export; use the matching "
                        "file, or --ignore-uuid if you are sure",
                        basename(data_path));
    file->spectra = (cof_spectra){file->count, true, file->declared, load, file};
    for (int64_t i = 1; i < file->count; i++)
        file->spectra.equal_lengths &=
            file->entries[i].arrays->count == file->entries->arrays->count;
    return status;
}

void cof_imzml_close(cof_imzml *file)
{
    cof_binary_close(&file->data);
    cof_pool_free(&file->pool);
}

static cof_status sum_block(const cof_imzml *file, int64_t block, cof_spectrum *spectrum,
                            double *sum, cof_error *error)
{
    for (int64_t i = block * SPECTRA_PER_SUM;
         i < COF_MIN(file->count, (block + 1) * SPECTRA_PER_SUM); i++) {
        const cof_imzml_array *array = &file->entries[i].arrays[1];
        if (!make_room(spectrum, &file->entries[i]))
            return COF_FAIL_MEMORY(error);
        loader *state = spectrum->loader;
        cof_status status = load_doubles(file, array, state, state->numbers, error);
        if (status != COF_OK)
            return name_spectrum(status, i, error);
        *sum += cof_sum_doubles(state->numbers, array->count);
    }
    return COF_OK;
}

cof_status cof_imzml_total(const cof_imzml *file, cof_job *job, double *total, cof_error *error)
{
    cof_spectrum again = {0};
    int64_t blocks = cof_divide_up(file->count, SPECTRA_PER_SUM), fault = blocks;
    double *sums = COF_NEW(&again.pool, double, blocks);
    if (!sums)
        return COF_FAIL_MEMORY(error);
#pragma omp parallel num_threads((int)COF_MIN(job->threads, blocks)) reduction(min : fault)
    {
        cof_spectrum spectrum = {0};
#pragma omp for schedule(dynamic)
        for (int64_t block = 0; block < blocks; block++)
            if (block < fault &&
                cof_job_continues(job, "reading", (double)block / (double)blocks) &&
                sum_block(file, block, &spectrum, &sums[block], NULL) != COF_OK)
                fault = block;
        cof_pool_free(&spectrum.pool);
    }
    *total = cof_sum_doubles(sums, blocks);
    cof_status status = cof_job_status(job, error);
    if (fault < blocks && sum_block(file, fault, &again, total, error) == COF_OK)
        status = COF_FAIL(error, COF_IO_ERROR, "the .ibd file could not be read");
    else if (fault < blocks)
        status = COF_BAD_INPUT;
    cof_pool_free(&again.pool);
    return status;
}
