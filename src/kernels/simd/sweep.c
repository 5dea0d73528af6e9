#include "kernels/sweep.h"

#include "base/random.h"
#include "kernels/vector.h"

#include <math.h>

enum {
    MOST_VECTORS = (COF_MOST_SEGMENTS + 1) / DOUBLE_LANES
};

/* Segments dearer than the cheapest by this many temperatures get no share, and no draw. */
static const double share_limit = 7, draw_limit = 30;
/* A smaller change of shares is not worth passing on. */
static const double least_change = 0.02;

/* A pixel touches a segment that holds this weight of its neighbours: more than one of them. */
static const double least_touch = 1.05;

typedef int64_t longs __attribute__((vector_size(COF_VECTOR_BYTES)));
typedef uint64_t bits __attribute__((vector_size(COF_VECTOR_BYTES)));

COF_INLINE doubles select_doubles(longs mask, doubles if_set, doubles if_clear)
{
    return (doubles)((mask & (longs)if_set) | (~mask & (longs)if_clear));
}

COF_INLINE doubles splat(double value)
{
    return value - (doubles){0};
}

COF_INLINE doubles lane_numbers(int vector)
{
    doubles numbers = {0};
    for (int lane = 0; lane < DOUBLE_LANES; lane++)
        numbers[lane] = lane;
    return numbers + (double)(vector * DOUBLE_LANES);
}

COF_INLINE doubles lesser(doubles a, doubles b)
{
    return select_doubles((longs)(a < b), a, b);
}

COF_INLINE double least_lane(doubles value)
{
    double least = value[0];
    for (int lane = 1; lane < DOUBLE_LANES; lane++)
        least = value[lane] < least ? value[lane] : least;
    return least;
}

COF_INLINE double sum_lanes(doubles value)
{
    double sum = value[0];
    for (int lane = 1; lane < DOUBLE_LANES; lane++)
        sum += value[lane];
    return sum;
}

/* exp(-x) to 4e-6 of itself, for x in [0, 700]. */
COF_INLINE doubles decay(doubles x)
{
    const double rounder = 0x1.8p52;
    doubles shifted = rounder - x * M_LOG2E;
    doubles t = (rounder - shifted) * M_LN2 - x;
    doubles series = 1 + t * (1 + t * (0.5 + t * (1. / 6 + t * (1. / 24 + t * (1. / 120)))));
    return (doubles)((bits)series + ((bits)shifted << 52));
}

COF_INLINE void add_scaled(doubles *sums, double factor, const void *row, const int vectors)
{
    for (int v = 0; v < vectors; v++)
        sums[v] += factor * ((const doubles *)row)[v];
}

/* Two sets of sums halve the chain of dependent additions. */
COF_INLINE void signal_costs(const cof_costs *of, int32_t pixel, doubles *costs, const int vectors)
{
    const int64_t width = vectors * DOUBLE_LANES;
    const float *signals = of->signals + pixel * of->signal_stride;
    doubles odd[MOST_VECTORS];
    for (int v = 0; v < vectors; v++) {
        costs[v] = ((const doubles *)of->base)[v];
        odd[v] = (doubles){0};
    }
    int64_t i = 0;
    for (; i + 1 < of->signal_count; i += 2) {
        add_scaled(costs, signals[i], of->signal_costs + i * width, vectors);
        add_scaled(odd, signals[i + 1], of->signal_costs + (i + 1) * width, vectors);
    }
    if (i < of->signal_count)
        add_scaled(costs, signals[i], of->signal_costs + i * width, vectors);
    for (int v = 0; v < vectors; v++)
        costs[v] += odd[v];
}

COF_INLINE void all_costs(const cof_sweep *sweep, int32_t pixel, doubles *costs, const int vectors)
{
    const int64_t width = vectors * DOUBLE_LANES;
    const cof_costs *of = &sweep->costs;
    signal_costs(of, pixel, costs, vectors);
    doubles pulled[MOST_VECTORS], linked[MOST_VECTORS];
    for (int v = 0; v < vectors; v++)
        pulled[v] = linked[v] = (doubles){0};
    if (of->with_pull) {
        add_scaled(pulled, cof_stencil_at(sweep->precision, pixel).weights[0], of->own_costs,
                   vectors);
        for (int s = 0; s < of->segments; s++)
            add_scaled(pulled, sweep->pull[pixel * width + s], of->pull_costs + s * width, vectors);
    }
    if (of->smoothing > 0) {
        cof_stencil links = cof_stencil_at(sweep->graph, pixel);
        for (int32_t i = 0; i < links.length; i++)
            add_scaled(linked, links.weights[i], sweep->shares + (pixel + links.offsets[i]) * width,
                       vectors);
    }
    for (int v = 0; v < vectors; v++)
        costs[v] += pulled[v] - of->smoothing * linked[v];
    for (int v = 0; of->only_borders && of->smoothing > 0 && v < vectors; v++) {
        longs allowed = (longs)(linked[v] > least_touch) |
                        (longs)(lane_numbers(v) == (double)sweep->labels[pixel]);
        costs[v] = select_doubles(allowed, costs[v], splat(COF_CLOSED));
    }
}

