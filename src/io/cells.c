#include "io/cells.h"

#include "base/error.h"
#include "io/csv_writer.h"
#include "io/decimal.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum {
    LONGEST_NUMBER = 400
};

static bool is_blank(char c, char separator)
{
    return c == ' ' || (c == '\t' && separator != '\t');
}

static const char *skip_blanks(const char *at, const char *end, char separator)
{
    while (at < end && is_blank(*at, separator))
        at++;
    return at;
}

static const char *closing_quote(const char *at, const char *end)
{
    for (; at < end; at++)
        if (*at == '"' && *++at != '"')
            return at - 1;
    return NULL;
}

static const char *cell_end(const char *at, const char *end, char separator)
{
    while (at < end && *at != separator && !(separator == ' ' && *at == '\t'))
        at++;
    return at;
}

const char *cof_next_cell(const char *at, const char *end, char separator, cof_cell *cell)
{
    if (!at) {
        *cell = (cof_cell){end, 0, false};
        return NULL;
    }
    const char *start = skip_blanks(at, end, separator);
    const char *quote = *start == '"' ? closing_quote(start + 1, end) : NULL;
    const char *stop = cell_end(quote ? quote : start, end, separator), *last = stop;
    bool quoted = quote && skip_blanks(quote + 1, stop, separator) == stop;
    if (quoted) {
        start = skip_blanks(start + 1, quote, '\t');
        last = quote;
    }
    while (last > start && is_blank(last[-1], quoted ? '\t' : separator))
        last--;
    *cell = (cof_cell){start, last - start, quoted};
    if (separator != ' ')
        return stop < end ? stop + 1 : NULL;
    stop = skip_blanks(stop, end, separator);
    return stop < end ? stop : NULL;
}

cof_cell cof_cell_at(const cof_record *record, char separator, int64_t column)
{
    cof_cell cell;
    const char *at = cof_next_cell(record->start, record->end, separator, &cell);
    for (; column > 0; column--)
        at = cof_next_cell(at, record->end, separator, &cell);
    return cell;
}

cof_status cof_cell_copy(cof_cell cell, int64_t line, cof_strings *strings, char **text,
                         cof_error *error)
{
    if (!cof_is_utf8(cell.start, cell.length))
        return COF_FAIL(error, COF_BAD_INPUT,
                        "line %" PRId64 " is not UTF-8 text; save the file as UTF-8, or give its "
                        "encoding (such as --encoding windows-1252)",
                        line);
    char *copy = cof_strings_add(strings, cell.start, cell.length);
    if (!copy)
        return COF_FAIL_MEMORY(error);
    if (cell.quoted) {
        char *kept = copy;
        for (const char *at = copy; *at; at += 1 + (at[0] == '"' && at[1] == '"'))
            *kept++ = *at;
        *kept = '\0';
    }
    *text = copy + (cof_csv_unescape(copy) - copy);
    return COF_OK;
}

char cof_marks_settled(const cof_marks *marks)
{
    if (marks->given == COF_DECIMAL_POINT || marks->point.certain)
        return '.';
    return marks->given == COF_DECIMAL_COMMA || marks->comma.certain ? ',' : '\x01';
}

static void merge_use(cof_mark_use *use, const cof_mark_use *more)
{
    bool certain = use->certain || more->certain;
    if (more->line > 0 && (use->line == 0 || more->line < use->line))
        *use = *more;
    use->certain = certain;
}

void cof_marks_merge(cof_marks *marks, const cof_marks *more)
{
    merge_use(&marks->point, &more->point);
    merge_use(&marks->comma, &more->comma);
}

cof_status cof_marks_check(const cof_marks *marks, cof_error *error)
{
    const char *remedy = "say which is the decimal mark with --decimal point or --decimal comma";
    const cof_mark_use *point = &marks->point, *comma = &marks->comma;
    if (point->line > 0 && comma->line > 0)
        return COF_FAIL(error, COF_BAD_INPUT,
                        "line %" PRId64 " has '%s' and line %" PRId64 " has '%s', so numbers hold "
                        "both points and commas; %s",
                        point->line, point->example, comma->line, comma->example, remedy);
    const cof_mark_use *use = point->line > 0 ? point : comma;
    if (use->line > 0 && !use->certain)
        return COF_FAIL(error, COF_BAD_INPUT,
                        "line %" PRId64 ": '%s' could be a decimal fraction or thousands; %s",
                        use->line, use->example, remedy);
    return COF_OK;
}

