/* Finding the same observations, or the same features, in different files.
 * A join fills `rows` with one entry per row of `data`: its row in `other`, or -1 if it has none.
 */
#ifndef COF_IO_JOIN_H
#define COF_IO_JOIN_H

#include "base/pool.h"
#include "cofactor/read.h"

typedef enum cof_join_key {
    COF_JOIN_BY_ID,
    COF_JOIN_BY_COORDINATES,
    COF_JOIN_BY_POSITION
} cof_join_key;

typedef struct cof_join {
    cof_join_key key;
    int64_t matched;
} cof_join;

/** "id", "coordinates" or "position". */
const char *cof_join_key_name(cof_join_key key);

/** Join by id, else by coordinates, else by position if one of the two has neither and the counts
 *  are equal. Sections are part of the key where both have them. A repeated id, and nothing in
 *  common, are errors. Of each dataset it uses path, matrix.rows, ids, points and section_names,
 *  and lines and features (for messages) where they are not NULL. Costs O(rows). */
cof_status cof_join_rows(const cof_dataset *data, const cof_dataset *other, int64_t *rows,
                         cof_join *join, cof_error *error);

/** The observations of several views, in order of first appearance. */
typedef struct cof_union {
    cof_join_key key;
    int64_t count;
    const char **ids; /**< borrowed from the views; NULL unless joined by id */
    int64_t **places; /**< places[view][row] is that row's place in the union */
} cof_union;

/** Every view must share an observation with another. The arrays are in `pool`. */
cof_status cof_join_views(const cof_dataset *const *views, int count, cof_pool *pool,
                          cof_union *joined, cof_error *error);

/** True if one of the first ids of `dataset` is a feature of `other`: a sign of a transposed file.
 */
bool cof_ids_are_features_of(const cof_dataset *dataset, const cof_dataset *other);

/** For each of the `wanted` names, its place among the `present` ones, or -1. Names that are
 *  numbers also match by value, since spreadsheets save 74.6510 as 74.651. */
cof_status cof_match_names(const char *const *wanted, int64_t wanted_count,
                           const char *const *present, int64_t present_count, int64_t *places,
                           int64_t *matched, cof_error *error);

#endif
