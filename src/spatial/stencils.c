#include "spatial/stencils.h"

#include "base/error.h"
#include "base/numbers.h"

#include <omp.h>
#include <string.h>

enum {
    POINTS_PER_PIECE = 2048
};

/* The stencils of consecutive points, made by one thread. */
typedef struct piece {
    cof_pool pool;
    int32_t count;
    int64_t length, capacity;
    int32_t *offsets;
    double *weights;
} piece;

static bool make_room(piece *part, int32_t longest)
{
    if (part->length + longest > part->capacity || !part->offsets) {
        part->capacity = 2 * part->capacity + longest + 1024;
        part->offsets =
            cof_pool_resize(&part->pool, part->offsets, part->capacity, sizeof(int32_t));
        part->weights = cof_pool_resize(&part->pool, part->weights, part->capacity, sizeof(double));
    }
    return !part->pool.failed;
}

/* `lengths` gets each new stencil's length, and -1 where a point repeats the one before. */
static void make_piece(piece *part, int32_t first, int32_t end, const cof_stencil_maker *maker,
                       int32_t *marks, int32_t *lengths)
{
    int32_t length = 0;
    for (int32_t point = first; point < end && make_room(part, maker->longest); point++) {
        int32_t *offsets = part->offsets + part->length;
        double *weights = part->weights + part->length;
        cof_stencil previous = {length, offsets - length, weights - length};
        if (point > first && maker->repeats && maker->repeats(maker->context, point, previous)) {
            lengths[point] = -1;
            continue;
        }
        lengths[point] = length = maker->make(maker->context, point, marks, offsets, weights);
        part->length += length;
        part->count++;
    }
}

static bool join_pieces(cof_stencils *stencils, int32_t points, piece *pieces, int piece_count,
                        cof_pool *pool)
{
    int64_t length = 0;
    for (int i = 0; i < piece_count; i++) {
        if (pieces[i].pool.failed)
            return false;
        stencils->count += pieces[i].count;
        length += pieces[i].length;
    }
    stencils->first_point = COF_NEW(pool, int32_t, stencils->count);
    stencils->starts = COF_NEW(pool, int64_t, stencils->count + 1);
    stencils->offsets = COF_NEW(pool, int32_t, length);
    stencils->weights = COF_NEW(pool, double, length);
    if (pool->failed)
        return false;
    for (int32_t point = 0, number = -1; point < points; point++) {
        if (stencils->of_point[point] >= 0) {
            stencils->first_point[++number] = point;
            stencils->starts[number + 1] = stencils->starts[number] + stencils->of_point[point];
        }
        stencils->of_point[point] = number;
    }
    length = 0;
    for (piece *part = pieces; part < pieces + piece_count; length += part++->length) {
        memcpy(stencils->offsets + length, part->offsets, (size_t)part->length * sizeof(int32_t));
        memcpy(stencils->weights + length, part->weights, (size_t)part->length * sizeof(double));
        cof_pool_free(&part->pool);
    }
    return true;
}

cof_status cof_make_stencils(cof_stencils *stencils, int32_t points, const cof_stencil_maker *maker,
                             cof_pool *pool, cof_job *job, cof_error *error)
{
    cof_pool scratch = {0};
    int piece_count = (int)cof_divide_up(points, POINTS_PER_PIECE);
    int64_t mark_count = maker->needs_marks ? points : 0;
    *stencils = (cof_stencils){.of_point = COF_NEW(pool, int32_t, points)};
    piece *pieces = COF_NEW(&scratch, piece, piece_count);
    int32_t *marks = COF_NEW(&scratch, int32_t, (mark_count * job->threads));
    if (!stencils->of_point || scratch.failed) {
        cof_pool_free(&scratch);
        return COF_FAIL_MEMORY(error);
    }
#pragma omp parallel for num_threads(job->threads) schedule(dynamic) if (piece_count > 1)
    for (int i = 0; i < piece_count; i++) {
        int32_t first = i * POINTS_PER_PIECE;
        if (cof_job_continues(job, "linking neighbours", (double)i / piece_count))
            make_piece(pieces + i, first, first + COF_MIN(POINTS_PER_PIECE, points - first), maker,
                       marks + mark_count * omp_get_thread_num(), stencils->of_point);
    }
    cof_status status = cof_job_status(job, error);
    if (status == COF_OK && !join_pieces(stencils, points, pieces, piece_count, pool))
        status = COF_FAIL_MEMORY(error);
    for (int i = 0; i < piece_count; i++)
        cof_pool_free(&pieces[i].pool);
    cof_pool_free(&scratch);
    return status;
}