COF_INLINE double least_cost(const doubles *costs, const int vectors)
{
    doubles least = costs[0];
    for (int v = 1; v < vectors; v++)
        least = lesser(costs[v], least);
    return least_lane(least);
}

COF_INLINE int first_with_cost(const doubles *costs, double cost, const int vectors)
{
    doubles first = splat(COF_MOST_SEGMENTS);
    for (int v = vectors - 1; v >= 0; v--)
        first = select_doubles((longs)(costs[v] == cost), lane_numbers(v), first);
    int segment = (int)least_lane(first);
    return segment < COF_MOST_SEGMENTS ? segment : 0;
}

/* Turn costs into probabilities. */
COF_INLINE void soften(doubles *costs, double least, double coldness, double limit,
                       const int vectors)
{
    doubles sum = {0};
    for (int v = 0; v < vectors; v++) {
        doubles excess = (costs[v] - least) * coldness;
        costs[v] =
            select_doubles((longs)(excess < limit), decay(lesser(excess, splat(limit))), splat(0));
        sum += costs[v];
    }
    double factor = 1 / sum_lanes(sum);
    for (int v = 0; v < vectors; v++)
        costs[v] *= factor;
}

COF_INLINE bool has_rival(const doubles *costs, double limit, const int vectors)
{
    doubles within = {0};
    for (int v = 0; v < vectors; v++)
        within += select_doubles((longs)(costs[v] < limit), splat(1), splat(0));
    return sum_lanes(within) > 1;
}

COF_INLINE int draw(const doubles *probabilities, int likeliest, int segments, uint64_t key)
{
    cof_random random = {key};
    double left = cof_random_uniform(&random);
    for (int segment = 0; segment < segments; segment++) {
        left -= ((const double *)probabilities)[segment];
        if (left < 0)
            return segment;
    }
    return likeliest;
}

COF_INLINE void pass_on(const cof_sweep *sweep, int32_t pixel, const doubles *change,
                        cof_changes *changes, const int vectors)
{
    const int64_t width = vectors * DOUBLE_LANES;
    const cof_costs *of = &sweep->costs;
    double diagonal = 1;
    if (sweep->precision) {
        cof_stencil row = cof_stencil_at(sweep->precision, pixel);
        double *pull = sweep->pull + pixel * width;
        diagonal = row.weights[0];
        for (int s = 0; s < of->segments; s++)
            add_scaled((doubles *)(changes->overlap + s * width), pull[s], change, vectors);
        for (int32_t i = 1; i < row.length; i++)
            add_scaled((doubles *)(pull + row.offsets[i] * width), row.weights[i], change, vectors);
    }
    add_scaled((doubles *)(changes->overlap + of->segments * width), diagonal, change, vectors);
    if (changes->signal_sums) {
        const float *signals = of->signals + pixel * of->signal_stride;
        for (int64_t i = 0; i < of->signal_count; i++)
            add_scaled((doubles *)(changes->signal_sums + i * width), signals[i], change, vectors);
    }
    if (sweep->stirred && sweep->choice != COF_CHOOSE_GIVEN) {
        cof_stencil links = cof_stencil_at(sweep->graph, pixel);
        sweep->stirred[pixel] = true;
        for (int32_t i = 0; i < links.length; i++)
            sweep->stirred[pixel + links.offsets[i]] = true;
    }
}

