#include "matrix/gaps.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/random.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A step is one byte, or this byte and then four more. */
enum {
    LONG_STEP = 255
};

enum {
    MOST_COPIED = 24 << 20 /* entries */
};

/* One direction while its patterns are being found. */
typedef struct census {
    int64_t lines;
    uint64_t *hashes; /* the sum of a hash of each missing position: equal for equal patterns */
    int32_t *counts;
    /* Only the first line of each pattern writes its steps, and has a cursor. */
    uint8_t **cursors;
    int32_t *previous;
} census;

typedef struct ranked {
    uint64_t key;
    int32_t line;
} ranked;

static int by_key_then_line(const void *first, const void *second)
{
    const ranked *a = first, *b = second;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : a->line - b->line;
}

static int64_t list_nan(const cof_data *data, int64_t line, int64_t length, int32_t *positions)
{
    int64_t count = 0;
    if (data->starts) {
        for (int64_t at = data->starts[line]; at < data->starts[line + 1]; at++)
            if (isnan(data->values[at]))
                positions[count++] = data->indices[at];
        return count;
    }
    const float *values = data->values + line * data->stride;
    for (int64_t at = 0; at < length; at++) {
        positions[count] = (int32_t)at;
        count += isnan(values[at]) != 0;
    }
    return count;
}

static census new_census(int64_t lines, cof_pool *scratch)
{
    return (census){lines, COF_NEW(scratch, uint64_t, lines), COF_NEW(scratch, int32_t, lines),
                    COF_NEW(scratch, uint8_t *, lines), COF_NEW(scratch, int32_t, lines)};
}

static void tally(census *of, int64_t line, int64_t position)
{
    of->hashes[line] += cof_mix((uint64_t)position + 0x9e3779b97f4a7c15U);
    of->counts[line]++;
}

static inline void record(census *of, int64_t line, int32_t position)
{
    uint8_t *cursor = of->cursors[line];
    if (!cursor)
        return;
    int32_t step = position - of->previous[line];
    of->previous[line] = position;
    *cursor++ = (uint8_t)COF_MIN(step, LONG_STEP);
    if (step >= LONG_STEP) {
        memcpy(cursor, &step, sizeof step);
        cursor += sizeof step;
    }
    of->cursors[line] = cursor;
}

/* Number the patterns, and make room for their steps. */
static bool lay_out(census *of, int64_t length, cof_gaps *gaps, cof_pool *pool, cof_pool *scratch)
{
    ranked *lines = COF_NEW(scratch, ranked, of->lines),
           *runs = COF_NEW(scratch, ranked, of->lines);
    if (scratch->failed)
        return false;
    for (int32_t line = 0; line < of->lines; line++)
        lines[line] = (ranked){of->hashes[line], line};
    qsort(lines, (size_t)of->lines, sizeof *lines, by_key_then_line);
    int64_t count = 0;
    for (int32_t at = 0; at < of->lines; at++) {
        if (at == 0 || lines[at].key != lines[at - 1].key)
            runs[count++] = (ranked){(uint64_t)of->lines, at};
        runs[count - 1].key--; /* the lines of other patterns, so that common ones sort first */
    }
    qsort(runs, (size_t)count, sizeof *runs, by_key_then_line);

    int32_t *pattern_of = COF_NEW(pool, int32_t, of->lines), *sizes = COF_NEW(pool, int32_t, count);
    int64_t *starts = COF_NEW(pool, int64_t, count + 1);
    if (pool->failed)
        return false;
    int64_t shared = 0;
    for (int32_t pattern = 0; pattern < count; pattern++) {
        shared += of->lines - (int64_t)runs[pattern].key > 1;
        const ranked *members = lines + runs[pattern].line;
        for (int64_t at = 0; at < of->lines - (int64_t)runs[pattern].key; at++)
            pattern_of[members[at].line] = pattern;
        int64_t size = sizes[pattern] = of->counts[members->line];
        starts[pattern + 1] = starts[pattern] + size + 4 * COF_MIN(size, length / LONG_STEP);
    }
    uint8_t *steps = COF_NEW(pool, uint8_t, starts[count]);
    for (int64_t pattern = 0; steps && pattern < count; pattern++)
        of->cursors[lines[runs[pattern].line].line] = steps + starts[pattern];
    *gaps = (cof_gaps){shared, pattern_of, starts, sizes, steps, NULL, NULL, NULL};
    return steps != NULL;
}

