/* A text file, gzipped or not, as a stream of batches of whole records.
 * A record is a line, or several where a quoted cell holds line breaks. Empty ones are left out. */
#ifndef COF_IO_TEXT_H
#define COF_IO_TEXT_H

#include "base/pool.h"

/** `end` points at a line break or a NUL, and 8 more bytes may be read. */
typedef struct cof_record {
    const char *start, *end;
    int64_t line;
} cof_record;

typedef struct cof_batch {
    cof_record *records;
    int64_t count;
    int64_t bytes;
    bool last;
    double progress; /**< the share of the file that has been read, or -1 */
} cof_batch;

typedef struct cof_text cof_text;

/** `encoding` is an iconv name, or NULL for UTF-8. Messages do not name the file. */
cof_status cof_text_open(const char *path, const char *encoding, cof_text **text, cof_error *error);

/** A batch stays valid until the next call but one, so that one thread can read ahead while
 *  others parse. The first holds at least a few dozen records, if the file does. */
cof_status cof_text_next(cof_text *text, cof_batch *batch, cof_error *error);

void cof_text_close(cof_text *text);

#endif
