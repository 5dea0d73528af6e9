#include "report/png.h"

#include <libdeflate.h>
#include <string.h>
#include <zlib.h>

enum {
    FASTEST = 1,
    FILTER_NONE = 0,
    FILTER_UP = 2,
    CHUNK_HEAD = 8,
    OTHER_CHUNKS = 1200 /* bytes, at most */
};

static uint8_t *put_number(uint8_t *end, uint32_t number, int bytes)
{
    while (bytes-- > 0)
        *end++ = (uint8_t)(number >> 8 * bytes);
    return end;
}

/* Frame the content that lies from start + CHUNK_HEAD to `end`. */
static uint8_t *close_chunk(uint8_t *start, const char *type, uint8_t *end)
{
    size_t length = end - start - CHUNK_HEAD;
    uint8_t *name = put_number(start, (uint32_t)length, 4);
    for (int i = 0; i < 4; i++)
        name[i] = (uint8_t)type[i];
    return put_number(end, libdeflate_crc32(0, name, length + 4), 4);
}

/* A row that mostly repeats the one above becomes mostly zeros. Returns the dots that differ from
 * the one above. */
static int64_t filter_rows(const cof_canvas *canvas, uint8_t *restrict out)
{
    int width = canvas->width;
    int64_t all_changes = 0;
    for (int64_t y = 0; y < canvas->height; y++, out += width + 1) {
        const uint8_t *row = canvas->dots + y * width, *above = y > 0 ? row - width : row;
        int changes = 0;
        for (int x = 0; x < width; x++) {
            out[x + 1] = row[x] - above[x];
            changes += row[x] != above[x];
        }
        out[0] = y > 0 && 4 * changes < width ? FILTER_UP : FILTER_NONE;
        if (out[0] == FILTER_NONE)
            memcpy(out + 1, row, width);
        all_changes += changes;
    }
    return all_changes;
}

/* For flat maps, where libdeflate would spend its time on indexing the zeros. 0 on failure. */
static size_t deflate_runs(uint8_t *in, size_t size, uint8_t *out, size_t room)
{
    z_stream stream = {.next_in = in, .avail_in = size, .next_out = out, .avail_out = room};
    if (deflateInit2(&stream, FASTEST, Z_DEFLATED, MAX_WBITS, 5, Z_RLE) != Z_OK)
        return 0;
    size_t packed = deflate(&stream, Z_FINISH) == Z_STREAM_END ? stream.total_out : 0;
    deflateEnd(&stream);
    return packed;
}

static uint8_t *put_head(uint8_t *chunk, const cof_canvas *canvas, const cof_colours *colours)
{
    chunk = put_number(put_number(chunk, 0x89504e47, 4), 0x0d0a1a0a, 4);
    uint8_t *end = put_number(put_number(chunk + CHUNK_HEAD, canvas->width, 4), canvas->height, 4);
    const uint32_t eight_bits_indexed = 0x0803;
    chunk = close_chunk(chunk, "IHDR", put_number(put_number(end, eight_bits_indexed, 2), 0, 3));
    int through_clear = 0;
    end = chunk + CHUNK_HEAD;
    for (int i = 0; i < colours->count; i++) {
        end = put_number(end, colours->of[i], 3);
        through_clear = colours->of[i] == COF_CLEAR ? i + 1 : through_clear;
    }
    chunk = close_chunk(chunk, "PLTE", end);
    end = chunk + CHUNK_HEAD;
    for (int i = 0; i < through_clear; i++)
        *end++ = colours->of[i] == COF_CLEAR ? 0 : 255;
    return through_clear > 0 ? close_chunk(chunk, "tRNS", end) : chunk;
}

const uint8_t *cof_png_encode(cof_png_encoder *encoder, const cof_canvas *canvas,
                              const cof_colours *colours, size_t *size)
{
    if (!encoder->compressor && !(encoder->compressor = libdeflate_alloc_compressor(FASTEST)))
        return NULL;
    size_t filtered = ((size_t)canvas->width + 1) * canvas->height;
    size_t packed = libdeflate_zlib_compress_bound(encoder->compressor, filtered);
    if (encoder->room_size < filtered + packed + OTHER_CHUNKS) {
        cof_pool_free(&encoder->pool);
        encoder->room_size = filtered + packed + OTHER_CHUNKS;
        encoder->room = COF_NEW(&encoder->pool, uint8_t, (int64_t)encoder->room_size);
    }
    if (!encoder->room)
        return NULL;
    bool is_flat = filter_rows(canvas, encoder->room) < (int64_t)filtered / 20;
    uint8_t *file = encoder->room + filtered, *chunk = put_head(file, canvas, colours);
    size_t runs = is_flat ? deflate_runs(encoder->room, filtered, chunk + CHUNK_HEAD, packed) : 0;
    packed = runs ? runs
                  : libdeflate_zlib_compress(encoder->compressor, encoder->room, filtered,
                                             chunk + CHUNK_HEAD, packed);
    chunk = close_chunk(chunk, "IDAT", chunk + CHUNK_HEAD + packed);
    *size = close_chunk(chunk, "IEND", chunk + CHUNK_HEAD) - file;
    return file;
}

void cof_png_encoder_free(cof_png_encoder *encoder)
{
    libdeflate_free_compressor(encoder->compressor);
    cof_pool_free(&encoder->pool);
}
