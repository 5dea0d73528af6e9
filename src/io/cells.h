/* The cells of a record, and what each holds. libcsv is not used: it copies each byte and calls
 * back per cell on one thread, which is slower than pandas.read_csv. */
#ifndef COF_IO_CELLS_H
#define COF_IO_CELLS_H

#include "cofactor/read.h"
#include "io/names.h"
#include "io/text.h"

/** Without its quotes and the blanks around it. */
typedef struct cof_cell {
    const char *start;
    int64_t length;
    bool quoted;
} cof_cell;

/** The arguments for "%.*s". */
#define COF_CELL_TEXT(cell) cof_quoted_length((cell).start, (cell).length), (cell).start

/** Take the cell at `at`, and give the start of the next, or NULL after the last. With `at` NULL
 *  the cell is empty. The separator ' ' stands for any run of blanks. */
const char *cof_next_cell(const char *at, const char *end, char separator, cof_cell *cell);

cof_cell cof_cell_at(const cof_record *record, char separator, int64_t column);

/** The cell's text, without the apostrophe that keeps a spreadsheet from running it as a formula.
 */
cof_status cof_cell_copy(cof_cell cell, int64_t line, cof_strings *strings, char **text,
                         cof_error *error);

static inline bool cof_cell_is(cof_cell cell, const char *words)
{
    return cof_is_one_of(cell.start, cell.length, words);
}

/** Spellings of a missing label. Numbers have more, since no number is spelled "none" or "-". */
#define COF_MISSING_WORDS "|NA|N/A|NaN|null|#N/A|<NA>"

/** One decimal mark's first appearance. 1,234 and 1.234 are not `certain`: they may be thousands.
 */
typedef struct cof_mark_use {
    int64_t line; /**< 0 until it appears */
    bool certain;
    char example[32];
} cof_mark_use;

/** What the numbers of a file have shown of its decimal mark. */
typedef struct cof_marks {
    cof_decimal given;
    char separator;
    cof_mark_use point, comma;
} cof_marks;

/** The mark that needs no more watching, or a byte that no number holds. */
char cof_marks_settled(const cof_marks *marks);
void cof_marks_merge(cof_marks *marks, const cof_marks *more);
/** Refuse a file whose numbers could be read in two ways. */
cof_status cof_marks_check(const cof_marks *marks, cof_error *error);

typedef enum cof_content {
    COF_CELL_NUMBER,
    COF_CELL_MISSING, /**< the value is NaN */
    COF_CELL_INFINITE,
    COF_CELL_TEXT
} cof_content;

cof_content cof_cell_number(cof_cell cell, int64_t line, cof_marks *marks, double *value);

#endif
