#include "matrix/pass.h"

#include "base/error.h"
#include "base/numbers.h"
#include "kernels/streams.h"

#include <math.h>
#include <omp.h>
#include <string.h>

/* The rows are cut into shards by the data's shape alone, and the shards' sums are added in order.
 * A shard is read in blocks that fit the cache. */
enum {
    MOST_SHARDS = 256,
    FEW_SHARDS = 16,                /* beyond these, longer shards gain more than further ones */
    SHARD_WORK = 1 << 19,           /* multiplications that pay for waking a thread */
    DENSE_SHARD_ROWS = 192,         /* rows that pay for adding up a shard's sums */
    SPARSE_SHARD_FILL = 16,         /* the same, in entries per column */
    BLOCK_ENTRIES = 48 << 10,       /* fill part of the second-level cache */
    SPARSE_BLOCK_ENTRIES = 1 << 18, /* enough to meet each column many times */
    BLOCK_MULTIPLE = 16,
    MOST_BLOCK_ROWS = 256,
    SLAB_LINES = 64
};

typedef struct worker {
    float *cleaned;  /* the block as products see it */
    float *ratios;   /* the block over the fit */
    float *products; /* block rows x stride */
    float *turned;   /* width x block rows */
    float *sums;     /* this shard's part */
} worker;

/* Dense kernels want the skinny matrix that lies along the stored lines turned, with one line per
 * column. With rows as lines those are `right` and `sums`; with columns, a block of `left`. */
struct cof_passes {
    cof_data data;
    cof_job *job;
    const cof_dense_kernels *dense;
    const cof_stream_kernels *streams;
    const cof_sparse_kernels *sparse;
    const cof_residual_kernels *residual;
    int width, stride, shards, threads;
    int64_t block_rows, block_entries, turned_stride, sums_size;
    bool in_slabs;
    int64_t bounds[MOST_SHARDS + 1];
    float *packed_right, *turned_right, *turned_sums;
    worker *workers;

    /* For a sketch, `data` is its left factor, and these take its right one in and out. */
    cof_passes *of_right;
    cof_skinny small_right, small_sums;
};

typedef struct block {
    int64_t first, rows;
    cof_lines dense;
    cof_sparse_lines sparse;
    cof_lines ahead[2]; /* the next block, shared out between the two products */
} block;

bool cof_passes_need_transpose(const cof_data *data)
{
    return data->starts ? data->transposed : data->columns > data->rows;
}

static bool rows_are_dense_lines(const cof_data *data)
{
    return !data->starts && !data->transposed;
}

static void cut_shards(cof_passes *passes)
{
    const cof_data *data = &passes->data;
    int64_t entries = cof_data_stored_count(data);
    int64_t affordable =
        data->starts ? entries / data->columns / SPARSE_SHARD_FILL : data->rows / DENSE_SHARD_ROWS;
    if (affordable > FEW_SHARDS)
        affordable = COF_MAX(FEW_SHARDS, affordable / 4);
    int64_t work = (entries * (data->starts ? 4 : 1) + data->rows * 64) * passes->stride;
    int64_t most = COF_MIN(COF_MIN(work / SHARD_WORK, COF_MAX(affordable, 2)), MOST_SHARDS);
    passes->shards = 1;
    while (2 * passes->shards <= most)
        passes->shards *= 2;
    int64_t row = 0;
    for (int shard = 1; shard < passes->shards; shard++) {
        if (data->starts)
            while (row < data->rows &&
                   data->starts[row] + row < (entries + data->rows) / passes->shards * shard)
                row++;
        else
            row = data->rows * shard / passes->shards / BLOCK_MULTIPLE * BLOCK_MULTIPLE;
        passes->bounds[shard] = row;
    }
    passes->bounds[passes->shards] = data->rows;
}

