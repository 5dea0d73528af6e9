#include "multiview/rotation.h"

#include "base/error.h"
#include "matrix/lapack.h"

#include <math.h>
#include <string.h>

enum {
    MEMORY = 8, /* of L-BFGS */
    MOST_STEPS = 40,
    MOST_HALVINGS = 20
};

/* Of a step, in nats for each sample, feature and factor. */
static const double least_gain = 1e-9;

/* All matrices are width x width. */
typedef struct rotation {
    const cof_posterior *posterior;
    int width, size;
    double lines;           /* samples and features */
    double *scores, *views; /* their moments */
    double *inverse;        /* (R R')^-1 */
    double *dual;           /* R^-T */
    double *first, *second; /* room */
    double log_determinant; /* of R */
} rotation;

static void multiply(const rotation *work, const double *a, cof_orientation of_a, const double *b,
                     cof_orientation of_b, double *product)
{
    cof_multiply(work->width, work->width, work->width, a, of_a, b, of_b, product);
}

static void unpack(int width, const double *packed, double *matrix)
{
    for (int i = 0; i < width; i++)
        for (int j = 0; j < width; j++)
            matrix[i * width + j] = packed[cof_packed_index(i, j)];
}

/* Minus the bound, per line: tr(R^-1 ZZ R^-T) / 2 - (D - N) log |R| + the sum over views and
 * columns r of D_m log(r' WW_m r) / 2. */
static double cost(rotation *work, const double *basis, double *gradient)
{
    int width = work->width;
    multiply(work, basis, COF_AS_IS, basis, COF_TRANSPOSED, work->inverse);
    if (!cof_cholesky(width, work->inverse))
        return INFINITY;
    work->log_determinant = cof_cholesky_log_determinant(width, work->inverse) / 2;
    cof_cholesky_invert(width, work->inverse);
    multiply(work, work->inverse, COF_AS_IS, basis, COF_AS_IS, work->dual);
    multiply(work, work->inverse, COF_AS_IS, work->scores, COF_AS_IS, work->first);
    multiply(work, work->first, COF_AS_IS, work->dual, COF_AS_IS, gradient);
    double excess = work->lines - 2 * (double)work->posterior->scores.lines;
    double value =
        cof_dot(work->inverse, work->scores, work->size) / 2 - excess * work->log_determinant;
    for (int at = 0; at < work->size; at++)
        gradient[at] = -gradient[at] - excess * work->dual[at];
    for (int v = 0; v < work->posterior->view_count; v++) {
        double count = work->posterior->views[v].data->used_count;
        multiply(work, work->views + v * work->size, COF_AS_IS, basis, COF_AS_IS, work->first);
        for (int k = 0; k < width; k++) {
            double squares = 0;
            for (int at = k; at < work->size; at += width)
                squares += basis[at] * work->first[at];
            value += count / 2 * log(squares);
            for (int at = k; at < work->size; at += width)
                gradient[at] += count / squares * work->first[at];
        }
    }
    for (int at = 0; at < work->size; at++)
        gradient[at] /= work->lines;
    return isfinite(value) ? value / work->lines : INFINITY;
}

typedef struct search {
    int size, remembered;
    double *point, *gradient, *trial, *trial_gradient, *direction;
    double *moves, *changes; /* MEMORY of each, in a ring */
} search;

static void add_multiple(const search *state, double factor, const double *vector)
{
    for (int at = 0; at < state->size; at++)
        state->direction[at] += factor * vector[at];
}

static void find_direction(const search *state)
{
    int size = state->size, oldest = COF_MAX(state->remembered - MEMORY, 0);
    double shares[MEMORY], curvatures[MEMORY];
    for (int at = 0; at < size; at++)
        state->direction[at] = -state->gradient[at];
    double scale = 1 / fmax(1, 2 * sqrt(cof_dot(state->gradient, state->gradient, size)));
    for (int step = state->remembered - 1; step >= oldest; step--) {
        int i = step % MEMORY;
        const double *move = state->moves + i * size, *change = state->changes + i * size;
        curvatures[i] = cof_dot(move, change, size);
        shares[i] = cof_dot(move, state->direction, size) / curvatures[i];
        add_multiple(state, -shares[i], change);
        if (step == state->remembered - 1)
            scale = curvatures[i] / cof_dot(change, change, size);
    }
    add_multiple(state, scale - 1, state->direction);
    for (int step = oldest; step < state->remembered; step++) {
        int i = step % MEMORY;
        double share = cof_dot(state->changes + i * size, state->direction, size) / curvatures[i];
        add_multiple(state, shares[i] - share, state->moves + i * size);
    }
}

static void accept_trial(search *state)
{
    int size = state->size, slot = state->remembered % MEMORY * size;
    double curvature = 0;
    for (int at = 0; at < size; at++)
        curvature += (state->trial[at] - state->point[at]) *
                     (state->trial_gradient[at] - state->gradient[at]);
    for (int at = 0; curvature > 0 && at < size; at++) {
        state->moves[slot + at] = state->trial[at] - state->point[at];
        state->changes[slot + at] = state->trial_gradient[at] - state->gradient[at];
    }
    state->remembered += curvature > 0;
    memcpy(state->point, state->trial, (size_t)size * sizeof(double));
    memcpy(state->gradient, state->trial_gradient, (size_t)size * sizeof(double));
}

