#include "multiview/character.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/order.h"
#include "base/pool.h"
#include "matrix/view.h"

#include <math.h>

enum {
    SAMPLED_ROWS = 512,
    FEWEST_ROWS = 16,
    OCTAVES = 64,
    FEWEST_COUNTED_FEATURES = 10 /* a total over fewer is no measure of depth */
};

typedef struct tally {
    double observed, non_zero, whole;
    double octaves[OCTAVES]; /* of the positive whole numbers */
    double depths[SAMPLED_ROWS];
    int rows;
    double magnitudes[OCTAVES];    /* of all positive values; the first has those below 2 */
    double positive, pairs, leaps; /* a leap is a pair of a feature's values, twofold apart */
} tally;

static void tally_row(tally *sum, const double *values, int64_t stored, int64_t columns)
{
    double total = 0, observed = (double)columns;
    for (int64_t i = 0; i < stored; i++) {
        double value = values[i];
        observed -= isnan(value) != 0;
        sum->non_zero += fabs(value) > 0;
        if (value >= 1 && value < 0x1p62 && value == (double)(int64_t)value) {
            sum->whole++;
            sum->octaves[63 - __builtin_clzll((uint64_t)value)]++;
            total += value;
        }
    }
    sum->observed += observed;
    if (total > 0)
        sum->depths[sum->rows++] = total / observed;
}

static void tally_magnitudes(tally *sum, const double *values, const int32_t *columns,
                             int64_t stored, double *previous)
{
    for (int64_t i = 0; i < stored; i++) {
        double value = values[i], *before = &previous[columns ? columns[i] : i];
        if (!(value > 0))
            continue;
        sum->positive++;
        sum->magnitudes[63 - __builtin_clzll((uint64_t)COF_MIN(value, 0x1p62) | 1)]++;
        sum->pairs += *before > 0;
        sum->leaps += (*before > 0) & ((value > 2 * *before) | (*before > 2 * value));
        *before = value;
    }
}

static int octave_at(const double *octaves, double place)
{
    int octave = 0;
    for (double below = octaves[0]; below < place;)
        below += octaves[++octave];
    return octave;
}

/* Logarithms and percentages stay below 128, and features in mixed units seldom leap. */
static bool holds_intensities(const tally *sum)
{
    int top = octave_at(sum->magnitudes, 0.99 * sum->positive);
    return top >= 7 && top >= octave_at(sum->magnitudes, 0.5 * sum->positive) + 5 &&
           sum->leaps > 0.25 * sum->pairs;
}

static bool holds_counts(tally *sum, double zero_share)
{
    if (sum->rows == 0 || sum->whole < 0.99 * sum->non_zero)
        return false;
    int top = octave_at(sum->octaves, 0.998 * sum->whole);
    double shallow = cof_select(sum->depths, sum->rows, sum->rows / 10);
    double deep = cof_select(sum->depths, sum->rows, sum->rows - 1 - sum->rows / 10);
    return (zero_share >= 0.02 && top >= octave_at(sum->octaves, 0.5 * sum->whole) + 2) ||
           (deep >= 2 * shallow && top >= 3);
}

cof_status cof_judge_character(const cof_matrix *matrix, bool only_counts, cof_character *character,
                               cof_error *error)
{
    cof_pool pool = {0};
    double *values = COF_NEW(&pool, double, matrix->columns);
    double *previous = COF_NEW(&pool, double, matrix->columns);
    int *negatives = COF_NEW(&pool, int, matrix->columns), most_negatives = 0;
    if (pool.failed) {
        cof_pool_free(&pool);
        return COF_FAIL_MEMORY(error);
    }
    tally sum = {0};
    int64_t sampled = COF_MIN(matrix->rows, SAMPLED_ROWS);
    for (int64_t i = 0; i < sampled; i++) {
        const int32_t *columns;
        int64_t stored = cof_matrix_entries(matrix, i * matrix->rows / sampled, values, &columns);
        tally_row(&sum, values, stored, matrix->columns);
        tally_magnitudes(&sum, values, columns, stored, previous);
        for (int64_t at = 0; at < stored; at++)
            negatives[columns ? columns[at] : at] += values[at] < 0;
        if (only_counts && i >= FEWEST_ROWS && sum.whole < sum.non_zero / 2)
            break;
    }
    for (int64_t j = 0; j < matrix->columns; j++)
        most_negatives = COF_MAX(most_negatives, negatives[j]);
    cof_pool_free(&pool);
    character->has_signed_feature = most_negatives > COF_MAX(1, sampled / 4);
    character->zero_share = sum.observed > 0 ? 1 - sum.non_zero / sum.observed : 0;
    character->counts =
        matrix->columns >= FEWEST_COUNTED_FEATURES && holds_counts(&sum, character->zero_share);
    character->intensities =
        matrix->columns >= FEWEST_COUNTED_FEATURES && !character->counts && holds_intensities(&sum);
    return COF_OK;
}
