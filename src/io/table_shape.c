#include "io/table_head.h"

#include "base/error.h"
#include "base/numbers.h"
#include "io/decimal.h"

#include <inttypes.h>
#include <math.h>

enum {
    MOST_SAMPLED = 100,
    FEWEST_SAMPLED = 24, /* however long they are */
    SAMPLE_BYTES = 1 << 16,
    MOST_TITLES = 5,
    CONVINCING_RISE = 8 /* so many rising numbers are masses, not measurements */
};

typedef struct head_survey {
    const cof_read_options *options;
    cof_purpose purpose;
    cof_record *records; /* without comments */
    int64_t count;
    char separator;
} head_survey;

typedef enum verdict {
    NAMES,
    DATA,
    UNCLEAR
} verdict;

/* The cells of a record; `extent` counts those up to the last that holds something. */
static int64_t count_cells(const cof_record *record, char separator, int64_t *extent)
{
    int64_t count = 0;
    *extent = 0;
    for (const char *at = record->start; at;) {
        cof_cell cell;
        at = cof_next_cell(at, record->end, separator, &cell);
        count++;
        if (cell.length > 0)
            *extent = count;
    }
    return count;
}

/* A spreadsheet's error values start with '#' too, and are cells. */
static bool starts_as_comment(const cof_record *record)
{
    const char *start = record->start + (*record->start == '"');
    if (*start != '#')
        return memcmp(start, "```", 3) == 0;
    return !cof_is_one_of(start, (int64_t)strcspn(start, "\",;|\t\r\n"),
                          "#N/A|#DIV/0!|#VALUE!|#REF!|#NUM!|#NAME?|#NULL!");
}

bool cof_is_comment(const cof_record *record, char separator, int64_t width)
{
    if (!starts_as_comment(record))
        return false;
    int64_t extent, count = count_cells(record, separator, &extent);
    return count != width || extent == 1;
}

cof_content cof_cell_content(cof_cell cell, double *value)
{
    cof_marks marks = {0};
    return cof_cell_number(cell, 1, &marks, value);
}

int cof_axis_of(const char *name, int64_t length)
{
    int axis = length > 0 ? (*name | 0x20) - 'x' : -1;
    if (axis < 0 || axis > 2)
        return -1;
    int64_t rest = 1 + (length > 2 && strchr(" _./", name[1]));
    bool bracketed = length > rest && (name[rest] == '(' || name[rest] == '[');
    const char *units = "|um|\u00B5m|\u03BCm|mm|nm|px|pixel|pixels|micron|microns";
    return bracketed || cof_is_one_of(name + rest, length - rest, units) ? axis : -1;
}

/* How many records agree on a number of cells above 1, and that number. */
static int64_t agreement(const head_survey *survey, char separator, int64_t *width)
{
    int64_t counts[MOST_SAMPLED], extent, best = 0;
    for (int64_t i = 0; i < survey->count; i++) {
        const cof_record *record = &survey->records[i];
        bool present = memchr(record->start, separator, record->end - record->start) != NULL;
        counts[i] = present ? count_cells(record, separator, &extent) : 1;
    }
    *width = 1;
    for (int64_t i = 0; i < survey->count; i++) {
        int64_t votes = counts[0] > 1 && counts[0] == counts[i] - 1; /* R leaves out one name */
        for (int64_t j = 0; j < survey->count; j++)
            votes += counts[j] == counts[i];
        if (counts[i] > 1 && (votes > best || (votes == best && counts[i] > *width))) {
            best = votes;
            *width = counts[i];
        }
    }
    return best;
}

/* Ties go to the earlier separator, since commas also stand inside numbers and names. */
static int64_t choose_separator(head_survey *survey)
{
    int64_t best = 0, best_width = 1, width;
    survey->separator = ',';
    for (const char *candidate = "\t;,|"; *candidate; candidate++) {
        int64_t votes = agreement(survey, *candidate, &width);
        if (votes > best) {
            best = votes;
            best_width = width;
            survey->separator = *candidate;
        }
    }
    if (2 * best >= survey->count)
        return best_width;
    int64_t votes = agreement(survey, ' ', &width);
    bool are_labels = survey->purpose == COF_READ_LABELS && width < 3 &&
                      *survey->records[survey->count - 1].start != '"';
    if (4 * votes < 3 * survey->count || are_labels)
        return best_width;
    survey->separator = ' ';
    return width;
}

static bool is_known_name(const head_survey *survey, cof_cell cell)
{
    const cof_read_options *options = survey->options;
    const char *given[] = {options->id_column, options->section_column, options->label_column};
    for (int i = 0; i < COF_LENGTH(given); i++)
        if (given[i] && cof_cell_is(cell, given[i]))
            return true;
    return cof_cell_is(cell, COF_ID_WORDS "|" COF_FEATURE_WORDS "|label|labels");
}

