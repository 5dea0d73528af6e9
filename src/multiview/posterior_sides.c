#include "multiview/posterior_sides.h"

#include <math.h>
#include <omp.h>
#include <string.h>

enum {
    MOST_SHARDS = 16,
    SHARD_WORK = 1 << 15 /* packed entries that pay for a thread */
};

/* One thread's part of an update. */
typedef struct worker {
    const cof_posterior *posterior;
    cof_side *side;
    cof_posterior_view *views;
    int view_count, size;
    double *grams, *covariances, *moments;
    double *sums; /* interleaved: the side's, and then each view's */
} worker;

static int64_t tiles_size(const cof_posterior *posterior)
{
    return (int64_t)(4 + posterior->view_count) * cof_packed_size(posterior->width) * COF_TILE;
}

/* The packed sums, then what is included, then the entropy. */
static int64_t shard_size(const cof_posterior *posterior)
{
    return cof_round_up(
        (1 + posterior->view_count) * cof_packed_size(posterior->width) + posterior->width + 1, 8);
}

void cof_sides_prepare(cof_posterior *posterior)
{
    cof_pool *pool = &posterior->scratch;
    posterior->tiles = COF_NEW(pool, double, (posterior->job->threads * tiles_size(posterior)));
    posterior->shard_sums = COF_NEW(pool, double, (MOST_SHARDS * shard_size(posterior)));
}

static worker start_worker(const cof_posterior *posterior, cof_side *side,
                           cof_posterior_view *views, int count)
{
    int size = cof_packed_size(posterior->width);
    double *room = posterior->tiles + omp_get_thread_num() * tiles_size(posterior);
    return (worker){posterior,
                    side,
                    views,
                    count,
                    size,
                    room,
                    room + size * COF_TILE,
                    room + 2 * size * COF_TILE,
                    room + 3 * size * COF_TILE};
}

static cof_end *end_of(const worker *work, int view, bool own)
{
    cof_posterior_view *of = &work->views[view];
    return (work->side == &work->posterior->scores) == own ? &of->of_samples : &of->of_features;
}

/* Then the view's sum is the side's. */
static bool has_every_line(const worker *work, int view)
{
    const cof_centred *data = work->views[view].data;
    return work->side == &work->posterior->scores && data->present_count == (double)data->samples;
}

static void find_rows(const cof_end *end, const cof_skinny *matrix, int64_t first,
                      const double *weights, float *rows[COF_TILE])
{
    for (int lane = 0; lane < COF_TILE; lane++)
        rows[lane] = weights[lane] > 0 ? cof_skinny_row(matrix, end->rows ? end->rows[first + lane]
                                                                          : first + lane)
                                       : NULL;
}

static void add_grams(const worker *work, int view, int64_t first, const double *weights)
{
    const cof_end *end = end_of(work, view, true);
    if (!end->seen.values) {
        work->posterior->kernels->spread(work->size, end_of(work, view, false)->sum, weights,
                                         work->grams);
        return;
    }
    float *rows[COF_TILE];
    find_rows(end, &end->seen, first, weights, rows);
    work->posterior->kernels->interleave(work->size, rows, weights, work->grams);
}

static void clear_grams(const worker *work)
{
    memset(work->grams, 0, (size_t)work->size * COF_TILE * sizeof(double));
}

static bool repeats_previous_tile(const double *weights)
{
    bool same = true;
    for (int lane = 0; lane < COF_TILE; lane++)
        same &= weights[lane] == weights[lane - COF_TILE];
    return same;
}

static bool grams_repeat(const worker *work, int64_t first)
{
    for (int view = 0; view < work->view_count; view++) {
        const cof_end *end = end_of(work, view, true);
        if (end->seen.values || !repeats_previous_tile(end->weights + first))
            return false;
    }
    return repeats_previous_tile(work->side->precisions + first);
}

static cof_tile tile_at(const worker *work, int64_t first)
{
    const cof_side *side = work->side;
    return (cof_tile){.width = work->posterior->width,
                      .stride = side->stride,
                      .grams = work->grams,
                      .prior = side->prior,
                      .scales = side->precisions + first,
                      .pulls = side->pulls + first,
                      .means = side->means + first,
                      .variances = side->variances + first};
}

static void correlate(const worker *work, const cof_tile *tile)
{
    for (int k = 0, p = 0; k < tile->width; k++)
        for (int j = 0; j <= k; j++, p++)
            for (int lane = 0; lane < COF_TILE; lane++)
                work->covariances[p * COF_TILE + lane] =
                    work->side->correlations[p] * sqrt(tile->variances[k * tile->stride + lane] *
                                                       tile->variances[j * tile->stride + lane]);
}

static void send_moments(const worker *work, int64_t first)
{
    const cof_tile_kernels *kernels = work->posterior->kernels;
    kernels->collect(work->size, work->moments, work->side->busy + first, work->sums);
    for (int view = 0; view < work->view_count; view++) {
        const cof_end *end = end_of(work, view, true);
        const double *weights = end->weights + first;
        if (!has_every_line(work, view))
            kernels->collect(work->size, work->moments, weights,
                             work->sums + (1 + view) * work->size * COF_TILE);
        if (!end->sent.values)
            continue;
        float *rows[COF_TILE];
        find_rows(end, &end->sent, first, weights, rows);
        kernels->separate(work->size, work->moments, weights, rows);
    }
}

