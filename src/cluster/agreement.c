#include "cofactor/agreement.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/pool.h"

#include <math.h>

/* Over the groups of one partition: pairs within a group, and the sum of size * log(size). */
typedef struct group_sums {
    double pairs, size_logs;
} group_sums;

static void add_group(group_sums *sums, int64_t size)
{
    if (size > 1) {
        sums->pairs += (double)size * (double)(size - 1) / 2;
        sums->size_logs += (double)size * log((double)size);
    }
}

static cof_agreement agreement_of(int64_t count, group_sums first, group_sums second,
                                  group_sums both)
{
    group_sums all = {0};
    add_group(&all, count);
    if (first.pairs == both.pairs && second.pairs == both.pairs)
        return (cof_agreement){count, 1, 1, 1};
    double chance = first.pairs * second.pairs / all.pairs, most = (first.pairs + second.pairs) / 2;
    double entropies = 2 * all.size_logs - first.size_logs - second.size_logs;
    double shared = entropies - (all.size_logs - both.size_logs);
    return (cof_agreement){count, 1 - 2 * (most - both.pairs) / all.pairs,
                           (both.pairs - chance) / (most - chance),
                           COF_MAX(0, 2 * shared / entropies)};
}

cof_status cof_compare_labels(const int32_t *first, const int32_t *second, int64_t count,
                              cof_agreement *agreement, cof_error *error)
{
    int64_t labels = 0, compared = 0;
    for (int64_t i = 0; i < count; i++)
        labels = COF_MAX(labels, (int64_t)COF_MAX(first[i], second[i]) + 1);
    cof_pool pool = {0};
    int64_t *starts = COF_NEW(&pool, int64_t, labels + 1), *sizes = COF_NEW(&pool, int64_t, labels);
    int32_t *grouped = COF_NEW(&pool, int32_t, count);
    if (pool.failed) {
        cof_pool_free(&pool);
        return COF_FAIL_MEMORY(error);
    }
    for (int64_t i = 0; i < count; i++)
        if (first[i] >= 0 && second[i] >= 0)
            starts[first[i]]++, sizes[second[i]]++;
    group_sums of_first = {0}, of_second = {0}, of_both = {0};
    for (int64_t label = 0; label < labels; label++) {
        add_group(&of_first, starts[label]);
        add_group(&of_second, sizes[label]);
        starts[label] = compared += starts[label];
        sizes[label] = 0;
    }
    starts[labels] = compared;
    /* Grouping by the first label spares a table of all pairs of labels. */
    for (int64_t i = 0; i < count; i++)
        if (first[i] >= 0 && second[i] >= 0)
            grouped[--starts[first[i]]] = second[i];
    for (int64_t label = 0; label < labels; label++) {
        for (int64_t at = starts[label]; at < starts[label + 1]; at++)
            sizes[grouped[at]]++;
        for (int64_t at = starts[label]; at < starts[label + 1]; at++) {
            add_group(&of_both, sizes[grouped[at]]);
            sizes[grouped[at]] = 0;
        }
    }
    cof_pool_free(&pool);
    if (compared == 0)
        return COF_FAIL(error, COF_BAD_INPUT, "no item has a label on both sides");
    *agreement = agreement_of(compared, of_first, of_second, of_both);
    return COF_OK;
}
