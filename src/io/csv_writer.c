#include "io/csv_writer.h"

#include "base/error.h"
#include "base/numbers.h"

#include "io/decimal_writer.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <zlib.h>

enum {
    CELLS_PER_BLOCK = 1 << 14,
    BLOCKS_PER_BATCH = 32
};

typedef struct buffer {
    cof_pool pool;
    char *bytes;
    size_t length, capacity;
} buffer;

/* Some rows, ready to be written. Aligned, since neighbours belong to different threads. */
typedef struct block {
    _Alignas(64) buffer text;
    buffer packed;
    uLong checksum;
} block;

/* Blocks are deflated apart and joined into one gzip member, which every reader accepts. */
typedef struct sink {
    FILE *file;
    bool compressed;
    uLong checksum;
    uint64_t length;
    atomic_int failure; /* an errno value */
} sink;

/* Room for `extra` more bytes, or NULL. */
static char *reserve(buffer *out, size_t extra)
{
    if (out->length + extra > out->capacity) {
        size_t capacity = 2 * (out->length + extra);
        char *bytes = cof_pool_resize(&out->pool, out->bytes, (int64_t)capacity, 1);
        if (!bytes)
            return NULL;
        out->bytes = bytes;
        out->capacity = capacity;
    }
    return out->bytes + out->length;
}

static bool needs_escape(const char *text)
{
    const char *start = text + strspn(text, "' ");
    if (!*start || !strchr("=+-@\t\r", *start))
        return false;
    bool is_number = *text == '-' && text[1] && !text[1 + strspn(text + 1, "0123456789.")];
    return !is_number;
}

const char *cof_csv_unescape(const char *cell)
{
    return cell[0] == '\'' && needs_escape(cell + 1) ? cell + 1 : cell;
}

/* Every cell is followed by a comma, which end_row() replaces. */
static void put_text(buffer *out, const char *text)
{
    size_t length = strlen(text);
    char *end = reserve(out, 2 * length + 4);
    if (!end)
        return;
    bool quoted = strpbrk(text, ",;\"\t\r\n") || *text == ' ' || *text == '#' ||
                  (length && text[length - 1] == ' ');
    if (quoted)
        *end++ = '"';
    if (needs_escape(text))
        *end++ = '\'';
    for (; *text; text++) {
        if (*text == '"')
            *end++ = '"';
        *end++ = *text;
    }
    if (quoted)
        *end++ = '"';
    *end++ = ',';
    out->length = end - out->bytes;
}

static void end_row(buffer *out)
{
    if (out->length > 0)
        out->bytes[out->length - 1] = '\n';
}

/* Fill in the defaults; false for a part without a source. */
static bool resolve(cof_csv_columns *part)
{
    static const char *const axes[] = {"x", "y", "z"};
    if (part->points && part->points->count > 0) {
        part->doubles = part->points->coordinates;
        part->names = axes;
        part->count = part->points->dimensions;
    }
    if (part->stride == 0)
        part->stride = COF_MAX(part->count, 1);
    return part->doubles || part->floats || part->integers || part->labels || part->texts ||
           part->constant || part->row_numbers;
}

cof_csv_table cof_csv_resolve(cof_csv_table table, cof_pool *pool)
{
    cof_csv_columns *parts = COF_NEW(pool, cof_csv_columns, table.part_count);
    cof_csv_table resolved = {table.rows, parts, 0};
    for (int i = 0; parts && i < table.part_count; i++) {
        parts[resolved.part_count] = table.parts[i];
        resolved.part_count += resolve(&parts[resolved.part_count]);
    }
    return resolved;
}

const char *cof_csv_column_name(const cof_csv_columns *part, int64_t column, cof_csv_name *room)
{
    if (part->names || part->count == 0)
        return part->names ? part->names[column] : part->name;
    snprintf(room->text, sizeof room->text, "%s%lld", part->name, (long long)column + 1);
    return room->text;
}

static void put_names(buffer *out, const cof_csv_columns *part)
{
    cof_csv_name room;
    for (int64_t j = 0; j < COF_MAX(part->count, 1); j++)
        put_text(out, cof_csv_column_name(part, j, &room));
}

static char *put_number(char *end, const cof_csv_columns *part, int64_t position)
{
    if (part->floats)
        return cof_put_float(end, part->floats[position]);
    if (part->doubles)
        return part->single ? cof_put_float(end, (float)part->doubles[position])
                            : cof_put_double(end, part->doubles[position]);
    return cof_put_integer(end, cof_csv_integer(part, position));
}

static void put_cells(buffer *out, const cof_csv_columns *part, int64_t row)
{
    int64_t source = part->index ? part->index[row] : row, count = COF_MAX(part->count, 1);
    if (source < 0 || part->texts || part->constant) {
        for (int64_t j = 0; j < count; j++) {
            const char *text = source < 0    ? NULL
                               : part->texts ? part->texts[source * part->stride + j]
                                             : part->constant;
            put_text(out, text ? text : "");
        }
        return;
    }
    char *end = reserve(out, count * (COF_NUMBER_WIDTH + 1));
    if (!end)
        return;
    for (int64_t j = 0; j < count; j++) {
        end = put_number(end, part, source * part->stride + j);
        *end++ = ',';
    }
    out->length = end - out->bytes;
}

