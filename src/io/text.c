#include "io/text.h"

#include "base/error.h"
#include "base/numbers.h"

#include <errno.h>
#include <iconv.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

enum {
    FIRST_BATCH_BYTES = 1 << 18, /* small, since nothing overlaps with reading it */
    BATCH_BYTES = 1 << 21,
    HEAD_RECORDS = 48,
    HEAD_BYTES = 1 << 25,
    MAX_RECORD_BYTES = 1 << 28,
    PADDING = 16,
    RAW_BYTES = 1 << 16
};

typedef struct buffer {
    char *bytes;
    int64_t room, filled, used;
    cof_record *records;
    int64_t record_room;
} buffer;

struct cof_text {
    gzFile file;
    double file_bytes;
    const char *encoding;
    iconv_t decoder;
    char *raw; /* bytes that wait for the decoder */
    size_t raw_count;
    bool ended;
    int64_t line; /* of the first byte that no batch has taken */
    int64_t batches;
    buffer buffers[2];
};

cof_status cof_text_open(const char *path, const char *encoding, cof_text **result,
                         cof_error *error)
{
    cof_text *text = *result = cof_owner_new(sizeof *text);
    if (!text)
        return COF_FAIL_MEMORY(error);
    text->line = 1;
    text->file = gzopen(path, "rbe");
    if (!text->file)
        return COF_FAIL(error, COF_IO_ERROR, "cannot be opened: %s", strerror(errno));
    gzbuffer(text->file, RAW_BYTES);
    struct stat facts;
    if (stat(path, &facts) == 0)
        text->file_bytes = (double)facts.st_size;
    if (!encoding)
        return COF_OK;
    text->decoder = iconv_open("UTF-8", encoding);
    if ((intptr_t)text->decoder == -1)
        return COF_FAIL(error, COF_BAD_CALL, "the encoding '%s' is unknown; `iconv -l` lists them",
                        encoding);
    text->encoding = encoding;
    text->raw = COF_NEW(cof_owner_pool(text), char, RAW_BYTES);
    return text->raw ? COF_OK : COF_FAIL_MEMORY(error);
}

void cof_text_close(cof_text *text)
{
    if (!text)
        return;
    if (text->file)
        gzclose(text->file);
    if (text->encoding)
        iconv_close(text->decoder);
    cof_owner_free(text);
}

static cof_status read_bytes(cof_text *text, char *target, int64_t wanted, int64_t *got,
                             cof_error *error)
{
    *got = gzread(text->file, target, (unsigned)wanted);
    int code;
    gzerror(text->file, &code);
    if (code == Z_ERRNO)
        return COF_FAIL(error, COF_IO_ERROR, "cannot be read: %s", strerror(errno));
    if (code != Z_OK || *got < 0)
        return COF_FAIL(error, COF_BAD_INPUT, "the gzip data %s; copy or download the file again",
                        code == Z_BUF_ERROR ? "is cut short" : "is damaged");
    return COF_OK;
}

static cof_status fill_decoded(cof_text *text, buffer *into, int64_t target, cof_error *error)
{
    for (;;) {
        int64_t got;
        cof_status status = read_bytes(text, text->raw + text->raw_count,
                                       RAW_BYTES - (int64_t)text->raw_count, &got, error);
        if (status != COF_OK)
            return status;
        text->raw_count += got;
        text->ended = text->raw_count == 0;
        if (text->ended)
            return COF_OK;
        char *source = text->raw, *sink = into->bytes + into->filled;
        size_t space = target - into->filled;
        int fault = iconv(text->decoder, &source, &text->raw_count, &sink, &space) == (size_t)-1
                        ? errno
                        : 0;
        memmove(text->raw, source, text->raw_count);
        into->filled = sink - into->bytes;
        if (fault == E2BIG)
            return COF_OK;
        if (fault == EILSEQ || (fault == EINVAL && got == 0))
            return COF_FAIL(error, COF_BAD_INPUT,
                            "this is not %s text; give its real encoding with --encoding",
                            text->encoding);
    }
}

static cof_status fill(cof_text *text, buffer *into, int64_t target, cof_error *error)
{
    if (text->ended)
        return COF_OK;
    if (text->encoding)
        return fill_decoded(text, into, target, error);
    int64_t got;
    cof_status status =
        read_bytes(text, into->bytes + into->filled, target - into->filled, &got, error);
    if (status == COF_OK) {
        into->filled += got;
        text->ended = into->filled < target;
    }
    return status;
}

static bool is_line_end(const char *at)
{
    return *at == '\n' || (*at == '\r' && at[1] != '\n');
}

/* The bytes before the first quote or control code among the next 16. Most lines of a sparse matrix
 * are shorter than that, and a call of strcspn() takes as long as parsing them. */
