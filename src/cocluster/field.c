#include "cocluster/field.h"

#include "base/numbers.h"
#include "cluster/kmeans.h"
#include "matrix/lapack.h"

#include <math.h>
#include <string.h>

/* A prior strong enough to draw clean borders would call every pixel certain. */
static const double most_smoothing_for_confidence = 1.5;

static int padded(const cof_field *field, int segments)
{
    return (int)cof_round_up(segments, cof_sweep_kernels_for(field->job, segments)->lanes);
}

/* Whole cache lines per block, with the count of relabelled pixels last. */
static int64_t changes_per_block(const cof_field *field, int segments)
{
    int64_t rows = segments + 1 + (field->signal_sums ? field->sweep.costs.signal_count : 0);
    return cof_round_up(rows * padded(field, segments) + 1, 8);
}

void cof_field_new(cof_field *field, const cof_space *space, const cof_skinny *signals,
                   int most_segments, bool keep_signal_sums, cof_pool *pool, cof_job *job)
{
    *field = (cof_field){.space = space, .job = job};
    int64_t width = padded(field, most_segments), pixels = space->pixels;
    bool identity = cof_precision_is_identity(&space->precision);
    field->labels = COF_NEW(pool, int32_t, pixels);
    field->overlap = COF_NEW(pool, double, (most_segments * most_segments));
    if (keep_signal_sums)
        field->signal_sums = COF_NEW(pool, double, (most_segments * signals->width));
    field->sweep = (cof_sweep){
        .costs = {.signal_count = signals->width,
                  .signal_stride = signals->stride,
                  .signals = signals->values,
                  .base = COF_NEW(pool, double, width),
                  .signal_costs = COF_NEW(pool, double, (signals->width * width)),
                  .pull_costs = COF_NEW(pool, double, (most_segments * width)),
                  .own_costs = COF_NEW(pool, double, width)},
        .temperature = 1,
        .precision = identity ? NULL : &space->precision.rows,
        .graph = space->graph,
        .labels = field->labels,
        .shares = COF_NEW(pool, double, (pixels * width)),
        .pull = identity ? NULL : COF_NEW(pool, double, (pixels * width)),
        .stirred = space->graph ? COF_NEW(pool, uint8_t, pixels) : NULL,
    };
    field->certainties = space->graph ? COF_NEW(pool, float, pixels) : NULL;
    field->changes =
        COF_NEW(pool, double, (space->blocks * changes_per_block(field, most_segments)));
}

static void clear(double *values, int64_t count)
{
    if (values)
        memset(values, 0, (size_t)count * sizeof *values);
}

void cof_field_size(cof_field *field, int segments)
{
    field->segments = field->sweep.costs.segments = segments;
    field->sweep.costs.width = padded(field, segments);
}

void cof_field_reset(cof_field *field, int segments, const int32_t *labels)
{
    const cof_space *space = field->space;
    cof_sweep *sweep = &field->sweep;
    cof_field_size(field, segments);
    int64_t width = sweep->costs.width;
    clear(field->overlap, segments * segments);
    clear(field->signal_sums, segments * sweep->costs.signal_count);
#pragma omp parallel for num_threads(field->job->threads) if (space->blocks > 2)
    for (int block = 0; block < space->blocks; block++) {
        int64_t first = space->block_starts[block] * width;
        int64_t count = space->block_starts[block + 1] * width - first;
        clear(sweep->shares + first, count);
        clear(sweep->pull ? sweep->pull + first : NULL, count);
    }
    cof_field_assign(field, labels);
}

void cof_field_assign(cof_field *field, const int32_t *labels)
{
    field->sweep.given = labels;
    field->sweep.only_stirred = false;
    cof_field_sweep(field, COF_CHOOSE_GIVEN);
}

void cof_field_drop_last(cof_field *field, const int32_t *labels)
{
    int fewer = field->segments - 1;
    if (padded(field, fewer) < field->sweep.costs.width) {
        cof_field_reset(field, fewer, labels);
        return;
    }
    cof_field_assign(field, labels);
    for (int r = 0; r < fewer; r++)
        for (int s = 0; s < fewer; s++)
            field->overlap[r * fewer + s] = field->overlap[r * field->segments + s];
    cof_field_size(field, fewer);
}

void cof_field_set_means(cof_field *field, const double *means, const double *weighted,
                         const bool *open, bool whitened)
{
    cof_costs *costs = &field->sweep.costs;
    int64_t count = costs->signal_count, width = costs->width;
    costs->with_pull = whitened && field->sweep.precision;
    clear(costs->signal_costs, count * width);
    clear(costs->pull_costs, field->segments * width);
    for (int r = 0; r < width; r++) {
        costs->own_costs[r] = 0;
        costs->base[r] = COF_CLOSED;
        if (r >= field->segments || !open[r])
            continue;
        for (int64_t i = 0; i < count; i++) {
            costs->signal_costs[i * width + r] = -2 * weighted[r * count + i];
            costs->own_costs[r] += means[r * count + i] * weighted[r * count + i];
        }
        costs->base[r] = costs->with_pull ? 0 : costs->own_costs[r];
        for (int s = 0; costs->with_pull && s < field->segments; s++)
            for (int64_t i = 0; i < count; i++)
                costs->pull_costs[s * width + r] +=
                    2 * means[s * count + i] * weighted[r * count + i];
    }
}

