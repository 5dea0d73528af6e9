#include "cocluster/search.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/order.h"
#include "base/random.h"
#include "base/tasks.h"
#include "cluster/kmeans.h"
#include "cocluster/fit.h"

#include <math.h>
#include <string.h>

enum {
    SEED_SCALES = 4,
    SEED_SAMPLE = 2000,
    SEED_ITERATIONS = 15,
    SWEEPS_PER_MERGE = 4,
    LAST_SWEEPS = 12,
    SETTLING_SWEEPS = 20,
    CROSSES_AT_ONCE = 2
};

/* How often the signals are averaged again for the seeds of each scale. */
static const int averaging_rounds[SEED_SCALES] = {0, 2, 5, 10};

static int64_t slot_of(const cof_descents *of, int start, int segments)
{
    return (int64_t)start * (of->most - of->fewest + 1) + segments - of->fewest;
}

double cof_descent_objective(const cof_descents *descents, int start, int segments)
{
    return descents->objectives[slot_of(descents, start, segments)];
}

void cof_descent_labels(const cof_descents *descents, int start, int segments, int32_t *labels)
{
    cof_unpack_labels(descents->labels + slot_of(descents, start, segments) * descents->pixels,
                      descents->pixels, labels);
}

int cof_best_descent(const cof_descents *descents, int segments)
{
    int best = 0;
    for (int start = 1; start < descents->starts; start++)
        if (cof_descent_objective(descents, start, segments) <
            cof_descent_objective(descents, best, segments))
            best = start;
    return best;
}

static int surplus_count(const cof_descents *of)
{
    int extra = of->fewest == of->most ? of->most : of->most / 3;
    return COF_MIN(COF_MIN(of->most + COF_MIN(extra, 16), COF_MOST_SEGMENTS), of->pixels);
}

/* `labels` begins as the surplus segments, and is then used as room. */
static cof_status merge_down(const cof_descents *into, int start, const cof_signals *signals,
                             int segments, int32_t *labels, cof_job *job, cof_error *error)
{
    cof_pool pool = {0};
    cof_mixture mixture;
    cof_mixture_new(&mixture, signals, segments, &pool, job);
    if (pool.failed) {
        cof_pool_free(&pool);
        return COF_FAIL_MEMORY(error);
    }
    cof_mixture_start(&mixture, segments, labels);
    for (;; segments--) {
        bool is_kept = segments <= into->most;
        memcpy(labels, mixture.field.labels, (size_t)into->pixels * sizeof *labels);
        cof_mixture_anneal(&mixture, segments == into->fewest ? LAST_SWEEPS : SWEEPS_PER_MERGE);
        if (segments == into->fewest)
            cof_mixture_settle(&mixture, SETTLING_SWEEPS);
        cof_mixture_restore(&mixture, labels, COF_MIN(segments, into->most));
        if (is_kept) {
            int64_t slot = slot_of(into, start, segments);
            into->objectives[slot] = cof_mixture_count(&mixture) == segments
                                         ? cof_mixture_objective(&mixture)
                                         : INFINITY;
            cof_pack_labels(mixture.field.labels, into->pixels, into->labels + slot * into->pixels);
        }
        if (segments == into->fewest || !cof_job_continues(job, "segmenting", -1))
            break;
        cof_mixture_merge(&mixture);
    }
    cof_pool_free(&pool);
    return COF_OK;
}

typedef struct seeding {
    const cof_descents *into;
    const cof_signals *signals;
    cof_skinny scales[SEED_SCALES];
} seeding;

static cof_status descend_from_seeds(void *context, int start, cof_job *job, cof_error *error)
{
    const seeding *of = context;
    cof_pool pool = {0};
    int32_t *labels = COF_NEW(&pool, int32_t, of->into->pixels);
    if (!labels)
        return COF_FAIL_MEMORY(error);
    cof_kmeans_plan plan = {surplus_count(of->into), 1, SEED_ITERATIONS,
                            cof_random_stream(job->run.seed, start).state, SEED_SAMPLE};
    cof_status status = cof_kmeans(of->scales + start % SEED_SCALES, &plan, labels, job, error);
    if (status == COF_OK)
        status = merge_down(of->into, start, of->signals, plan.clusters, labels, job, error);
    cof_pool_free(&pool);
    return status;
}

static bool make_room(cof_descents *descents, cof_pool *pool)
{
    int64_t slots = slot_of(descents, descents->starts, descents->fewest);
    descents->objectives = COF_NEW(pool, double, slots);
    descents->labels = COF_NEW(pool, uint8_t, (slots * descents->pixels));
    return !pool->failed;
}