/* Whether the record holds a name with a meaning, or text above a number. */
static bool has_names(const head_survey *survey, const cof_record *record)
{
    const cof_record *below = &survey->records[survey->count - 1];
    const char *at = record->start, *under = below->start;
    for (int64_t column = 0; at; column++) {
        cof_cell cell, lower;
        double value;
        at = cof_next_cell(at, record->end, survey->separator, &cell);
        under = cof_next_cell(under, below->end, survey->separator, &lower);
        cof_content lower_content = cof_cell_content(lower, &value);
        if (column == 0 && cell.length == 0 && lower_content == COF_CELL_TEXT)
            return true;
        if (cof_cell_content(cell, &value) != COF_CELL_TEXT)
            continue;
        bool above_gap = lower_content == COF_CELL_MISSING && survey->purpose == COF_READ_DATA;
        if (lower_content == COF_CELL_NUMBER || above_gap || is_known_name(survey, cell))
            return true;
    }
    return false;
}

typedef struct number_row {
    int64_t numbers, gaps, falls, repeats;
} number_row;

static number_row describe_numbers(const cof_record *record, char separator)
{
    number_row row = {0};
    double previous = -INFINITY, value;
    int64_t gaps = 0;
    for (const char *at = record->start; at;) {
        cof_cell cell;
        at = cof_next_cell(at, record->end, separator, &cell);
        cof_content content = cof_cell_content(cell, &value);
        gaps += content == COF_CELL_MISSING && (row.numbers > 0 || cell.length > 0);
        if (content != COF_CELL_NUMBER)
            continue;
        row = (number_row){row.numbers + 1, gaps, row.falls + (value < previous),
                           row.repeats + (value == previous)};
        previous = value;
    }
    return row;
}

static bool last_cell_recurs(const head_survey *survey, int64_t index)
{
    int64_t extent;
    count_cells(&survey->records[index], survey->separator, &extent);
    cof_cell cell = cof_cell_at(&survey->records[index], survey->separator, extent - 1);
    for (int64_t i = index + 1; i < survey->count; i++) {
        cof_cell other = cof_cell_at(&survey->records[i], survey->separator, extent - 1);
        if (other.length == cell.length && memcmp(other.start, cell.start, cell.length) == 0)
            return true;
    }
    return false;
}

static verdict judge(const head_survey *survey, int64_t index)
{
    const cof_record *record = &survey->records[index];
    if (has_names(survey, record))
        return NAMES;
    number_row row = describe_numbers(record, survey->separator);
    if (survey->purpose == COF_READ_LABELS && last_cell_recurs(survey, index))
        return DATA;
    if (row.numbers == 0)
        return NAMES;
    if (survey->purpose != COF_READ_DATA || row.gaps > 0 || (row.falls > 0 && row.repeats > 0))
        return DATA;
    /* pandas leaves the corner empty. */
    if (cof_cell_at(record, survey->separator, 0).length == 0)
        return NAMES;
    if (row.numbers < CONVINCING_RISE || row.falls > 0 || row.repeats > 0)
        return UNCLEAR;
    for (int64_t i = index + 1; i < survey->count; i++) {
        number_row other = describe_numbers(&survey->records[i], survey->separator);
        if (other.falls == 0 && other.repeats == 0)
            return UNCLEAR;
    }
    return NAMES;
}

/* The first record that belongs to the table, below any titles. */
static int64_t find_top(const head_survey *survey, int64_t width)
{
    int64_t extents[MOST_SAMPLED], widest = 0, full = 0;
    for (int64_t i = 0; i < survey->count; i++)
        if (count_cells(&survey->records[i], survey->separator, &extents[i]) == width)
            widest = COF_MAX(widest, extents[i]);
    while (full + 1 < survey->count && extents[full] < widest)
        full++;
    /* In a single column, a title shows only by the text that follows it. */
    while (widest <= 1 && survey->purpose != COF_READ_LABELS && full + 2 < survey->count &&
           !is_known_name(survey, cof_cell_at(&survey->records[full], survey->separator, 0)) &&
           has_names(survey, &survey->records[full]) &&
           has_names(survey, &survey->records[full + 1]))
        full++;
    /* Labels are text too, so above them it shows only by a header with a known name. */
    for (int64_t i = COF_MIN(survey->count - 2, MOST_TITLES);
         survey->purpose == COF_READ_LABELS && widest <= 1 && i >= 0; i--)
        if (cof_cell_is(cof_cell_at(&survey->records[i], survey->separator, 0), "label|labels"))
            full = i;
    if (has_names(survey, &survey->records[full]))
        return full;
    for (int64_t i = 0; i < full; i++) {
        bool has_numbers = describe_numbers(&survey->records[i], survey->separator).numbers > 0;
        if (extents[i] >= 2 || has_numbers ||
            (widest == 2 && i + 1 == full && i == 0 && survey->purpose != COF_READ_LABELS))
            return i;
    }
    return full;
}