/* `along` describes the stored lines, and `across` the positions within them. */
static void read_gaps(const cof_data *data, bool recording, census *along, census *across,
                      int32_t *positions, const cof_job *job)
{
#pragma omp parallel for num_threads(job->threads) if (cof_data_stored_count(data) > 1 << 18)
    for (int direction = 0; direction < 2; direction++) {
        int32_t *listed = positions + direction * (across->lines + 1);
        for (int32_t line = 0; line < along->lines; line++) {
            int64_t count = list_nan(data, line, across->lines, listed);
            for (int64_t n = 0; n < count; n++)
                if (recording && direction == 0)
                    record(along, line, listed[n]);
                else if (recording)
                    record(across, listed[n], line);
                else if (direction == 0)
                    tally(along, line, listed[n]);
                else
                    tally(across, listed[n], line);
        }
    }
}

cof_status cof_gaps_find(cof_data *data, cof_pool *pool, const cof_job *job, cof_error *error)
{
    cof_pool scratch = {0};
    census rows = new_census(data->rows, &scratch), columns = new_census(data->columns, &scratch);
    census *along = data->transposed ? &columns : &rows;
    census *across = data->transposed ? &rows : &columns;
    int32_t *positions = COF_NEW(&scratch, int32_t, 2 * (across->lines + 1));
    bool enough = !scratch.failed;
    if (enough) {
        read_gaps(data, false, along, across, positions, job);
        enough = lay_out(&rows, data->columns, &data->of_rows, pool, &scratch) &&
                 lay_out(&columns, data->rows, &data->of_columns, pool, &scratch);
    }
    if (enough)
        read_gaps(data, true, along, across, positions, job);
    cof_pool_free(&scratch);
    return enough ? COF_OK : COF_FAIL_MEMORY(error);
}

static void deal(cof_gaps *gaps, int64_t count, int group_count, int shift, cof_random random,
                 cof_pool *pool)
{
    uint8_t *groups = COF_NEW(pool, uint8_t, count);
    int32_t *members = COF_NEW(pool, int32_t, count);
    int64_t *starts = COF_NEW(pool, int64_t, group_count + 2);
    if (!groups || !members || !starts)
        return;
    for (int64_t i = 0; i < count; i++) {
        int64_t other = cof_random_below(&random, i + 1);
        groups[i] = groups[other];
        groups[other] = (uint8_t)((i + shift) % group_count);
        starts[groups[other] + 2]++;
    }
    for (int group = 1; group < group_count; group++)
        starts[group + 1] += starts[group];
    for (int32_t i = 0; i < count; i++)
        members[starts[groups[i] + 1]++] = i;
    gaps->group_of = groups;
    gaps->members = members;
    gaps->group_starts = starts;
}

/* Take one stored line's hidden entries out of the sums. `copy` is NULL, or gets the line as
 * products see it. */
static void hide_in_line(const cof_data *data, int64_t line, double sums[3], float *copy)
{
    const cof_gaps *along = data->transposed ? &data->of_columns : &data->of_rows;
    const cof_gaps *across = data->transposed ? &data->of_rows : &data->of_columns;
    int64_t first = data->starts ? data->starts[line] : line * data->stride;
    int64_t count = data->starts       ? data->starts[line + 1] - first
                    : data->transposed ? data->rows
                                       : data->columns;
    for (int64_t n = 0; n < count; n++) {
        float stored = data->values[first + n] * data->scale;
        double value = isnan(stored) ? 0 : COF_MAX(stored, data->floor);
        bool hidden =
            across->group_of[data->starts ? data->indices[first + n] : n] == along->group_of[line];
        if (copy)
            copy[first + n] = hidden ? 0 : (float)value;
        if (!hidden)
            continue;
        sums[0] -= value;
        sums[1] -= value * value;
        sums[2] -= isnan(stored) != 0;
    }
}