COF_INLINE void visit(const cof_sweep *sweep, int32_t pixel, cof_changes *changes,
                      const int vectors)
{
    double *shares = sweep->shares + (int64_t)pixel * vectors * DOUBLE_LANES;
    doubles wanted[MOST_VECTORS], change[MOST_VECTORS];
    int label = sweep->labels[pixel];
    bool is_split = false;
    if (sweep->choice == COF_CHOOSE_GIVEN) {
        label = sweep->given[pixel];
    } else {
        all_costs(sweep, pixel, wanted, vectors);
        double least = least_cost(wanted, vectors), temperature = sweep->temperature;
        /* A tie, or a gain within rounding, moves nothing. */
        if (((const double *)wanted)[label] - least > 1e-9)
            label = first_with_cost(wanted, least, vectors);
        double limit = sweep->choice == COF_CHOOSE_DRAW ? draw_limit : share_limit;
        if (sweep->choice != COF_CHOOSE_LEAST &&
            has_rival(wanted, least + limit * temperature, vectors)) {
            soften(wanted, least, 1 / temperature, limit, vectors);
            is_split = sweep->choice == COF_CHOOSE_SHARE;
            if (!is_split)
                label = draw(wanted, label, sweep->costs.segments,
                             cof_mix(sweep->draw_key + (uint64_t)pixel));
        }
    }
    if (!is_split && shares[label] == 1)
        return;
    doubles squares = {0};
    for (int v = 0; v < vectors; v++) {
        if (!is_split)
            wanted[v] =
                select_doubles((longs)(lane_numbers(v) == (double)label), splat(1), splat(0));
        change[v] = wanted[v] - ((doubles *)shares)[v];
        squares += change[v] * change[v];
    }
    if (is_split && sum_lanes(squares) < least_change * least_change)
        return;
    for (int v = 0; v < vectors; v++)
        ((doubles *)shares)[v] = wanted[v];
    changes->relabelled += label != sweep->labels[pixel];
    sweep->labels[pixel] = label;
    pass_on(sweep, pixel, change, changes, vectors);
}

COF_INLINE bool must_settle(const cof_sweep *sweep, int64_t pixel, const int vectors)
{
    return sweep->settles &&
           sweep->shares[pixel * vectors * DOUBLE_LANES + sweep->labels[pixel]] != 1;
}

COF_INLINE void sweep_pixels(const cof_sweep *sweep, const int32_t *pixels, int32_t count,
                             cof_changes *changes, const int vectors)
{
    for (int32_t i = 0; i < count; i++) {
        if (sweep->stirred) {
            if (sweep->only_stirred && !sweep->stirred[pixels[i]] &&
                !must_settle(sweep, pixels[i], vectors))
                continue;
            sweep->stirred[pixels[i]] = false;
        }
        visit(sweep, pixels[i], changes, vectors);
    }
}

COF_INLINE void find_cheapest(const cof_costs *of, int32_t first, int32_t end, int32_t *labels,
                              const int vectors)
{
    for (int32_t row = first; row < end; row++) {
        doubles costs[MOST_VECTORS];
        signal_costs(of, row, costs, vectors);
        labels[row] = first_with_cost(costs, least_cost(costs, vectors), vectors);
    }
}

COF_INLINE int any_vectors(int width)
{
    return width > DOUBLE_LANES ? width / DOUBLE_LANES : 1;
}

/* A constant number of vectors keeps a pixel's costs in registers. */
#define FOR_WIDTH(width, function, ...)                                                            \
    ((width) <= DOUBLE_LANES       ? function(__VA_ARGS__, 1)                                      \
     : (width) == 2 * DOUBLE_LANES ? function(__VA_ARGS__, 2)                                      \
     : (width) == 3 * DOUBLE_LANES ? function(__VA_ARGS__, 3)                                      \
     : (width) == 4 * DOUBLE_LANES ? function(__VA_ARGS__, 4)                                      \
     : (width) == 5 * DOUBLE_LANES ? function(__VA_ARGS__, 5)                                      \
                                   : function(__VA_ARGS__, any_vectors(width)))

/* The copies tell the compiler that no store can change the settings. */
static void sweep(const cof_sweep *settings, const int32_t *pixels, int32_t count,
                  cof_changes *changes)
{
    const cof_sweep copy = *settings;
    cof_changes sums = *changes;
    FOR_WIDTH(copy.costs.width, sweep_pixels, &copy, pixels, count, &sums);
    *changes = sums;
}

static void cheapest(const cof_costs *costs, int32_t first, int32_t end, int32_t *labels)
{
    const cof_costs copy = *costs;
    FOR_WIDTH(copy.width, find_cheapest, &copy, first, end, labels);
}

static void certainty(const cof_sweep *settings, int32_t first, int32_t end, float *probabilities)
{
    int vectors = any_vectors(settings->costs.width);
    doubles costs[MOST_VECTORS] = {0};
    for (int32_t pixel = first; pixel < end; pixel++) {
        all_costs(settings, pixel, costs, vectors);
        soften(costs, least_cost(costs, vectors), 1 / settings->temperature, draw_limit, vectors);
        probabilities[pixel] = (float)((const double *)costs)[settings->labels[pixel]];
    }
}

COF_KERNEL_TABLE(cof_sweep_kernels) = {DOUBLE_LANES, sweep, certainty, cheapest};
