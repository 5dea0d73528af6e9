#include "report/markup.h"

#include "base/numbers.h"
#include "io/decimal_writer.h"
#include "io/names.h"

#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    USUAL_DIGITS = 3
};

/* Room for `extra` more bytes, or NULL. */
static char *reserve(cof_markup *markup, size_t extra)
{
    if (markup->length + extra >= markup->room) {
        size_t room = COF_MAX(2 * markup->room, markup->length + extra + 1024);
        char *text = cof_pool_resize(markup->pool, markup->text, (int64_t)room, 1);
        if (!text)
            return NULL;
        markup->text = text;
        markup->room = room;
    }
    return markup->text + markup->length;
}

void cof_put_raw(cof_markup *markup, const char *text, size_t length)
{
    char *end = length > 0 ? reserve(markup, length) : NULL;
    if (end) {
        memcpy(end, text, length);
        markup->length += length;
    }
}

void cof_put_base64(cof_markup *markup, const void *bytes, size_t count)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    char *end = reserve(markup, (count + 2) / 3 * 4);
    if (!end)
        return;
    const uint8_t *next = bytes;
    uint8_t tail[3] = {0};
    for (size_t done = 0; done < count; done += 3, next += 3, end += 4) {
        const uint8_t *group = done + 3 <= count ? next : memcpy(tail, next, count - done);
        uint32_t bits = group[0] << 16 | group[1] << 8 | group[2];
        for (int i = 0; i < 4; i++)
            end[i] = digits[bits >> (18 - 6 * i) & 63];
    }
    for (size_t padded = count; padded % 3; padded++)
        end[(int)(padded % 3) - 3] = '=';
    markup->length = end - markup->text;
}

static bool starts_character(char byte)
{
    return (byte & 0xc0) != 0x80;
}

int cof_text_length(const char *text)
{
    int count = 0;
    for (; text && *text; text++)
        count += starts_character(*text);
    return count;
}

/* XML also refuses control characters, U+FFFE, U+FFFF and broken UTF-8. */
static void put_text(cof_markup *markup, const char *text, int most)
{
    size_t bytes = strlen(text);
    bool is_utf8 = cof_is_utf8(text, (int64_t)bytes);
    bool is_cut = bytes > (size_t)most && cof_text_length(text) > most;
    char *end = reserve(markup, 5 * bytes + 4);
    if (!end)
        return;
    for (int left = most - is_cut; *text && (left -= starts_character(*text)) >= 0; text++) {
        unsigned char byte = *text;
        if (byte == '<' || byte == '>' || byte == '&' || byte == '"' || byte == '\'')
            end += snprintf(end, 6, "&#%d;", byte);
        else if (byte < ' ' || (byte > '~' && !is_utf8))
            *end++ = byte < ' ' ? ' ' : '?';
        else if (byte == 0xef && text[1] == '\xbf' && (text[2] | 1) == '\xbf')
            *end++ = '?', text += 2;
        else
            *end++ = *text;
    }
    markup->length = (is_cut ? stpcpy(end, "…") : end) - markup->text;
}

static char *put_grouped(char *end, long value)
{
    char digits[COF_NUMBER_WIDTH];
    int count = (int)(cof_put_integer(digits, value) - digits);
    for (int i = 0; i < count; i++) {
        if (i > (value < 0) && (count - i) % 3 == 0)
            *end++ = ',';
        *end++ = digits[i];
    }
    return end;
}

/* With `decimals` of -1, a length for a drawing: to 0.1, and as short as can be. */
static char *put_fixed(char *end, double value, int decimals)
{
    int64_t scale = decimals < 0 ? 10 : llrint(pow(10, decimals));
    int64_t units = fabs(value) < 1e9 ? llrint((double)scale * fabs(value)) : 0;
    if (value < 0 && units > 0)
        end = stpcpy(end, decimals < 0 ? "-" : "−");
    end = cof_put_integer(end, units / scale);
    if (decimals == 0 || (decimals < 0 && units % 10 == 0))
        return end;
    /* The leading 1 keeps the zeros, and makes way for the point. */
    char *point = end;
    end = cof_put_integer(end, scale + units % scale);
    *point = '.';
    return end;
}

static char *put_value(char *end, double value, int digits)
{
    if (!isfinite(value) || value == 0)
        return stpcpy(end, value == 0 ? "0" : "n/a");
    if (value < 0)
        end = stpcpy(end, "−");
    double size = fabs(value), power = floor(log10(size));
    bool is_plain = power >= -4 && power < 7;
    double scale = pow(10, COF_MAX(digits - 1 - (is_plain ? power : 0), 0));
    end = cof_put_double(end, rint((is_plain ? size : size / pow(10, power)) * scale) / scale);
    if (is_plain)
        return end;
    *end++ = 'e';
    return cof_put_integer(end, (int64_t)power);
}

static char *put_colour(char *end, unsigned colour)
{
    *end++ = '#';
    for (int shift = 20; shift >= 0; shift -= 4)
        *end++ = "0123456789abcdef"[colour >> shift & 15];
    return end;
}

void cof_put(cof_markup *markup, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    for (const char *at = format; *at;) {
        size_t plain = strcspn(at, "%");
        cof_put_raw(markup, at, plain);
        if (!*(at += plain))
            break;
        int precision = at[1] == '.' ? va_arg(arguments, int) : -1;
        at += at[1] == '.' ? 3 : 1;
        char word[3 * COF_NUMBER_WIDTH], *end = word, directive = *at++;
        if (directive == 's') {
            const char *text = va_arg(arguments, const char *);
            put_text(markup, text ? text : "", precision > 0 ? precision : INT_MAX);
        } else if (directive == 'd')
            end = cof_put_integer(end, va_arg(arguments, int));
        else if (directive == 'l')
            end = put_grouped(end, va_arg(arguments, long)), at++;
        else if (directive == 'f')
            end = put_fixed(end, va_arg(arguments, double), precision);
        else if (directive == 'g')
            end =
                put_value(end, va_arg(arguments, double), precision > 0 ? precision : USUAL_DIGITS);
        else if (directive == 'x')
            end = put_colour(end, va_arg(arguments, unsigned));
        else
            *end++ = (char)(directive == 'c' ? va_arg(arguments, int) : '%');
        cof_put_raw(markup, word, end - word);
    }
    va_end(arguments);
}