static void sweep_block(const cof_field *field, int block, int64_t size)
{
    const cof_space *space = field->space;
    double *memory = field->changes + block * size;
    clear(memory, size);
    cof_changes changes = {0, memory, NULL};
    if (field->signal_sums)
        changes.signal_sums = memory + (field->segments + 1) * field->sweep.costs.width;
    int32_t first = space->block_starts[block];
    cof_sweep_kernels_for(field->job, field->segments)
        ->sweep(&field->sweep, space->order + first, space->block_starts[block + 1] - first,
                &changes);
    memory[size - 1] = (double)changes.relabelled;
}

int64_t cof_field_sweep(cof_field *field, cof_choice choice)
{
    int segments = field->segments, width = field->sweep.costs.width;
    int last = field->space->blocks - 1;
    int64_t size = changes_per_block(field, segments), count = field->sweep.costs.signal_count;
    field->sweep.choice = choice;
#pragma omp parallel num_threads(field->job->threads) if (last > 1)
    for (int parity = 0; parity < 2; parity++) {
#pragma omp for schedule(dynamic)
        for (int block = parity; block < last; block += 2)
            sweep_block(field, block, size);
    }
    sweep_block(field, last, size);

    double *all = field->changes;
    for (int block = 1; block <= last; block++)
        for (int64_t i = 0; i < size; i++)
            all[i] += field->changes[block * size + i];
    for (int r = 0; r < segments; r++) {
        for (int s = 0; s < segments; s++)
            field->overlap[r * segments + s] += all[r * width + s] + all[s * width + r];
        field->overlap[r * segments + r] += all[segments * width + r];
        for (int64_t i = 0; field->signal_sums && i < count; i++)
            field->signal_sums[r * count + i] += all[(segments + 1 + i) * width + r];
    }
    return (int64_t)all[size - 1];
}

void cof_field_label(const cof_field *field, const cof_skinny *signals, int32_t *labels)
{
    cof_label_rows(signals, field->sweep.costs, labels, field->job);
}

/* Segments are found from neighbourhoods, so one odd spectrum should not put a pixel in doubt. */
static float share_certainty(const cof_field *field, int32_t pixel)
{
    cof_stencil links = cof_stencil_at(field->space->graph, pixel);
    double sum = field->certainties[pixel], weight = 1;
    for (int32_t i = 0; i < links.length; i++)
        if (field->labels[pixel + links.offsets[i]] == field->labels[pixel]) {
            sum += links.weights[i] * field->certainties[pixel + links.offsets[i]];
            weight += links.weights[i];
        }
    return (float)(sum / weight);
}

void cof_field_confidence(const cof_field *field, float *confidence)
{
    const cof_space *space = field->space;
    cof_sweep settings = field->sweep;
    settings.costs.only_borders = false;
    settings.temperature = COF_NATURAL_TEMPERATURE;
    settings.costs.smoothing = fmin(settings.costs.smoothing, most_smoothing_for_confidence);
    bool is_smoothed = space->graph && settings.costs.smoothing > 0;
#pragma omp parallel for num_threads(field->job->threads) schedule(dynamic)
    for (int block = 0; block < space->blocks; block++)
        cof_sweep_kernels_for(field->job, field->segments)
            ->certainty(&settings, space->block_starts[block], space->block_starts[block + 1],
                        is_smoothed ? field->certainties : confidence);
#pragma omp parallel for num_threads(field->job->threads)
    for (int32_t pixel = 0; pixel < (is_smoothed ? space->pixels : 0); pixel++)
        confidence[pixel] = share_certainty(field, pixel);
}

void cof_field_factor(const cof_field *field, double *factor, bool *open)
{
    int segments = field->segments;
    /* One pixel adds at least 1 / variance, and what is left of departed ones is far less. */
    for (int r = 0; r < segments; r++)
        open[r] = field->overlap[r * segments + r] > 1e-3;
    for (double ridge = 0;; ridge = 1e-12 + 1000 * ridge) {
        for (int r = 0; r < segments; r++) {
            for (int s = 0; s < segments; s++)
                factor[r * segments + s] =
                    open[r] && open[s] ? field->overlap[r * segments + s] : r == s;
            factor[r * segments + r] *= 1 + ridge;
        }
        if (cof_cholesky(segments, factor) || ridge > 1)
            return;
    }
}

double cof_field_borders(const cof_field *field, double *borders)
{
    double crossing = 0;
    clear(borders, field->segments * field->segments);
    for (int32_t pixel = 0; field->space->graph && pixel < field->space->pixels; pixel++) {
        cof_stencil links = cof_stencil_at(field->space->graph, pixel);
        const int32_t *label = field->labels + pixel;
        for (int32_t i = 0; i < links.length; i++)
            if (label[links.offsets[i]] != *label) {
                crossing += links.weights[i] / 2;
                if (borders)
                    borders[*label * field->segments + label[links.offsets[i]]] += links.weights[i];
            }
    }
    return crossing;
}