static void size_blocks(cof_passes *passes)
{
    const cof_data *data = &passes->data;
    if (data->starts) {
        int64_t entries = COF_MIN(SPARSE_BLOCK_ENTRIES, cof_data_stored_count(data));
        passes->block_rows = COF_MOST_SPARSE_LINES;
        passes->block_entries = COF_MAX(entries, data->columns);
        return;
    }
    /* Short runs of a stored line are slow to fetch, and so is `right` when blocks are thin. */
    int64_t fewest = data->transposed ? (passes->width > 4 ? MOST_BLOCK_ROWS : 4 * BLOCK_MULTIPLE)
                                      : 2 * BLOCK_MULTIPLE;
    int64_t rows = COF_MAX(BLOCK_ENTRIES / data->columns, passes->width);
    rows = cof_round_up(COF_MIN(COF_MAX(rows, fewest), MOST_BLOCK_ROWS), BLOCK_MULTIPLE);
    passes->block_rows = COF_MIN(rows, cof_round_up(data->rows, BLOCK_MULTIPLE));
    passes->block_entries = data->transposed
                                ? cof_spread_stride(passes->block_rows) * data->columns
                                : passes->block_rows * cof_spread_stride(data->columns);
    passes->in_slabs = data->transposed && passes->block_entries > 4 * BLOCK_ENTRIES;
}

cof_passes *cof_passes_new(const cof_data *data, int width, cof_job *job, cof_pool *pool)
{
    if (data->sketch_left) {
        cof_passes *passes = cof_passes_new(data->sketch_left, width, job, pool);
        if (!passes)
            return NULL;
        passes->of_right = cof_passes_new(data->sketch_right, width, job, pool);
        passes->small_right = cof_skinny_new(pool, passes->data.columns, width);
        passes->small_sums = cof_skinny_new(pool, passes->data.columns, width);
        return pool->failed ? NULL : passes;
    }
    cof_passes *passes = COF_NEW(pool, cof_passes, 1);
    if (!passes)
        return NULL;
    *passes = (cof_passes){.data = *data,
                           .job = job,
                           .dense = COF_KERNELS(cof_dense_kernels, job),
                           .streams = COF_KERNELS(cof_stream_kernels, job),
                           .sparse = COF_KERNELS(cof_sparse_kernels, job),
                           .residual = COF_KERNELS(cof_residual_kernels, job),
                           .width = width,
                           .stride = cof_skinny_stride(width)};
    cut_shards(passes);
    size_blocks(passes);
    passes->threads = COF_MIN(job->threads, passes->shards);
    passes->turned_stride =
        cof_spread_stride(data->transposed ? passes->block_rows : data->columns);
    passes->sums_size = data->columns * passes->stride;
    if (rows_are_dense_lines(data)) {
        passes->sums_size = width * passes->turned_stride;
        passes->packed_right = COF_NEW(pool, float, (data->columns + 3) * passes->stride);
        passes->turned_right = COF_NEW(pool, float, passes->sums_size);
        passes->turned_sums = COF_NEW(pool, float, passes->sums_size);
    }
    passes->workers = COF_NEW(pool, worker, passes->threads);
    for (int thread = 0; passes->workers && thread < passes->threads; thread++)
        passes->workers[thread] = (worker){
            .cleaned = COF_NEW(pool, float, data->verbatim ? 0 : passes->block_entries),
            .ratios = COF_NEW(pool, float, passes->block_entries + 3),
            .products = COF_NEW(pool, float, passes->block_rows * passes->stride),
            .turned = COF_NEW(pool, float,
                              data->transposed ? passes->stride *(passes->turned_stride + 3) : 0),
            .sums = COF_NEW(pool, float, passes->sums_size)};
    return pool->failed ? NULL : passes;
}

static block load_sparse(const cof_passes *passes, int64_t first, int64_t end, float gap,
                         float *cleaned)
{
    const cof_data *data = &passes->data;
    const int64_t *starts = data->starts + first;
    int64_t rows = 1;
    while (rows < COF_MIN(passes->block_rows, end - first) &&
           starts[rows + 1] - starts[0] <= passes->block_entries)
        rows++;
    cof_sparse_lines lines = {data->values + starts[0], data->indices + starts[0], starts, rows,
                              data->columns};
    if (!data->verbatim) {
        passes->dense->clean(lines.values, starts[rows] - starts[0], data->scale, data->floor, gap,
                             cleaned);
        lines.values = cleaned;
    }
    const uint8_t *group_of = data->verbatim ? NULL : data->of_columns.group_of;
    for (int64_t row = 0; group_of && row < rows; row++) {
        uint8_t group = data->of_rows.group_of[first + row];
        for (int64_t at = starts[row] - starts[0], stop = starts[row + 1] - starts[0]; at < stop;
             at++)
            cleaned[at] *= (float)(group_of[lines.indices[at]] != group);
    }
    return (block){.first = first, .rows = rows, .sparse = lines};
}