/* R's write.table gives its column of row names no name. Anything else is a ragged table. */
static bool lacks_first_name(const head_survey *survey, int64_t first, int64_t names)
{
    bool filled = false;
    for (int64_t i = first; i < survey->count; i++) {
        int64_t extent, count = count_cells(&survey->records[i], survey->separator, &extent);
        cof_cell cell = cof_cell_at(&survey->records[i], survey->separator, 0);
        double value;
        bool is_name = cell.quoted || cof_cell_content(cell, &value) == COF_CELL_TEXT ||
                       value == (double)(i - first + 1) || survey->separator != ',';
        if (i == first && (count != names + 1 || !is_name))
            return false;
        if (i == first + 1 && count != names + 1)
            return false;
        filled |= extent == names + 1;
    }
    return filled;
}

static cof_status take_names(cof_reading *reading, const head_survey *survey, cof_record header,
                             int64_t first, cof_pool *pool, cof_table_shape *shape,
                             cof_error *error)
{
    int64_t extent, count = count_cells(&header, survey->separator, &extent);
    bool shifted = lacks_first_name(survey, first, count);
    shape->width = count + shifted;
    shape->names = COF_NEW(pool, char *, shape->width);
    if (!shape->names)
        return COF_FAIL_MEMORY(error);
    const char *at = header.start;
    for (int64_t column = 0; column < shape->width; column++) {
        cof_cell cell = {"", 0, false};
        if (column >= shifted)
            at = cof_next_cell(at, header.end, survey->separator, &cell);
        cof_status status =
            cof_cell_copy(cell, header.line, &reading->strings, &shape->names[column], error);
        if (status != COF_OK)
            return status;
    }
    return COF_OK;
}

static void take_sample(head_survey *survey, const cof_batch *head, int64_t first, int64_t width)
{
    int64_t bytes = 0;
    survey->count = 0;
    for (int64_t i = first; i < head->count && survey->count < MOST_SAMPLED; i++) {
        const cof_record *record = &head->records[i];
        if (width > 0 ? cof_is_comment(record, survey->separator, width)
                      : starts_as_comment(record))
            continue;
        survey->records[survey->count++] = *record;
        bytes += record->end - record->start;
        if (bytes > SAMPLE_BYTES && survey->count >= FEWEST_SAMPLED)
            break;
    }
}

/* NumPy and others write the header as the last comment. */
static bool header_in_comment(const head_survey *survey, const cof_record *comment, int64_t width,
                              cof_record *header)
{
    cof_record bare = *comment;
    bare.start += strspn(bare.start, "# ");
    int64_t extent, count = count_cells(&bare, survey->separator, &extent);
    if (*comment->start != '#' || count != width || extent < 2 ||
        survey->options->header == COF_HEADER_NO)
        return false;
    /* Any comment with enough words would pass for names between blanks. */
    bool plausible = survey->separator != ' ' || cof_axis_of(bare.start, 1) == 0 ||
                     is_known_name(survey, cof_cell_at(&bare, ' ', 0));
    if (plausible)
        *header = bare;
    return plausible;
}

cof_status cof_table_find_shape(cof_reading *reading, const cof_batch *head, cof_pool *pool,
                                cof_table_shape *shape, cof_error *error)
{
    const cof_read_options *options = reading->options;
    head_survey survey = {options, reading->purpose, COF_NEW(pool, cof_record, MOST_SAMPLED), 0,
                          ','};
    if (!survey.records)
        return COF_FAIL_MEMORY(error);
    take_sample(&survey, head, 0, 0);
    if (survey.count == 0)
        return COF_FAIL(error, COF_BAD_INPUT, "the file %s",
                        head->count ? "holds only comments" : "is empty");
    int64_t width = options->result_table ? 0 : choose_separator(&survey);
    int64_t top = options->result_table ? 0 : find_top(&survey, width);
    cof_record header = survey.records[top];
    *shape = (cof_table_shape){.separator = survey.separator, .sample = survey.records};
    while (head->records[shape->titles].line < header.line)
        shape->titles++;

    verdict first_row = options->result_table ? NAMES : judge(&survey, top);
    bool commented = first_row != NAMES && shape->titles > 0 &&
                     header_in_comment(&survey, &head->records[shape->titles - 1], width, &header);
    if (commented || options->header == COF_HEADER_YES)
        first_row = NAMES;
    else if (options->header == COF_HEADER_NO)
        first_row = DATA;
    if (first_row == UNCLEAR)
        return COF_FAIL(error, COF_BAD_INPUT,
                        "line %" PRId64 " holds numbers, which could be feature names or data; say "
                        "which with --header yes or --header no",
                        header.line);
    shape->titles -= commented;
    shape->body = shape->titles + (first_row == NAMES);
    cof_status status = COF_OK;
    int64_t extent;
    if (first_row == NAMES)
        status = take_names(reading, &survey, header, top + !commented, pool, shape, error);
    else
        shape->width = count_cells(&header, survey.separator, &extent);
    take_sample(&survey, head, shape->body, shape->width);
    shape->sample_count = survey.count;
    if (status == COF_OK && survey.count == 0)
        return COF_FAIL(error, COF_BAD_INPUT, "there is a header (line %" PRId64 "), but no data",
                        header.line);
    return status;
}
