/* Text of an HTML page or an SVG file, as it grows. */
#ifndef COF_REPORT_MARKUP_H
#define COF_REPORT_MARKUP_H

#include "base/pool.h"

/** Start with {pool}. After the pool has failed, the text is incomplete. */
typedef struct cof_markup {
    cof_pool *pool;
    char *text;
    size_t length, room;
} cof_markup;

/** Append `format` as it is, and the arguments as text that can never become markup. No directive
 *  depends on the locale.
 *
 *      %s    text; NULL is empty        %.*s  text cut to so many characters, with an ellipsis
 *      %d    an int                     %ld   a long, with its thousands grouped
 *      %f    a length in a drawing      %.*f  a value below 1e9, with up to 9 decimals
 *      %g    a value, to 3 digits       %.*g  a value, to so many significant digits
 *      %x    a colour, as #rrggbb       %c    a character of our own */
__attribute__((format(printf, 2, 3))) void cof_put(cof_markup *markup, const char *format, ...);

void cof_put_raw(cof_markup *markup, const char *text, size_t length);
void cof_put_base64(cof_markup *markup, const void *bytes, size_t count);

/** The characters of UTF-8 text. */
int cof_text_length(const char *text);

#endif
