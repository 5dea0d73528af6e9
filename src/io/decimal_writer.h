/* Numbers as the shortest text that reads back exactly, in any locale. Written by hand because
 * printf has no shortest format, and trying its precisions in turn is many times slower. */
#ifndef COF_IO_DECIMAL_WRITER_H
#define COF_IO_DECIMAL_WRITER_H

#include <stdint.h>

enum {
    COF_NUMBER_WIDTH = 32 /**< the room that each function needs */
};

/* Each returns the end of its text, and adds no terminator. NaN gives no text at all. */
char *cof_put_integer(char *text, int64_t value);
char *cof_put_double(char *text, double value);
char *cof_put_float(char *text, float value);

#endif