/* L-BFGS with backtracking, from the identity. */
static void minimize(rotation *work, search *state)
{
    for (int k = 0; k < work->width; k++)
        state->point[k * work->width + k] = 1;
    double value = cost(work, state->point, state->gradient), gain = isfinite(value) ? INFINITY : 0;
    for (int step = 0; step < MOST_STEPS && gain > least_gain * work->width; step++) {
        find_direction(state);
        double slope = cof_dot(state->gradient, state->direction, state->size);
        gain = 0;
        for (int halving = 0; halving < MOST_HALVINGS && gain == 0 && slope < 0; halving++) {
            double length = ldexp(1, -halving);
            for (int at = 0; at < state->size; at++)
                state->trial[at] = state->point[at] + length * state->direction[at];
            double reached = cost(work, state->trial, state->trial_gradient);
            gain = reached < value + 1e-4 * length * slope ? value - reached : 0;
        }
        if (gain > 0)
            accept_trial(state);
        value -= gain;
    }
    (void)cost(work, state->point, state->gradient);
}

/* packed = T' packed T. */
static void transform_packed(const rotation *work, const double *transform, double *packed)
{
    unpack(work->width, packed, work->first);
    multiply(work, work->first, COF_AS_IS, transform, COF_AS_IS, work->second);
    multiply(work, transform, COF_TRANSPOSED, work->second, COF_AS_IS, work->first);
    for (int i = 0; i < work->width; i++)
        for (int j = 0; j <= i; j++)
            packed[cof_packed_index(i, j)] = work->first[i * work->width + j];
}

/* The same change is linear in the packed entries, so one product makes it for all features. */
static cof_status transform_grams(const rotation *work, cof_skinny grams, cof_pool *pool,
                                  cof_error *error)
{
    int size = grams.width = cof_packed_size(work->width);
    double *map = COF_NEW(pool, double, (int64_t)size *size);
    if (!map)
        return COF_FAIL_MEMORY(error);
    for (int64_t p = 0; p < size; p++) {
        map[p * size + p] = 1;
        transform_packed(work, work->dual, map + p * size);
    }
    cof_status status = cof_skinny_mix(&grams, map, work->posterior->job, &grams, error);
    cof_pool_release(pool, map);
    return status;
}

static cof_status apply_to_view(const rotation *work, const double *basis, cof_posterior_view *view,
                                cof_pool *pool, cof_error *error)
{
    cof_side *loadings = &view->loadings;
    transform_packed(work, basis, loadings->moments);
    transform_packed(work, work->dual, view->of_samples.sum);
    loadings->entropy += view->data->used_count * work->log_determinant;
    double *pulls =
        cof_pool_copy(pool, loadings->pulls, work->width * loadings->stride, sizeof *pulls);
    if (!pulls)
        return COF_FAIL_MEMORY(error);
    cof_multiply(work->width, work->width, (int)loadings->stride, work->dual, COF_TRANSPOSED, pulls,
                 COF_AS_IS, loadings->pulls);
    cof_pool_release(pool, pulls);
    return view->data->gaps ? transform_grams(work, view->of_features.seen, pool, error) : COF_OK;
}

cof_status cof_rotate(cof_posterior *posterior, cof_error *error)
{
    cof_pool pool = {0};
    int width = posterior->width, size = width * width;
    double *room =
        COF_NEW(&pool, double, (int64_t)(10 + 2 * MEMORY + posterior->view_count) * size);
    if (!room)
        return COF_FAIL_MEMORY(error);
    search state = {size,
                    .point = room,
                    .gradient = room + size,
                    .trial = room + 2 * size,
                    .trial_gradient = room + 3 * size,
                    .direction = room + 4 * size,
                    .moves = room + 5 * size,
                    .changes = room + (5 + MEMORY) * size};
    room = state.changes + MEMORY * size;
    rotation work = {posterior,
                     width,
                     size,
                     .lines = (double)posterior->scores.lines,
                     .scores = room,
                     .inverse = room + size,
                     .dual = room + 2 * size,
                     .first = room + 3 * size,
                     .second = room + 4 * size,
                     .views = room + 5 * size};
    unpack(width, posterior->scores.moments, work.scores);
    for (int v = 0; v < posterior->view_count; v++) {
        unpack(width, posterior->views[v].loadings.moments, work.views + v * size);
        work.lines += posterior->views[v].data->used_count;
    }
    minimize(&work, &state);
    transform_packed(&work, work.dual, posterior->scores.moments);
    posterior->scores.entropy -= (double)posterior->scores.lines * work.log_determinant;
    cof_status status = COF_OK;
    for (int v = 0; status == COF_OK && v < posterior->view_count; v++)
        status = apply_to_view(&work, state.point, &posterior->views[v], &pool, error);
    cof_pool_free(&pool);
    return status;
}
