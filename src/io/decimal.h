/* Decimal text to the nearest double, for the inner loops of the text readers.
 * Written by hand because strtod_l alone takes longer than pandas.read_csv needs for a whole table;
 * it still gets the numbers that the exact short cuts here cannot round. */
#ifndef COF_IO_DECIMAL_H
#define COF_IO_DECIMAL_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/** `digits` x 10^`power` for a number that is too long or too large for the usual route. The text
 *  from `start` to `end` is its digits, with or without a mark. */
double cof_decimal_round(const char *start, const char *end, uint64_t digits, int64_t power);

static inline bool cof_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/** Append the digits at `at` to `number`, eight at a time, and give their end. It may wrap. */
static inline const char *cof_scan_digits(const char *at, uint64_t *number)
{
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the first digit is the lowest byte");
    static const uint64_t scales[] = {1,      10,      100,      1000,     10000,
                                      100000, 1000000, 10000000, 100000000};
    for (;;) {
        uint64_t word;
        memcpy(&word, at, sizeof word);
        word ^= 0x3030303030303030U;
        uint64_t others = ((word + 0x7676767676767676U) | word) & 0x8080808080808080U;
        int count = others ? __builtin_ctzll(others) / 8 : 8;
        word = word << (32 - 4 * count) << (32 - 4 * count);
        word = (word * (10 << 8 | 1) >> 8) & 0x00FF00FF00FF00FFU;
        word = (word * (100 << 16 | 1) >> 16) & 0x0000FFFF0000FFFFU;
        *number = *number * scales[count] + (word * (10000ULL << 32 | 1) >> 32);
        at += count;
        if (count < 8)
            return at;
    }
}

/** Read a number with the decimal mark `mark`, and give its end, or NULL if none starts here.
 *  Up to 8 bytes after the end are looked at. Too large a number gives infinity. */
static inline __attribute__((always_inline)) const char *cof_scan_number(const char *at, char mark,
                                                                         double *value)
{
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                    1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    static const double signs[] = {1, -1};
    bool negative = *at == '-';
    const char *start = at + (negative | (*at == '+'));
    uint64_t digits = 0;
    at = cof_scan_digits(start, &digits);
    int64_t count = at - start, power = 0;
    if (*at == mark) {
        const char *fraction = at + 1;
        at = cof_scan_digits(fraction, &digits);
        power = fraction - at;
        count -= power;
    }
    if (count == 0)
        return NULL;
    const char *end = at;
    if ((*at | 0x20) == 'e') {
        const char *figure = at + 1 + (at[1] == '-' || at[1] == '+');
        int64_t exponent = 0;
        for (; cof_is_digit(*figure); at = ++figure)
            if (exponent < INT32_MAX)
                exponent = 10 * exponent + (*figure - '0');
        power += end[1] == '-' ? -exponent : exponent;
    }
    /* Both operands are exact here, so the one operation rounds correctly. */
    double size;
    if (count > 19 || digits >> 53 || power < -22 || power > 22)
        size = cof_decimal_round(start, end, digits, power);
    else if (power <= 0)
        size = (double)(int64_t)digits / powers[-power];
    else
        size = (double)(int64_t)digits * powers[power];
    *value = size * signs[negative];
    return at;
}

/** The same for a whole terminated string, which needs no padding. */
bool cof_parse_number(const char *text, double *value);

#endif