cof_status cof_descend(cof_descents *descents, const cof_neighbourhoods *seeds,
                       const cof_signals *signals, cof_pool *pool, cof_job *job, cof_error *error)
{
    const cof_skinny *blended = &seeds->blended;
    cof_pool scratch = {0};
    seeding of = {descents, signals, {*blended}};
    cof_skinny spare = cof_skinny_new(&scratch, blended->rows, blended->width);
    for (int scale = 1; scale < COF_MIN(SEED_SCALES, descents->starts); scale++) {
        of.scales[scale] = cof_skinny_new(&scratch, blended->rows, blended->width);
        if (scratch.failed)
            break;
        cof_skinny_copy(of.scales + scale - 1, of.scales + scale);
        for (int round = averaging_rounds[scale - 1]; round < averaging_rounds[scale]; round++) {
            cof_skinny before = of.scales[scale];
            cof_rows_blend(&before, signals->space->graph, INFINITY, &spare, job);
            of.scales[scale] = spare;
            spare = before;
        }
    }
    descents->pixels = signals->space->pixels;
    cof_status status = scratch.failed || !make_room(descents, pool)
                            ? COF_FAIL_MEMORY(error)
                            : cof_run_tasks(descend_from_seeds, &of, descents->starts, false,
                                            "segmenting", job, error);
    cof_pool_free(&scratch);
    return status;
}

typedef struct crossing {
    const cof_descents *parents, *children;
    const cof_signals *signals;
    const int32_t *best;
    const cof_keyed *partners;
} crossing;

/* Cut the best segments where the partner's borders run, keeping the largest pieces. A piece that
 * is not kept stays with the largest one of its segment. Returns the number of pieces. */
static int cut_into_pieces(const crossing *of, int32_t *labels, cof_keyed *pieces, int32_t *numbers)
{
    int segments = of->parents->most, count = segments;
    for (int i = 0; i < segments * segments; i++)
        pieces[i] = (cof_keyed){0, i};
    for (int32_t pixel = 0; pixel < of->parents->pixels; pixel++)
        pieces[labels[pixel] += of->best[pixel] * segments].key--;
    cof_sort_keyed(pieces, segments * segments);
    bool has_largest[COF_MOST_SEGMENTS] = {0};
    for (const cof_keyed *piece = pieces; piece < pieces + segments * segments; piece++) {
        int segment = (int)piece->index / segments;
        bool is_new = has_largest[segment] && count < surplus_count(of->parents) &&
                      -piece->key > 1e-3 * of->parents->pixels;
        numbers[piece->index] = is_new ? count++ : segment;
        has_largest[segment] = true;
    }
    for (int32_t pixel = 0; pixel < of->parents->pixels; pixel++)
        labels[pixel] = numbers[labels[pixel]];
    return count;
}

static cof_status descend_from_cross(void *context, int child, cof_job *job, cof_error *error)
{
    const crossing *of = context;
    int segments = of->parents->most;
    cof_pool pool = {0};
    int32_t *labels = COF_NEW(&pool, int32_t, of->parents->pixels);
    int32_t *numbers = COF_NEW(&pool, int32_t, (segments * segments));
    cof_keyed *pieces = COF_NEW(&pool, cof_keyed, (segments * segments));
    cof_status status = pool.failed ? COF_FAIL_MEMORY(error) : COF_OK;
    if (status == COF_OK) {
        cof_descent_labels(of->parents, (int)of->partners[child].index, segments, labels);
        int count = cut_into_pieces(of, labels, pieces, numbers);
        status = merge_down(of->children, child, of->signals, count, labels, job, error);
    }
    cof_pool_free(&pool);
    return status;
}

cof_status cof_cross_descents(const cof_descents *descents, const cof_signals *signals,
                              int32_t *labels, cof_job *job, cof_error *error)
{
    cof_pool pool = {0};
    int segments = descents->most;
    cof_descents children = *descents;
    children.starts = CROSSES_AT_ONCE;
    cof_keyed *ranking = COF_NEW(&pool, cof_keyed, descents->starts);
    if (!make_room(&children, &pool)) {
        cof_pool_free(&pool);
        return COF_FAIL_MEMORY(error);
    }
    for (int start = 0; start < descents->starts; start++)
        ranking[start] = (cof_keyed){cof_descent_objective(descents, start, segments), start};
    cof_sort_keyed(ranking, descents->starts);
    cof_descent_labels(descents, (int)ranking[0].index, segments, labels);
    double least = ranking[0].key;
    cof_status status = COF_OK;
    for (int next = 1; status == COF_OK && next + children.starts <= descents->starts;
         next += children.starts) {
        crossing of = {descents, &children, signals, labels, ranking + next};
        status = cof_run_tasks(descend_from_cross, &of, children.starts, false, "segmenting", job,
                               error);
        int best = cof_best_descent(&children, segments);
        if (status == COF_OK && children.objectives[best] < least) {
            least = children.objectives[best];
            cof_descent_labels(&children, best, segments, labels);
        }
    }

    cof_pool_free(&pool);
    return status;
}