static cof_lines clean_dense(const cof_passes *passes, cof_lines lines, int64_t first, float gap,
                             float *cleaned)
{
    const cof_data *data = &passes->data;
    int64_t stride = cof_spread_stride(lines.length);
    for (int64_t line = 0; line < lines.count; line++) {
        float *target = cleaned + line * stride;
        passes->dense->clean(lines.values + line * lines.stride, lines.length, data->scale,
                             data->floor, gap, target);
        if (data->of_rows.group_of) {
            const uint8_t *of_rows = data->of_rows.group_of + first;
            const uint8_t *of_columns = data->of_columns.group_of;
            passes->dense->hide(target, lines.length, data->transposed ? of_rows : of_columns,
                                (data->transposed ? of_columns : of_rows)[line]);
        }
    }
    return (cof_lines){cleaned, lines.count, lines.length, stride};
}

static cof_lines stored_lines(const cof_data *data, int64_t first, int64_t rows)
{
    return data->transposed ? (cof_lines){data->values + first, data->columns, rows, data->stride}
                            : (cof_lines){data->values + first * data->stride, rows, data->columns,
                                          data->stride};
}

static block load_dense(const cof_passes *passes, int64_t first, int64_t end, float gap,
                        float *cleaned)
{
    const cof_data *data = &passes->data;
    block loaded = {.first = first, .rows = COF_MIN(passes->block_rows, end - first)};
    loaded.dense = stored_lines(data, first, loaded.rows);
    int64_t next = first + loaded.rows;
    if (next < end) {
        cof_lines *ahead = loaded.ahead;
        ahead[0] = ahead[1] = stored_lines(data, next, COF_MIN(passes->block_rows, end - next));
        ahead[0].count /= 2;
        ahead[1].count -= ahead[0].count;
        ahead[1].values += ahead[0].count * data->stride;
    }
    if (!data->verbatim)
        loaded.dense = clean_dense(passes, loaded.dense, first, gap, cleaned);
    return loaded;
}

static cof_lines lines_of(const cof_skinny *matrix)
{
    return (cof_lines){matrix->values, matrix->rows, matrix->width, matrix->stride};
}

static cof_lines turned_lines(const cof_passes *passes, const float *values, int64_t length)
{
    return (cof_lines){values, passes->width, length, passes->turned_stride};
}

/* The two factors of a dense block's fit, as the residual kernels take them. */
static void arrange_fit(const cof_passes *passes, const cof_skinny *left, const cof_skinny *right,
                        const worker *mine, cof_lines *weights, cof_lines *along)
{
    bool by_column = passes->data.transposed;
    if (by_column)
        passes->dense->transpose(lines_of(left), mine->turned, passes->turned_stride);
    *weights = lines_of(by_column ? right : left);
    *along = by_column ? turned_lines(passes, mine->turned, left->rows)
                       : turned_lines(passes, passes->turned_right, right->rows);
}

static cof_lines dense_operand(const cof_passes *passes, const cof_pass *pass, const block *loaded,
                               const cof_skinny *left, const worker *mine)
{
    if (!pass->ratios || !pass->right)
        return loaded->dense;
    cof_lines weights, along, x = loaded->dense;
    arrange_fit(passes, left, pass->right, mine, &weights, &along);
    passes->residual->ratios(x, weights, along, mine->ratios, cof_spread_stride(x.length));
    return (cof_lines){mine->ratios, x.count, x.length, cof_spread_stride(x.length)};
}

/* A block of many stored columns does not fit the cache. It is taken in slabs, each of which
 * fetches the next in place of the next block. */
typedef struct slab {
    cof_lines lines, ahead;
} slab;

static slab slab_at(const cof_passes *passes, cof_lines x, int64_t first, cof_lines next_block)
{
    if (!passes->in_slabs)
        return (slab){x, next_block};
    int64_t count = COF_MIN(SLAB_LINES, x.count - first), next = first + count;
    return (slab){{x.values + first * x.stride, count, x.length, x.stride},
                  {x.values + (next < x.count ? next : 0) * x.stride,
                   COF_MIN(SLAB_LINES, x.count - next), x.length, x.stride}};
}

