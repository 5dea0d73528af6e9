#include "io/decimal_writer.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* digits x 10^exponent */
typedef struct decimal {
    uint64_t digits;
    int exponent;
} decimal;

#define FOUR_POWERS(first) (first), 5 * (first), 25 * (first), 125 * (first)
static const uint64_t POWERS_OF_FIVE[] = {FOUR_POWERS(1ULL),
                                          FOUR_POWERS(625ULL),
                                          FOUR_POWERS(390625ULL),
                                          FOUR_POWERS(244140625ULL),
                                          FOUR_POWERS(152587890625ULL),
                                          FOUR_POWERS(95367431640625ULL),
                                          FOUR_POWERS(59604644775390625ULL)};

static int digit_count(uint64_t value)
{
    int count = ((64 - __builtin_clzll(value | 1)) * 1233) >> 12;
    return count + ((value | 1) >= POWERS_OF_FIVE[count] << count);
}

/* Write the last `count` digits of `value`, and return those before them. */
static uint64_t put_digits(char *text, int count, uint64_t value)
{
    for (; count >= 2; count -= 2, value /= 100) {
        unsigned pair = value % 100;
        text[count - 2] = (char)('0' + pair / 10);
        text[count - 1] = (char)('0' + pair % 10);
    }
    if (count == 0)
        return value;
    text[0] = (char)('0' + value % 10);
    return value / 10;
}

char *cof_put_integer(char *text, int64_t value)
{
    uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
    if (value < 0)
        *text++ = '-';
    int count = digit_count(magnitude);
    put_digits(text, count, magnitude);
    return text + count;
}

/* Giulietti's Schubfach idea, for the magnitudes at which 128-bit integers are exact. A power of
 * ten scales the numbers that round to `value` to an interval between 1 and 10 wide. It holds at
 * most one multiple of ten, which is then the shortest form, and otherwise an integer. */
static bool shortest_by_scaling(double value, int mantissa_bits, decimal *result)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    uint64_t fraction = bits & ((1ULL << 52) - 1);
    uint64_t mantissa = (fraction | 1ULL << 52) >> (DBL_MANT_DIG - mantissa_bits);
    int binary_exponent = (int)(bits >> 52) - 1022 - mantissa_bits;
    bool narrow_below = fraction == 0;
    /* floor(log10(width of the interval)), in 22-bit fixed point. */
    int power = -((binary_exponent * 1262611 - (narrow_below ? 524031 : 0)) >> 22);
    if (binary_exponent >= 0 || power >= (int)(sizeof POWERS_OF_FIVE / sizeof *POWERS_OF_FIVE))
        return false;
    int shift = 2 - binary_exponent - power;
    __uint128_t quarter = POWERS_OF_FIVE[power], middle = quarter * (4 * mantissa);
    __uint128_t low = middle - (narrow_below ? quarter : 2 * quarter), high = middle + 2 * quarter;
    uint64_t least = (uint64_t)(low >> shift) + 1, most = (uint64_t)((high - 1) >> shift);
    uint64_t nearest = (uint64_t)((middle >> (shift - 1)) + 1) / 2;
    /* Either is as likely, so a branch would cost more than all the rest. */
    uint64_t tens = most / 10, shorter = tens * 10 >= least;
    nearest = nearest < least ? least : nearest;
    *result = (decimal){(tens & -shorter) | (nearest & (shorter - 1)), (int)shorter - power};
    return true;
}

/* Both library calls follow the host's locale, so they agree, and only digits are kept. */
static decimal shortest_by_trial(double value, bool single)
{
    char text[2 * COF_NUMBER_WIDTH];
    int count = single ? FLT_DIG : DBL_DIG;
    for (;; count++) {
        snprintf(text, sizeof text, "%.*e", count - 1, value);
        if (single ? (float)strtod(text, NULL) == value && strtof(text, NULL) == value
                   : strtod(text, NULL) == value)
            break;
    }
    const char *c = text;
    uint64_t digits = 0;
    for (; *c != 'e'; c++)
        if (isdigit((unsigned char)*c))
            digits = 10 * digits + (uint64_t)(*c - '0');
    return (decimal){digits, (int)strtol(c + 1, NULL, 10) - (count - 1)};
}

/* Nearly every float32: up to 8 digits, all found at once, and a point that needs no exponent.
 * Gives NULL for another number. */
static char *put_short_fraction(char *text, decimal number)
{
    if (number.digits >= 100000000)
        return NULL;
    uint64_t word = number.digits / 10000 | number.digits % 10000 << 32;
    uint64_t high = (word * 10486 >> 20) & 0x0000007F0000007FU;
    word = high | (word - 100 * high) << 16;
    high = (word * 103 >> 10) & 0x000F000F000F000FU;
    word = high | (word - 10 * high) << 8;
    int zeros = __builtin_ctzll(word) / 8, count = 8 - zeros - __builtin_clzll(word) / 8;
    int before = 8 - zeros + number.exponent;
    if (before < -3 || before >= count)
        return NULL;
    word = word >> 8 * zeros | 0x3030303030303030U;
    int point = before > 0 ? before : 1, fraction = before > 0 ? before + 1 : 2 - before;
    memcpy(text, &(uint64_t){before > 0 ? word : 0x3030303030303030U}, sizeof word);
    int skipped = before > 0 ? before : 0;
    text[point] = '.';
    memcpy(text + fraction, &(uint64_t){word >> 8 * skipped}, sizeof word);
    return text + fraction + count - skipped;
}

static char *put_decimal(char *text, decimal number)
{
    char *end = put_short_fraction(text, number);
    if (end)
        return end;
    for (; number.digits % 10000 == 0; number.digits /= 10000)
        number.exponent += 4;
    for (; number.digits % 10 == 0; number.digits /= 10)
        number.exponent++;
    int count = digit_count(number.digits), leading = count + number.exponent - 1;
    bool scientific = leading < -4 || number.exponent >= 0;
    int before = scientific || leading < 0 ? 1 : leading + 1;
    int after = scientific ? count - 1 : -number.exponent;
    put_digits(text, before, put_digits(text + before + 1, after, number.digits));
    text[before] = '.';
    text += before + (after > 0) + after;
    if (!scientific)
        return text;
    *text++ = 'e';
    return cof_put_integer(text, leading);
}

static char *put_real(char *text, double value, bool single)
{
    if (fabs(value) < 0x1p53 && value == (double)(int64_t)value)
        return cof_put_integer(text, (int64_t)value);
    if (isnan(value))
        return text;
    if (value < 0)
        *text++ = '-';
    value = fabs(value);
    if (isinf(value))
        return stpcpy(text, "Inf");
    decimal number;
    if (!shortest_by_scaling(value, single ? FLT_MANT_DIG : DBL_MANT_DIG, &number))
        number = shortest_by_trial(value, single);
    return put_decimal(text, number);
}

char *cof_put_double(char *text, double value)
{
    return put_real(text, value, false);
}

char *cof_put_float(char *text, float value)
{
    return put_real(text, value, true);
}
