#include "kernels/columns.h"
#include "kernels/doubles.h"

#include "base/numbers.h"

enum {
    BATCH = 8,   /* rows added in registers */
    AHEAD = 2048 /* bytes */
};

COF_INLINE const char *address(const void *values, bool wide, int64_t position)
{
    return (const char *)values + position * (wide ? 8 : 4);
}

COF_INLINE doubles load(const void *values, bool wide, int64_t position)
{
    return wide ? *(const doubles *)((const double *)values + position)
                : load_widened((const float *)values + position);
}

COF_INLINE double load_one(const void *values, bool wide, int64_t position)
{
    return wide ? ((const double *)values)[position] : ((const float *)values)[position];
}

/* With `whole` false, only the first lane counts. */
COF_INLINE doubles get(const double *source, bool whole)
{
    return whole ? load(source, true, 0) : splat_double(*source);
}

COF_INLINE void put(double *target, bool whole, doubles value)
{
    if (whole)
        *(doubles *)target = value;
    else
        *target = value[0];
}

COF_INLINE void add_batch(const void *values, bool wide, bool whole, int rows, int64_t stride,
                          int64_t at, cof_column_tally to)
{
    doubles origin = get(to.origin + at, whole), missing = get(to.missing + at, whole);
    doubles sum = get(to.sum + at, whole), squares = get(to.squares + at, whole);
    doubles minimum = get(to.minimum + at, whole), maximum = get(to.maximum + at, whole);
    for (int64_t row = 0, position = at; row < rows; row++, position += stride) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie past the data
        __builtin_prefetch((const void *)((uintptr_t)address(values, wide, position) +
                                          (uintptr_t)(BATCH * stride * (wide ? 8 : 4))));
        doubles value =
            whole ? load(values, wide, position) : splat_double(load_one(values, wide, position));
        origin = select_doubles(is_number(origin), origin, value);
        doubles deviation = keep_doubles(is_number(value), value - origin);
        sum += deviation;
        squares += deviation * deviation;
        missing += keep_doubles(~is_number(value), splat_double(1));
        minimum = select_doubles(value < minimum, value, minimum);
        maximum = select_doubles(value > maximum, value, maximum);
    }
    put(to.origin + at, whole, origin);
    put(to.missing + at, whole, missing);
    put(to.sum + at, whole, sum);
    put(to.squares + at, whole, squares);
    put(to.minimum + at, whole, minimum);
    put(to.maximum + at, whole, maximum);
}

COF_INLINE void add_typed(const void *values, bool wide, int64_t rows, int64_t stride,
                          int64_t first, int64_t end, cof_column_tally tally)
{
    for (int64_t row = 0; row < rows; row += BATCH) {
        const void *batch = address(values, wide, row * stride);
        int count = (int)COF_MIN(BATCH, rows - row);
        int64_t at = first;
        for (; at + DOUBLE_LANES <= end; at += DOUBLE_LANES)
            add_batch(batch, wide, true, count, stride, at, tally);
        for (; at < end; at++)
            add_batch(batch, wide, false, count, stride, at, tally);
    }
}

static void add_rows(const void *values, cof_number_type type, int64_t rows, int64_t stride,
                     int64_t first, int64_t end, cof_column_tally tally)
{
    if (type == COF_FLOAT64)
        add_typed(values, true, rows, stride, first, end, tally);
    else
        add_typed(values, false, rows, stride, first, end, tally);
}

COF_INLINE cof_masses weigh_typed(const void *values, bool wide, int64_t count)
{
    doubles all = {0}, negative = {0};
    longs negatives = {0};
    int64_t at = 0;
    for (; at + DOUBLE_LANES <= count; at += DOUBLE_LANES) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie past the data
        __builtin_prefetch((const void *)((uintptr_t)address(values, wide, at) + AHEAD));
        doubles value = load(values, wide, at);
        all += absolute_doubles(value);
        negative -= keep_doubles(value < 0, value);
        negatives -= value < 0;
    }
    cof_masses masses = {sum_doubles(all), sum_doubles(negative),
                         sum_doubles(__builtin_convertvector(negatives, doubles))};
    for (; at < count; at++) {
        double value = load_one(values, wide, at), size = __builtin_fabs(value);
        masses.all += size;
        masses.negative += (size - value) / 2;
        masses.negative_count += value < 0;
    }
    return masses;
}

static cof_masses weigh(const void *values, cof_number_type type, int64_t count)
{
    return type == COF_FLOAT64 ? weigh_typed(values, true, count)
                               : weigh_typed(values, false, count);
}

COF_KERNEL_TABLE(cof_column_kernels) = {add_rows, weigh};