static int plain_bytes(const char *at)
{
    const uint64_t ones = 0x0101010101010101U;
    uint64_t words[2], stops[2];
    memcpy(words, at, sizeof words);
    for (int i = 0; i < 2; i++)
        stops[i] = ((words[i] - ' ' * ones) | ((words[i] ^ '"' * ones) - ones)) & 0x80 * ones;
    return stops[0]   ? __builtin_ctzll(stops[0]) / 8
           : stops[1] ? 8 + __builtin_ctzll(stops[1]) / 8
                      : 16;
}

/* The line break or NUL that ends the record. A quote counts only at the start of a cell. */
static const char *record_end(const char *start, int64_t *inner_lines, bool *in_quotes)
{
    const char *near = start + plain_bytes(start);
    if (*near == '\n')
        return near;
    const char *stops = *start == '#' ? "\r\n" : "\r\n\"";
    for (const char *at = start;; at++) {
        at += strcspn(at, stops);
        if (*at != '"')
            return at;
        if (at > start && !strchr(",;\t| \"", at[-1]))
            continue;
        for (at++; *at != '"'; at++) {
            *in_quotes = *at == '\0';
            if (*in_quotes)
                return at;
            *inner_lines += is_line_end(at);
        }
    }
}

/* Find the whole records, and the line that follows them. */
static cof_status split(cof_text *text, buffer *from, int64_t *count, int64_t *line,
                        cof_error *error)
{
    const char *at = from->bytes, *limit = at + from->filled;
    if (text->batches == 0 && memcmp(at, "\xEF\xBB\xBF", 3) == 0)
        at += 3;
    *count = 0;
    *line = text->line;
    while (at < limit) {
        int64_t inner_lines = 0;
        bool in_quotes = false;
        const char *end = record_end(at, &inner_lines, &in_quotes);
        if (*end == '\0' && end < limit)
            return COF_FAIL(error, COF_BAD_INPUT,
                            "line %" PRId64 " holds a NUL byte, so this is not UTF-8 text; save it "
                            "as CSV in UTF-8, or give its encoding (--encoding UTF-16)",
                            *line + inner_lines);
        if (end + 1 >= limit && !text->ended)
            break;
        if (in_quotes)
            return COF_FAIL(error, COF_BAD_INPUT,
                            "line %" PRId64 " opens a quote that is never closed", *line);
        if (*count == from->record_room) {
            int64_t room = COF_MAX(2 * *count, 1024);
            cof_record *records =
                cof_pool_resize(cof_owner_pool(text), from->records, room, sizeof *records);
            if (!records)
                return COF_FAIL_MEMORY(error);
            from->records = records;
            from->record_room = room;
        }
        if ((*at >= '0' && *at <= '9') || at + strspn(at, " \t,;|\"") < end)
            from->records[(*count)++] = (cof_record){at, end, *line};
        *line += 1 + inner_lines;
        at = end == limit ? end : end + 1 + !is_line_end(end);
    }
    from->used = at - from->bytes;
    return COF_OK;
}

static bool make_room(cof_text *text, buffer *into, int64_t bytes)
{
    if (bytes <= into->room)
        return true;
    char *grown = cof_pool_resize(cof_owner_pool(text), into->bytes, bytes + PADDING, 1);
    if (grown) {
        into->bytes = grown;
        into->room = bytes;
    }
    return grown != NULL;
}

cof_status cof_text_next(cof_text *text, cof_batch *batch, cof_error *error)
{
    buffer *into = &text->buffers[text->batches % 2];
    const buffer *previous = &text->buffers[(text->batches + 1) % 2];
    bool first = text->batches == 0;
    into->filled = previous->filled - previous->used;
    int64_t target = first ? FIRST_BATCH_BYTES : COF_MAX(BATCH_BYTES, 2 * into->filled);
    if (!make_room(text, into, target))
        return COF_FAIL_MEMORY(error);
    if (!first)
        memcpy(into->bytes, previous->bytes + previous->used, into->filled);
    int64_t count, line;
    for (;;) {
        cof_status status = fill(text, into, target, error);
        memset(into->bytes + into->filled, 0, PADDING);
        if (status == COF_OK)
            status = split(text, into, &count, &line, error);
        if (status != COF_OK)
            return status;
        bool short_head = first && count < HEAD_RECORDS && target < HEAD_BYTES;
        if (text->ended || (into->used > 3 && !short_head))
            break;
        if (target >= MAX_RECORD_BYTES)
            return COF_FAIL(error, COF_BAD_INPUT,
                            "line %" PRId64 " is longer than the limit of %d MB, or opens a quote "
                            "that is never closed; very wide data fits in a .npy file",
                            line, MAX_RECORD_BYTES >> 20);
        target *= 2;
        if (!make_room(text, into, target))
            return COF_FAIL_MEMORY(error);
    }
    text->line = line;
    text->batches++;
    double progress = text->file_bytes > 0 ? (double)gzoffset(text->file) / text->file_bytes : -1;
    *batch = (cof_batch){into->records, count, into->used, text->ended, COF_MIN(progress, 1)};
    return COF_OK;
}
