#include "io/decimal.h"

#include <float.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LARGEST_EXACT_POWER = 27, /* of ten, in 64 bits */
    DECIDING_DIGITS = 770,    /* no tie between doubles has more */
    LONGEST_NUMBER = 100
};

/* Without a decimal mark the text means the same in every locale. */
static double round_by_library(const char *start, const char *end, int64_t power)
{
    char text[DECIDING_DIGITS + 32];
    int used = 0;
    for (const char *at = start; at < end; at++) {
        if (!cof_is_digit(*at))
            continue;
        if (used < DECIDING_DIGITS)
            text[used++] = *at;
        else
            power++;
    }
    snprintf(text + used, sizeof text - used, "e%" PRId64, power);
    return strtod(text, NULL);
}

double cof_decimal_round(const char *start, const char *end, uint64_t digits, int64_t power)
{
    static const long double powers[LARGEST_EXACT_POWER + 1] = {
        1e0L,  1e1L,  1e2L,  1e3L,  1e4L,  1e5L,  1e6L,  1e7L,  1e8L,  1e9L,
        1e10L, 1e11L, 1e12L, 1e13L, 1e14L, 1e15L, 1e16L, 1e17L, 1e18L, 1e19L,
        1e20L, 1e21L, 1e22L, 1e23L, 1e24L, 1e25L, 1e26L, 1e27L};
    while (start < end && (*start == '0' || !cof_is_digit(*start)))
        start++;
    if (start == end)
        return 0;
    int64_t length = end - start;
    bool fits =
        length <= 19 || (length == 20 && (memchr(start, '.', 20) || memchr(start, ',', 20)));
    if (LDBL_MANT_DIG < 64 || !fits || llabs(power) > LARGEST_EXACT_POWER)
        return round_by_library(start, end, power);
    long double wide = power < 0 ? digits / powers[-power] : digits * powers[power];
    double nearest = (double)wide;
    /* Rounding twice can go wrong only when the first result lies midway between two doubles. */
    long double mirrored = wide + (wide - nearest);
    bool midway = mirrored != nearest && (double)mirrored == mirrored;
    return midway ? round_by_library(start, end, power) : nearest;
}

bool cof_parse_number(const char *text, double *value)
{
    char padded[LONGEST_NUMBER + 16] = {0};
    text += strspn(text, " \t");
    size_t length = strlen(text);
    if (length > LONGEST_NUMBER)
        return false;
    memcpy(padded, text, length + 1);
    const char *end = cof_scan_number(padded, '.', value);
    return end && end[strspn(end, " \t")] == '\0';
}