static void multiply_block(const cof_passes *passes, const cof_pass *pass, const block *loaded,
                           const cof_skinny *left, const worker *mine, const cof_skinny *products)
{
    const cof_skinny *right = pass->right;
    if (passes->data.starts) {
        if (pass->ratios)
            passes->sparse->gather_ratios(loaded->sparse, left->values, right->values,
                                          passes->stride, products->values);
        else
            passes->sparse->gather(loaded->sparse, right->values, passes->stride, products->values);
        return;
    }
    cof_lines x = dense_operand(passes, pass, loaded, left, mine);
    if (passes->data.transposed) {
        memset(mine->turned, 0, (size_t)(passes->width * passes->turned_stride) * sizeof(float));
        for (int64_t first = 0; first < x.count;) {
            slab part = slab_at(passes, x, first, loaded->ahead[0]);
            cof_skinny weights = cof_skinny_part(right, first, part.lines.count);
            passes->streams->combine(part.lines, lines_of(&weights), mine->turned,
                                     passes->turned_stride, part.ahead);
            first += part.lines.count;
        }
        passes->dense->transpose(turned_lines(passes, mine->turned, loaded->rows), products->values,
                                 products->stride);
    } else {
        cof_skinny_clear(products);
        passes->streams->multiply(x, passes->packed_right, passes->width, products->values,
                                  products->stride, loaded->ahead[0]);
    }
}

static double add_block(const cof_passes *passes, const cof_pass *pass, const block *loaded,
                        const cof_skinny *left, const worker *mine)
{
    if (passes->data.starts) {
        cof_sparse_lines x = loaded->sparse;
        if (!pass->ratios) {
            passes->sparse->scatter(x, left->values, passes->stride, mine->sums);
            return 0;
        }
        passes->sparse->scatter_ratios(x, left->values, pass->right->values, passes->stride,
                                       mine->ratios, mine->sums);
        return passes->residual->log_ratios(x.values, mine->ratios,
                                            x.starts[x.count] - x.starts[0]);
    }
    cof_lines x = dense_operand(passes, pass, loaded, left, mine);
    if (passes->data.transposed) {
        passes->streams->pack(lines_of(left), mine->turned);
        for (int64_t first = 0; first < x.count;) {
            slab part = slab_at(passes, x, first, loaded->ahead[1]);
            passes->streams->multiply(part.lines, mine->turned, passes->width,
                                      mine->sums + first * passes->stride, passes->stride,
                                      part.ahead);
            first += part.lines.count;
        }
    } else {
        passes->streams->combine(x, lines_of(left), mine->sums, passes->turned_stride,
                                 loaded->ahead[1]);
    }
    double logs = 0;
    for (int64_t line = 0; pass->ratios && line < x.count; line++)
        logs += passes->residual->log_ratios(loaded->dense.values + line * loaded->dense.stride,
                                             x.values + line * x.stride, x.length);
    return logs;
}

static double multiply_and_add(const cof_passes *passes, const cof_pass *pass, block *loaded,
                               int thread)
{
    const worker *mine = &passes->workers[thread];
    if (!pass->right || !pass->sums) {
        loaded->ahead[0].count += loaded->ahead[1].count;
        loaded->ahead[1] = loaded->ahead[0];
    }
    cof_skinny products = {mine->products, loaded->rows, passes->width, passes->stride};
    cof_skinny left =
        pass->left ? cof_skinny_part(pass->left, loaded->first, loaded->rows) : products;
    double total = 0;
    if (pass->right && (pass->visit || !pass->ratios))
        multiply_block(passes, pass, loaded, &left, mine, pass->visit ? &products : &left);
    if (pass->visit)
        total += pass->visit(pass->context, &(cof_pass_block){thread, loaded->first, products});
    return pass->sums ? total + add_block(passes, pass, loaded, &left, mine) : total;
}

/* For sparse data, how the stored entries change the sum of the fit's squares. */
static double measure_block(const cof_passes *passes, const cof_pass *pass, block *loaded,
                            int thread)
{
    cof_skinny left = cof_skinny_part(pass->left, loaded->first, loaded->rows);
    if (!passes->data.starts) {
        cof_lines weights, along;
        arrange_fit(passes, &left, pass->right, &passes->workers[thread], &weights, &along);
        return passes->residual->squares(loaded->dense, weights, along);
    }
    cof_sparse_lines x = loaded->sparse;
    double change = 0;
    for (int64_t row = 0, at = 0; row < x.count; row++)
        for (; at < x.starts[row + 1] - x.starts[0]; at++) {
            const float *of_column = cof_skinny_row(pass->right, x.indices[at]);
            double value = x.values[at], fit = 0;
            for (int j = 0; j < passes->width; j++)
                fit += (double)cof_skinny_row(&left, row)[j] * of_column[j];
            change += isnan(value) ? -fit * fit : value * (value - 2 * fit);
        }
    return change;
}

