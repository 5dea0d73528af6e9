#include "io/binary.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

cof_status cof_binary_open(const char *path, cof_binary *file, cof_error *error)
{
    struct stat facts;
    file->descriptor = open(path, O_RDONLY | O_CLOEXEC);
    file->open = file->descriptor >= 0;
    if (!file->open || fstat(file->descriptor, &facts) != 0)
        return COF_FAIL(error, COF_IO_ERROR, "cannot be opened: %s", strerror(errno));
    file->size = facts.st_size;
    return COF_OK;
}

cof_status cof_binary_read(const cof_binary *file, int64_t offset, int64_t bytes, void *target,
                           cof_error *error)
{
    for (int64_t done = 0; done < bytes;) {
        ssize_t got = pread(file->descriptor, (char *)target + done, bytes - done, offset + done);
        if (got == 0)
            return COF_FAIL(error, COF_BAD_INPUT, "the file is cut short; copy it again");
        if (got < 0 && errno != EINTR)
            return COF_FAIL(error, COF_IO_ERROR, "cannot be read: %s", strerror(errno));
        done += got > 0 ? got : 0;
    }
    return COF_OK;
}

void cof_binary_close(cof_binary *file)
{
    if (file->open)
        close(file->descriptor);
    file->open = false;
}

bool cof_raw_type_exists(cof_raw_type type)
{
    bool usual = type.width == 2 || type.width == 4 || type.width == 8;
    return type.kind == 'f' ? usual
                            : (type.kind == 'i' || type.kind == 'u') && (usual || type.width == 1);
}

static double from_half(uint16_t bits)
{
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double size = exponent == 0   ? ldexp(fraction, -24)
                  : exponent < 31 ? ldexp(fraction + 1024, exponent - 25)
                  : fraction      ? NAN
                                  : INFINITY;
    return bits >> 15 ? -size : size;
}

static void swap_bytes(unsigned char *bytes, int width, int64_t count)
{
    for (unsigned char *number = bytes; number < bytes + count * width; number += width)
        for (int i = 0; i < width / 2; i++) {
            unsigned char low = number[i];
            number[i] = number[width - 1 - i];
            number[width - 1 - i] = low;
        }
}

#define CONVERT(letter, type, how)                                                                 \
    case 16 * (letter) + sizeof(type):                                                             \
        for (int64_t i = 0; i < count; i++)                                                        \
            values[i] = how(((const type *)bytes)[i]);                                             \
        break

void cof_raw_to_doubles(cof_raw_type type, void *bytes, int64_t count, double *values)
{
    if (type.big_endian)
        swap_bytes(bytes, type.width, count);
    switch (16 * type.kind + type.width) {
        CONVERT('f', uint16_t, from_half);
        CONVERT('f', float, (double));
        CONVERT('f', double, (double));
        CONVERT('i', int8_t, (double));
        CONVERT('i', int16_t, (double));
        CONVERT('i', int32_t, (double));
        CONVERT('i', int64_t, (double));
        CONVERT('u', uint8_t, (double));
        CONVERT('u', uint16_t, (double));
        CONVERT('u', uint32_t, (double));
        CONVERT('u', uint64_t, (double));
    default:
        break;
    }
}

double cof_sum_doubles(const double *values, int64_t count)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(8)
    for (int64_t i = 0; i < count; i++)
        sum += values[i] == values[i] ? values[i] : 0;
    return sum;
}

double cof_sum_floats(const float *values, int64_t count)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(8)
    for (int64_t i = 0; i < count; i++)
        sum += values[i] == values[i] ? values[i] : 0;
    return sum;
}
