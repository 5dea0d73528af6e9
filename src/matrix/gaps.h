/* The missing entries of a cof_data. For those of its columns, transpose it. */
#ifndef COF_MATRIX_GAPS_H
#define COF_MATRIX_GAPS_H

#include "matrix/data.h"

/** Find the patterns of NaN in both directions; cof_data_open() calls it. They take about two bytes
 *  per missing entry, and far less when lines share them. */
cof_status cof_gaps_find(cof_data *data, cof_pool *pool, const cof_job *job, cof_error *error);

/** Hide one entry in `group_count` (2 to 255), for cross-validation. Rows and columns are dealt
 *  into that many groups, and an entry counts as missing where its row's group is its column's, so
 *  there are few patterns and sparse data stays sparse. With one seed, the folds from 0 to
 *  group_count - 1 hide each entry once. `data` must not hide any yet. Unless it is large, it
 *  gets a copy of its values with zeros in place, which makes products faster. */
cof_status cof_data_hide(cof_data *data, int group_count, int fold, uint64_t seed, cof_pool *pool,
                         const cof_job *job, cof_error *error);

static inline bool cof_data_has_gaps(const cof_data *data)
{
    return data->of_rows.pattern_of || data->of_rows.group_of;
}

/** Rows that lack the same columns have the same pattern. Low numbers are the common ones. */
int64_t cof_gaps_pattern(const cof_data *data, int64_t row);

/** Each pattern from this number on belongs to at most one row. */
int64_t cof_gaps_shared_count(const cof_data *data);

/** Write the columns that a pattern lacks, and return their count. `columns` needs room
 *  for all of them. */
int64_t cof_gaps_list(const cof_data *data, int64_t pattern, int32_t *columns);

/** Turn such a list into that of the other columns, and return its length. */
int64_t cof_gaps_complement(const int32_t *listed, int64_t count, int64_t columns, int32_t *others);

#endif