typedef double block_task(const cof_passes *, const cof_pass *, block *, int thread);

static double run(cof_passes *passes, const cof_pass *pass, block_task *task, float gap)
{
    bool turning = rows_are_dense_lines(&passes->data);
    if (turning && pass->right)
        passes->streams->pack(lines_of(pass->right), passes->packed_right);
    if (turning && pass->right && (pass->ratios || task == measure_block))
        passes->dense->transpose(lines_of(pass->right), passes->turned_right,
                                 passes->turned_stride);
    float *sums = !pass->sums ? NULL : turning ? passes->turned_sums : pass->sums->values;
    double total = 0;
#pragma omp parallel for ordered schedule(static, 1)                                               \
    num_threads(passes->job->threads) if (passes->threads > 1)
    for (int shard = 0; shard < passes->shards; shard++) {
        int thread = omp_get_thread_num();
        const worker *mine = &passes->workers[thread];
        double part = 0;
        for (int64_t first = passes->bounds[shard], end = passes->bounds[shard + 1];
             first < end && cof_job_status(passes->job, NULL) == COF_OK;) {
            block loaded = passes->data.starts ? load_sparse(passes, first, end, gap, mine->cleaned)
                                               : load_dense(passes, first, end, gap, mine->cleaned);
            part += task(passes, pass, &loaded, thread);
            first += loaded.rows;
        }
#pragma omp ordered
        {
            total += part;
            if (sums)
                passes->dense->drain(mine->sums, passes->sums_size, shard == 0, sums);
        }
    }
    if (turning && sums)
        passes->dense->transpose(turned_lines(passes, sums, passes->data.columns),
                                 pass->sums->values, passes->stride);
    return total;
}

double cof_passes_run(cof_passes *passes, const cof_pass *pass)
{
    if (!passes->of_right)
        return run(passes, pass, multiply_and_add, 0);
    cof_pass small = *pass;
    small.right = pass->right ? &passes->small_right : NULL;
    small.sums = pass->sums ? &passes->small_sums : NULL;
    if (pass->right)
        cof_passes_multiply(passes->of_right, true, pass->right, small.right);
    double total = run(passes, &small, multiply_and_add, 0);
    if (pass->sums)
        cof_passes_multiply(passes->of_right, false, small.sums, pass->sums);
    return total;
}

cof_status cof_passes_residual(cof_passes *passes, const cof_skinny *left, const cof_skinny *right,
                               double *squares, cof_error *error)
{
    *squares = run(passes, &(cof_pass){.right = right, .left = left}, measure_block, NAN);
    if (!passes->data.starts)
        return COF_OK;
    int64_t size = (int64_t)passes->width * passes->width;
    cof_pool pool = {0};
    double *grams = COF_NEW(&pool, double, 2 * size);
    cof_status status =
        grams ? cof_skinny_cross(left, left, passes->job, grams, error) : COF_FAIL_MEMORY(error);
    if (status == COF_OK)
        status = cof_skinny_cross(right, right, passes->job, grams + size, error);
    for (int64_t i = 0; status == COF_OK && i < size; i++)
        *squares += grams[i] * grams[size + i];
    *squares = COF_MAX(*squares, 0);
    cof_pool_free(&pool);
    return status;
}

void cof_passes_multiply(cof_passes *passes, bool transposed, const cof_skinny *right,
                         const cof_skinny *product)
{
    cof_pass pass = transposed ? (cof_pass){.left = right, .sums = product}
                               : (cof_pass){.right = right, .left = product};
    cof_passes_run(passes, &pass);
}

cof_status cof_data_multiply(const cof_data *data, const cof_skinny *right, cof_job *job,
                             const cof_skinny *product, cof_error *error)
{
    cof_pool pool = {0};
    bool transposed = cof_passes_need_transpose(data);
    cof_data oriented = transposed ? cof_data_transposed(data) : *data;
    cof_passes *passes = cof_passes_new(&oriented, right->width, job, &pool);
    if (passes)
        cof_passes_multiply(passes, transposed, right, product);
    cof_pool_free(&pool);
    return passes ? cof_job_status(job, error) : COF_FAIL_MEMORY(error);
}