static void format_rows(buffer *out, cof_csv_table table, int64_t first, int64_t end)
{
    out->length = 0;
    for (int i = 0; first == 0 && i < table.part_count; i++)
        put_names(out, &table.parts[i]);
    end_row(out);
    for (int64_t row = first; row < end; row++) {
        for (int i = 0; i < table.part_count; i++)
            put_cells(out, &table.parts[i], row);
        end_row(out);
    }
}

static bool deflate_block(const buffer *text, buffer *packed, bool last)
{
    z_stream stream = {.next_in = (Bytef *)text->bytes, .avail_in = text->length};
    if (text->length > INT32_MAX ||
        deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, -MAX_WBITS, 8, Z_DEFAULT_STRATEGY) != Z_OK)
        return false;
    packed->length = 0;
    stream.avail_out = deflateBound(&stream, text->length) + 16; /* with the flush marker */
    stream.next_out = (Bytef *)reserve(packed, stream.avail_out);
    bool done = stream.next_out && deflate(&stream, last ? Z_FINISH : Z_SYNC_FLUSH) >= Z_OK;
    packed->length = stream.total_out;
    deflateEnd(&stream);
    return done;
}

static void put_bytes(sink *out, const void *bytes, size_t length)
{
    if (!out->failure && length > 0 && fwrite(bytes, 1, length, out->file) != length)
        out->failure = errno;
}

static void prepare_block(block *part, sink *out, cof_csv_table table, int64_t first, int64_t rows)
{
    int64_t end = COF_MIN(first + rows, table.rows);
    format_rows(&part->text, table, first, end);
    if (part->text.pool.failed ||
        (out->compressed && !deflate_block(&part->text, &part->packed, end == table.rows)))
        out->failure = ENOMEM;
    else if (out->compressed)
        part->checksum = crc32_z(0, (Bytef *)part->text.bytes, part->text.length);
}

static void put_blocks(sink *out, const block *parts, int count)
{
    for (const block *part = parts; part < parts + count; part++) {
        const buffer *ready = out->compressed ? &part->packed : &part->text;
        put_bytes(out, ready->bytes, ready->length);
        out->checksum = crc32_combine(out->checksum, part->checksum, (z_off_t)part->text.length);
        out->length += part->text.length;
    }
}

/* While one thread writes a batch of blocks, the others prepare the next. */
static void write_blocks(sink *out, cof_csv_table table, cof_job *job)
{
    int64_t width = 1;
    for (int i = 0; i < table.part_count; i++)
        width += COF_MAX(table.parts[i].count, 1);
    int64_t block_rows = cof_divide_up(CELLS_PER_BLOCK, width);
    int64_t blocks = COF_MAX(cof_divide_up(table.rows, block_rows), 1);
    block batches[2][BLOCKS_PER_BATCH] = {0};
    int turn = 0, waiting = 0;
    for (int64_t first = 0; first < blocks && !out->failure &&
                            cof_job_continues(job, "writing", (double)first / (double)blocks);
         first += BLOCKS_PER_BATCH) {
        int count = (int)COF_MIN(BLOCKS_PER_BATCH, blocks - first);
#pragma omp parallel for num_threads(job->threads) schedule(dynamic) if (blocks > 1)
        for (int task = -1; task < count; task++)
            if (task < 0)
                put_blocks(out, batches[!turn], waiting);
            else
                prepare_block(&batches[turn][task], out, table, (first + task) * block_rows,
                              block_rows);
        turn = !turn;
        waiting = count;
    }
    put_blocks(out, batches[!turn], waiting);
    for (int i = 0; i < 2 * BLOCKS_PER_BATCH; i++) {
        cof_pool_free(&batches[i % 2][i / 2].text.pool);
        cof_pool_free(&batches[i % 2][i / 2].packed.pool);
    }
}

/* RFC 1952: a fixed header, the deflated blocks, then the checksum and the length. */
static void write_gzip(sink *out, cof_csv_table table, cof_job *job)
{
    put_bytes(out, (const unsigned char[10]){0x1f, 0x8b, Z_DEFLATED}, 10);
    write_blocks(out, table, job);
    unsigned char trailer[8];
    for (int i = 0; i < 4; i++) {
        trailer[i] = (unsigned char)(out->checksum >> 8 * i);
        trailer[4 + i] = (unsigned char)(out->length >> 8 * i);
    }
    put_bytes(out, trailer, sizeof trailer);
}

cof_status cof_csv_write(const char *path, cof_csv_table table, cof_job *job, cof_error *error)
{
    cof_pool pool = {0};
    cof_csv_table resolved = cof_csv_resolve(table, &pool);
    if (pool.failed)
        return COF_FAIL_MEMORY(error);
    const char *suffix = strrchr(path, '.');
    sink out = {.file = fopen(path, "wbe"), .compressed = suffix && strcmp(suffix, ".gz") == 0};
    if (!out.file)
        out.failure = errno;
    else if (out.compressed)
        write_gzip(&out, resolved, job);
    else
        write_blocks(&out, resolved, job);
    if (out.file && fclose(out.file) != 0 && !out.failure)
        out.failure = errno;
    cof_pool_free(&pool);
    if (out.failure)
        return COF_FAIL(error, COF_IO_ERROR, "%s", strerror(out.failure));
    return cof_job_status(job, error);
}
