/* Nearest-neighbour search that stays fast whatever the density of the points. */
#ifndef COF_SPATIAL_KDTREE_H
#define COF_SPATIAL_KDTREE_H

#include "base/pool.h"

enum {
    COF_AXES = 4,
    COF_MOST_NEIGHBOURS = 256
};

/** x, y, z, and a fourth axis along which sections lie far apart. */
typedef struct cof_place {
    double at[COF_AXES];
} cof_place;

static inline double cof_squared_distance(const cof_place *a, const cof_place *b)
{
    double sum = 0;
    for (int axis = 0; axis < COF_AXES; axis++)
        sum += (a->at[axis] - b->at[axis]) * (a->at[axis] - b->at[axis]);
    return sum;
}

/** Put a point in its place in a list of the nearest, pushing the last out if it is full. Returns
 *  the list's new length. */
static inline int cof_insert_nearest(int32_t point, double distance, int count, int most,
                                     int32_t *points, double *distances)
{
    count += count < most;
    int at = count - 1;
    for (; at > 0 && distances[at - 1] > distance; at--) {
        distances[at] = distances[at - 1];
        points[at] = points[at - 1];
    }
    distances[at] = distance;
    points[at] = point;
    return count;
}

typedef struct cof_kdtree {
    const cof_place *places; /**< borrowed */
    int32_t count;
    int32_t *order;
    struct cof_kdnode *nodes;
} cof_kdtree;

typedef struct cof_query {
    cof_place place;
    int wanted;
    double squared_radius; /**< only points nearer than this are found */
    int32_t below;         /**< only points with a lower number are found */
    int32_t except;        /**< a point to pass over, or -1 */
} cof_query;

/** False when out of memory. Costs O(count log count). */
bool cof_kdtree_build(cof_kdtree *tree, const cof_place *places, int32_t count, cof_pool *pool);

/** Write the nearest points, nearest first, and return how many there are. */
int cof_kdtree_nearest(const cof_kdtree *tree, const cof_query *query, int32_t *found,
                       double *squared_distances);

#endif