/* The bytes of a sign that groups thousands, or 0: `other`, an apostrophe or some kind of space. */
static int group_sign(const char *at, char other)
{
    if (*at == other || *at == ' ' || *at == '\'')
        return 1;
    if (memcmp(at, "\u00A0", 2) == 0)
        return 2;
    return memcmp(at, "\u202F", 3) == 0 ? 3 : 0;
}

/* Read a number with a typeset minus or with thousands in groups of three. */
static bool read_grouped(cof_cell cell, char mark, double *value, bool *grouped)
{
    char plain[LONGEST_NUMBER + 16] = {0}, *next = plain;
    const char *at = cell.start, *end = at + cell.length;
    if (memcmp(at, "\u2212", 3) == 0) {
        *next++ = '-';
        at += 3;
    } else if (*at == '-' || *at == '+') {
        *next++ = *at++;
    }
    bool leading_zero = *at == '0';
    for (*grouped = false;; *grouped = true) {
        int digits = 0;
        for (; at < end && cof_is_digit(*at); digits++)
            *next++ = *at++;
        if (*grouped && digits != 3)
            return false;
        int sign = at < end ? group_sign(at, mark == '.' ? ',' : '.') : 0;
        if (sign == 0)
            break;
        if (digits == 0 || digits > 3 || leading_zero)
            return false;
        at += sign;
    }
    memcpy(next, at, end - at);
    return cof_scan_number(plain, mark, value) == next + (end - at);
}

static void note_use(cof_mark_use *use, cof_cell cell, int64_t line, bool certain)
{
    use->certain |= certain;
    if (use->line > 0)
        return;
    use->line = line;
    snprintf(use->example, sizeof use->example, "%.*s", (int)cell.length, cell.start);
}

static bool read_number(cof_cell cell, int64_t line, cof_marks *marks, double *value)
{
    bool grouped;
    if (marks->given != COF_DECIMAL_DETECT)
        return read_grouped(cell, cof_marks_settled(marks), value, &grouped);
    double with_comma = 0;
    bool comma_grouped;
    bool by_point = read_grouped(cell, '.', value, &grouped);
    bool by_comma = read_grouped(cell, ',', &with_comma, &comma_grouped);
    if (by_point && by_comma && grouped == comma_grouped)
        return true; /* it holds neither mark */
    if (!by_point && !by_comma)
        return false;
    bool comma = by_comma && (!by_point || grouped);
    /* Where both readings work, a mark is trusted only with the separator that goes with it. */
    bool certain = by_point != by_comma || comma == (marks->separator == ';');
    note_use(comma ? &marks->comma : &marks->point, cell, line, certain);
    if (comma)
        *value = with_comma;
    return true;
}

cof_content cof_cell_number(cof_cell cell, int64_t line, cof_marks *marks, double *value)
{
    if (cell.length > 0 && cell.length <= LONGEST_NUMBER) {
        const char *end = cof_scan_number(cell.start, cof_marks_settled(marks), value);
        bool may_be_number = end || *cell.start < 'A' || *cell.start > 'z';
        if (end == cell.start + cell.length ||
            (may_be_number && read_number(cell, line, marks, value)))
            return isinf(*value) ? COF_CELL_INFINITE : COF_CELL_NUMBER;
    }
    *value = NAN;
    if (cof_cell_is(cell,
                    COF_MISSING_WORDS "|-nan|none|missing|nd|n.d.|n.a.|-|--|.|?|\u2013|\u2014"))
        return COF_CELL_MISSING;
    if (cof_cell_is(cell, "true|false")) {
        *value = cof_cell_is(cell, "true");
        return COF_CELL_NUMBER;
    }
    return cof_cell_is(cell, "inf|+inf|-inf|infinity|+infinity|-infinity") ? COF_CELL_INFINITE
                                                                           : COF_CELL_TEXT;
}
