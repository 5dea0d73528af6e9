#include "spatial/kdtree.h"

#include "base/numbers.h"
#include "base/random.h"

enum {
    LEAF_SIZE = 12
};

/* Node n has the children 2n + 1 and 2n + 2, which halve its range of `order`. */
typedef struct cof_kdnode {
    double split;
    int32_t axis, lowest_point;
} cof_kdnode;

static void halve(const cof_kdtree *tree, int axis, int32_t first, int32_t last, int32_t middle)
{
    int32_t *order = tree->order;
    cof_random random = {0};
    while (first < last) {
        int64_t chosen = first + cof_random_below(&random, last - first + 1);
        double pivot = tree->places[order[chosen]].at[axis];
        int32_t low = first, high = last;
        while (low <= high) {
            for (; tree->places[order[low]].at[axis] < pivot; low++) {
            }
            for (; tree->places[order[high]].at[axis] > pivot; high--) {
            }
            if (low <= high) {
                int32_t kept = order[low];
                order[low++] = order[high];
                order[high--] = kept;
            }
        }
        if (middle > high && middle < low)
            break;
        first = middle >= low ? low : first;
        last = middle <= high ? high : last;
    }
}

/* The box serves only to choose an axis, so it is measured at every third level alone. */
static int32_t build(const cof_kdtree *tree, int64_t number, int32_t first, int32_t end,
                     cof_place low, cof_place high)
{
    cof_kdnode *node = tree->nodes + number;
    node->lowest_point = INT32_MAX;
    if (end - first <= LEAF_SIZE) {
        for (int32_t i = first; i < end; i++)
            node->lowest_point = COF_MIN(node->lowest_point, tree->order[i]);
        return node->lowest_point;
    }
    int depth = 63 - __builtin_clzll((uint64_t)number + 1);
    if (depth % 3 == 0) {
        low = high = tree->places[tree->order[first]];
        for (int32_t i = first; i < end; i++)
            for (int axis = 0; axis < COF_AXES; axis++) {
                double at = tree->places[tree->order[i]].at[axis];
                low.at[axis] = COF_MIN(low.at[axis], at);
                high.at[axis] = COF_MAX(high.at[axis], at);
            }
    }
    for (int axis = 1; axis < COF_AXES; axis++)
        if (high.at[axis] - low.at[axis] > high.at[node->axis] - low.at[node->axis])
            node->axis = axis;
    int32_t middle = first + (end - first) / 2;
    halve(tree, node->axis, first, end - 1, middle);
    node->split = tree->places[tree->order[middle]].at[node->axis];
    cof_place left_high = high, right_low = low;
    left_high.at[node->axis] = right_low.at[node->axis] = node->split;
    int32_t left = build(tree, 2 * number + 1, first, middle, low, left_high);
    int32_t right = build(tree, 2 * number + 2, middle, end, right_low, high);
    return node->lowest_point = COF_MIN(left, right);
}

bool cof_kdtree_build(cof_kdtree *tree, const cof_place *places, int32_t count, cof_pool *pool)
{
    *tree = (cof_kdtree){places, count, COF_NEW(pool, int32_t, count),
                         COF_NEW(pool, cof_kdnode, 4 * cof_divide_up(count + 1, LEAF_SIZE))};
    if (!tree->order || !tree->nodes)
        return false;
    for (int32_t i = 0; i < count; i++)
        tree->order[i] = i;
    build(tree, 0, 0, count, (cof_place){{0}}, (cof_place){{0}});
    return true;
}

typedef struct search {
    const cof_kdtree *tree;
    const cof_query *query;
    int32_t *found;
    double *distances;
    int count;
    double bound;
} search;

static void offer(search *state, int32_t point)
{
    const cof_query *query = state->query;
    if (point >= query->below || point == query->except)
        return;
    double distance = cof_squared_distance(&query->place, state->tree->places + point);
    if (distance >= state->bound)
        return;
    state->count = cof_insert_nearest(point, distance, state->count, query->wanted, state->found,
                                      state->distances);
    if (state->count == query->wanted)
        state->bound = state->distances[state->count - 1];
}

/* `gaps` holds the distance from the query to the node's box along each axis. */
static void visit(search *state, int64_t number, int32_t first, int32_t end, cof_place *gaps,
                  double squared_gap)
{
    const cof_kdnode *node = state->tree->nodes + number;
    if (squared_gap >= state->bound || node->lowest_point >= state->query->below)
        return;
    if (end - first <= LEAF_SIZE) {
        for (int32_t i = first; i < end; i++)
            offer(state, state->tree->order[i]);
        return;
    }
    const int32_t limits[] = {first, first + (end - first) / 2, end};
    double gap = state->query->place.at[node->axis] - node->split, old_gap = gaps->at[node->axis];
    int near = gap >= 0, far = !near;
    visit(state, 2 * number + 1 + near, limits[near], limits[near + 1], gaps, squared_gap);
    gaps->at[node->axis] = gap;
    visit(state, 2 * number + 1 + far, limits[far], limits[far + 1], gaps,
          cof_squared_distance(gaps, &(cof_place){{0}}));
    gaps->at[node->axis] = old_gap;
}

int cof_kdtree_nearest(const cof_kdtree *tree, const cof_query *query, int32_t *found,
                       double *squared_distances)
{
    search state = {tree, query, found, squared_distances, 0, query->squared_radius};
    visit(&state, 0, 0, tree->count, &(cof_place){{0}}, 0);
    return state.count;
}