typedef struct neighbour_search {
    const cof_layout *layout;
    int wanted;
    double squared_radius;
    bool only_earlier;
    double gapless_sum; /* of the squared distances on a lattice without holes */
} neighbour_search;

static double sum_on_gapless_lattice(const neighbour_search *search)
{
    int reach = 13, depth = search->layout->dimensions == 3 ? reach : 0, left = search->wanted;
    int shells[3 * 13 * 13 + 1] = {0};
    for (int z = -depth; z <= depth; z++)
        for (int y = -reach; y <= reach; y++)
            for (int x = -reach; x <= reach; x++)
                shells[x * x + y * y + z * z]++;
    double sum = 0;
    for (int distance = 1; distance < COF_LENGTH(shells) && left > 0; distance++) {
        int taken = COF_MIN(left, shells[distance] / (search->only_earlier ? 2 : 1));
        sum += taken * distance;
        left -= taken;
    }
    return sum;
}

/* No search can beat a stencil without holes, so it only needs to fit the new point. */
static bool nearest_repeat(const void *context, int32_t point, cof_stencil previous)
{
    const neighbour_search *search = context;
    const cof_place *here = search->layout->places + point;
    if (!search->layout->is_lattice || previous.length < search->wanted)
        return false;
    double sum = 0;
    for (int32_t i = 0; i < previous.length; i++) {
        int32_t offset = previous.offsets[i];
        if (offset >= search->layout->count - point)
            return false;
        for (int axis = 0; axis < COF_AXES; axis++)
            if (here[offset].at[axis] - here[0].at[axis] !=
                here[offset - 1].at[axis] - here[-1].at[axis])
                return false;
        sum += previous.weights[i];
    }
    return sum == search->gapless_sum;
}

static int32_t make_nearest(const void *context, int32_t point, int32_t *marks, int32_t *offsets,
                            double *weights)
{
    (void)marks;
    const neighbour_search *search = context;
    const cof_layout *layout = search->layout;
    cof_query query = {layout->places[point], search->wanted, search->squared_radius,
                       search->only_earlier ? point : layout->count, point};
    int found = cof_kdtree_nearest(&layout->tree, &query, offsets, weights);
    for (int i = 0; i < found; i++)
        offsets[i] -= point;
    return found;
}

cof_status cof_nearest_stencils(cof_stencils *nearest, const cof_layout *layout, int wanted,
                                double radius, bool only_earlier, cof_pool *pool, cof_job *job,
                                cof_error *error)
{
    neighbour_search search = {layout, wanted, radius * radius, only_earlier, 0};
    search.gapless_sum = sum_on_gapless_lattice(&search);
    cof_stencil_maker maker = {nearest_repeat, make_nearest, &search, wanted, false};
    return cof_make_stencils(nearest, layout->count, &maker, pool, job, error);
}

bool cof_stencil_sources(cof_sources *sources, const cof_stencils *stencils, int32_t points,
                         cof_pool *pool)
{
    int64_t *starts = sources->starts = COF_NEW(pool, int64_t, points + 1);
    if (!starts)
        return false;
    for (int32_t point = 0; point < points; point++) {
        cof_stencil stencil = cof_stencil_at(stencils, point);
        for (int32_t i = 0; i < stencil.length; i++)
            starts[point + stencil.offsets[i]]++;
    }
    sources->most = (int32_t)starts[0];
    for (int32_t point = 1; point <= points; point++) {
        sources->most = COF_MAX(sources->most, (int32_t)starts[point]);
        starts[point] += starts[point - 1];
    }
    sources->points = COF_NEW(pool, int32_t, starts[points]);
    sources->positions = COF_NEW(pool, uint8_t, starts[points]);
    if (pool->failed)
        return false;
    for (int32_t point = points - 1; point >= 0; point--) {
        cof_stencil stencil = cof_stencil_at(stencils, point);
        for (int32_t i = 0; i < stencil.length; i++) {
            int64_t at = --starts[point + stencil.offsets[i]];
            sources->points[at] = point;
            sources->positions[at] = (uint8_t)i;
        }
    }
    return true;
}

bool cof_sources_repeat(const cof_sources *sources, const cof_stencils *stencils, int32_t point)
{
    const int64_t *start = sources->starts + point;
    int64_t count = start[1] - start[0];
    if (stencils->of_point[point] != stencils->of_point[point - 1] || count != start[0] - start[-1])
        return false;
    for (int64_t at = start[0]; at < start[1]; at++) {
        int32_t source = sources->points[at], before = sources->points[at - count];
        if (source != before + 1 || stencils->of_point[source] != stencils->of_point[before])
            return false;
    }
    return true;
}