cof_status cof_data_hide(cof_data *data, int group_count, int fold, uint64_t seed, cof_pool *pool,
                         const cof_job *job, cof_error *error)
{
    enum {
        SHARDS = 64
    };
    deal(&data->of_rows, data->rows, group_count, 0, cof_random_stream(seed, 0), pool);
    deal(&data->of_columns, data->columns, group_count, fold, cof_random_stream(seed, 1), pool);
    int64_t lines = data->transposed ? data->columns : data->rows;
    int64_t stored = data->starts ? data->starts[lines] : lines * data->stride;
    float *copy = stored <= MOST_COPIED ? COF_NEW(pool, float, stored) : NULL;
    if (pool->failed)
        return COF_FAIL_MEMORY(error);
    data->group_count = group_count;

    double changes[SHARDS][3] = {{0}};
#pragma omp parallel for num_threads(job->threads)
    for (int shard = 0; shard < SHARDS; shard++)
        for (int64_t line = lines * shard / SHARDS; line < lines * (shard + 1) / SHARDS; line++)
            hide_in_line(data, line, changes[shard], copy);
    for (int shard = 0; shard < SHARDS; shard++) {
        data->sum += changes[shard][0];
        data->squares += changes[shard][1];
        data->missing_count += (int64_t)changes[shard][2];
    }
    data->squares = COF_MAX(data->squares, 0);
    const int64_t *of_rows = data->of_rows.group_starts,
                  *of_columns = data->of_columns.group_starts;
    for (int group = 0; group < group_count; group++)
        data->missing_count +=
            (of_rows[group + 1] - of_rows[group]) * (of_columns[group + 1] - of_columns[group]);
    data->verbatim = copy != NULL;
    if (copy) {
        data->values = copy;
        data->scale = 1;
    }
    return COF_OK;
}

int64_t cof_gaps_shared_count(const cof_data *data)
{
    return (data->of_rows.pattern_of ? data->of_rows.shared_count : 1) *
           COF_MAX(1, data->group_count);
}

int64_t cof_gaps_pattern(const cof_data *data, int64_t row)
{
    const cof_gaps *gaps = &data->of_rows;
    int64_t pattern = gaps->pattern_of ? gaps->pattern_of[row] : 0;
    return gaps->group_of ? pattern * data->group_count + gaps->group_of[row] : pattern;
}

static int64_t decode(const cof_gaps *gaps, int64_t pattern, int32_t *columns)
{
    if (!gaps->pattern_of)
        return 0;
    const uint8_t *cursor = gaps->steps + gaps->starts[pattern];
    int32_t column = 0, count = gaps->sizes[pattern];
    for (int32_t n = 0; n < count; n++) {
        int32_t step = *cursor++;
        if (__builtin_expect(step == LONG_STEP, 0)) {
            memcpy(&step, cursor, sizeof step);
            cursor += sizeof step;
        }
        columns[n] = column += step;
    }
    return count;
}

int64_t cof_gaps_list(const cof_data *data, int64_t pattern, int32_t *columns)
{
    if (!data->of_rows.group_of)
        return decode(&data->of_rows, pattern, columns);
    const cof_gaps *across = &data->of_columns;
    int64_t group = pattern % data->group_count, count = 0;
    int64_t absent = decode(&data->of_rows, pattern / data->group_count, columns);
    for (int64_t n = 0; n < absent; n++) {
        int32_t column = columns[count] = columns[n];
        count += across->group_of[column] != group;
    }
    int64_t first = across->group_starts[group], hidden = across->group_starts[group + 1] - first;
    memcpy(columns + count, across->members + first, (size_t)hidden * sizeof *columns);
    return count + hidden;
}

int64_t cof_gaps_complement(const int32_t *listed, int64_t count, int64_t columns, int32_t *others)
{
    memset(others, 0, (size_t)columns * sizeof *others);
    for (int64_t n = 0; n < count; n++)
        others[listed[n]] = 1;
    int64_t found = 0;
    for (int32_t column = 0; column < columns; column++) {
        bool is_other = others[column] == 0;
        others[found] = column;
        found += is_other;
    }
    return found;
}