static void update_shard(const worker *work, cof_rule rule, int64_t start, int64_t end,
                         double *totals)
{
    const cof_tile_kernels *kernels = work->posterior->kernels;
    int sums = (1 + work->view_count) * work->size;
    double *included = totals + sums, *entropy = included + work->posterior->width, of_tile = 0;
    bool correlated = rule == COF_KEEP && work->side->correlations;
    memset(totals, 0, (size_t)shard_size(work->posterior) * sizeof *totals);
    memset(work->sums, 0, (size_t)sums * COF_TILE * sizeof(double));
    for (int64_t first = start; first < end; first += COF_TILE) {
        cof_tile tile = tile_at(work, first);
        if (rule <= COF_SOLVE && (first == start || !grams_repeat(work, first))) {
            clear_grams(work);
            for (int view = 0; view < work->view_count; view++)
                add_grams(work, view, first, end_of(work, view, true)->weights + first);
            if (rule == COF_SOLVE)
                of_tile = kernels->invert(&tile, work->covariances);
        }
        if (rule == COF_SWEEP)
            of_tile = kernels->sweep(&tile, work->side->log_odds, included);
        else if (rule == COF_SOLVE)
            kernels->solve(&tile, work->covariances);
        else if (rule == COF_KEEP_MEANS)
            tile.variances = NULL;
        else if (correlated)
            correlate(work, &tile);
        *entropy += of_tile;
        kernels->moments(&tile, rule == COF_SOLVE || correlated ? work->covariances : NULL,
                         work->moments);
        send_moments(work, first);
    }
    for (int p = 0; p < sums; p++)
        for (int lane = 0; lane < COF_TILE; lane++)
            totals[p] += work->sums[p * COF_TILE + lane];
}

static int count_shards(const cof_posterior *posterior, const cof_side *side)
{
    int64_t work = side->stride * cof_packed_size(posterior->width);
    int shards = 1;
    while (shards < MOST_SHARDS && 2 * shards * SHARD_WORK <= work &&
           2 * shards * COF_TILE <= side->stride)
        shards *= 2;
    return shards;
}

static int64_t shard_start(const cof_side *side, int shard, int shards)
{
    return side->stride / COF_TILE * shard / shards * COF_TILE;
}

void cof_side_update(cof_posterior *posterior, cof_posterior_view *view, cof_rule rule)
{
    cof_side *side = view ? &view->loadings : &posterior->scores;
    cof_posterior_view *views = view ? view : posterior->views;
    int count = view ? 1 : posterior->view_count, shards = count_shards(posterior, side);
    int64_t length = shard_size(posterior);
    double *totals = posterior->shard_sums;
#pragma omp parallel for num_threads(posterior->job->threads) if (shards > 1)
    for (int shard = 0; shard < shards; shard++) {
        worker work = start_worker(posterior, side, views, count);
        update_shard(&work, rule, shard_start(side, shard, shards),
                     shard_start(side, shard + 1, shards), totals + shard * length);
    }
    for (int shard = 1; shard < shards; shard++)
        for (int64_t at = 0; at < length; at++)
            totals[at] += totals[shard * length + at];
    worker all = {posterior, side, views, count, .size = cof_packed_size(posterior->width)};
    size_t bytes = (size_t)all.size * sizeof *totals;
    memcpy(side->moments, totals, bytes);
    for (int v = 0; v < count; v++)
        memcpy(end_of(&all, v, true)->sum,
               totals + (has_every_line(&all, v) ? 0 : (1 + v) * all.size), bytes);
    const double *included = totals + (1 + count) * all.size;
    memcpy(side->included, included, (size_t)posterior->width * sizeof *totals);
    side->entropy = included[posterior->width];
}

void cof_posterior_errors(const cof_posterior *posterior, const cof_posterior_view *view,
                          bool variances, double *errors)
{
    cof_posterior_view own = *view;
    cof_side *side = &own.loadings;
    int shards = count_shards(posterior, side);
#pragma omp parallel for num_threads(posterior->job->threads) if (shards > 1)
    for (int shard = 0; shard < shards; shard++) {
        worker work = start_worker(posterior, side, &own, 1);
        int64_t start = shard_start(side, shard, shards);
        for (int64_t first = start; first < shard_start(side, shard + 1, shards);
             first += COF_TILE) {
            if (first == start || own.of_features.seen.values ||
                !repeats_previous_tile(side->busy + first)) {
                clear_grams(&work);
                add_grams(&work, 0, first, side->busy + first);
            }
            cof_tile tile = tile_at(&work, first);
            tile.variances = variances ? tile.variances : NULL;
            posterior->kernels->misfit(&tile, errors + first);
            for (int64_t j = first; j < first + COF_TILE; j++)
                errors[j] = COF_MAX(errors[j] + view->data->squares[j], 0);
        }
    }
}
