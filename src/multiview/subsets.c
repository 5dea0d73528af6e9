#include "multiview/subsets.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/order.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MOST_CANDIDATES = 256,
    SAMPLES_PER_FACTOR = 3 /* that a derived subset needs */
};

static uint64_t views_of(const cof_parts *parts, int64_t sample)
{
    uint64_t pattern = 0;
    for (const cof_part *part = parts->items; part < parts->items + parts->count; part++)
        pattern |= (uint64_t)(part->row_of[sample] >= 0) << part->view;
    return pattern;
}

static int64_t count_sharing(const uint64_t *patterns, int64_t samples, uint64_t subset)
{
    int64_t count = 0;
    for (int64_t sample = 0; sample < samples; sample++)
        count += (patterns[sample] & subset) == subset;
    return count;
}

static int compare_patterns(const void *a, const void *b)
{
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

/* The candidates are the commonest patterns of several views. From the one that most samples share,
 * each is taken if it brings a new view. A view that is left over stands alone. */
static void derive(uint64_t *patterns, int64_t samples, int64_t needed, cof_keyed *candidates,
                   cof_integration *fit)
{
    qsort(patterns, (size_t)samples, sizeof *patterns, compare_patterns);
    int64_t count = 0;
    for (int64_t first = 0, end = 0; first < samples; first = end) {
        while (end < samples && patterns[end] == patterns[first])
            end++;
        if (__builtin_popcountll(patterns[first]) > 1)
            candidates[count++] = (cof_keyed){(double)(first - end), first};
    }
    cof_sort_keyed(candidates, count);
    count = COF_MIN(count, MOST_CANDIDATES);
    for (int64_t i = 0; i < count; i++)
        candidates[i].key =
            -(double)count_sharing(patterns, samples, patterns[candidates[i].index]);
    cof_sort_keyed(candidates, count);
    uint64_t covered = 0;
    for (int64_t i = 0; i < count && -candidates[i].key >= (double)needed; i++)
        if (patterns[candidates[i].index] & ~covered)
            covered |= fit->subsets[fit->subset_count++] = patterns[candidates[i].index];
    for (int view = 0; view < fit->view_count; view++)
        if (!(covered >> view & 1))
            fit->subsets[fit->subset_count++] = (uint64_t)1 << view;
}

static cof_status take_given(const cof_views *views, const cof_ism_options *options, cof_pool *pool,
                             cof_integration *fit, cof_error *error)
{
    uint64_t covered = 0;
    for (; fit->subset_count < options->subset_count; fit->subset_count++) {
        uint64_t subset = options->subsets[fit->subset_count];
        if (subset == 0 || subset >> (views->count - 1) > 1)
            return COF_FAIL(error, COF_BAD_CALL, "subset %d is empty or has an unknown view",
                            fit->subset_count + 1);
        covered |= fit->subsets[fit->subset_count] = subset;
    }
    for (int view = 0; view < views->count; view++)
        if (!(covered >> view & 1))
            return COF_FAIL(error, COF_BAD_CALL, "%s is in no subset; add it to one",
                            cof_view_name(views, view, pool));
    return COF_OK;
}

cof_status cof_choose_subsets(const cof_parts *parts, const cof_views *views,
                              const cof_ism_options *options, cof_integration *fit,
                              cof_error *error)
{
    cof_pool pool = {0}, *kept = cof_owner_pool(fit);
    int most = COF_MAX(views->count, options->subset_count);
    fit->subsets = COF_NEW(kept, uint64_t, most);
    fit->subset_samples = COF_NEW(kept, int64_t, most);
    uint64_t *patterns = COF_NEW(&pool, uint64_t, parts->samples);
    cof_keyed *candidates = COF_NEW(&pool, cof_keyed, parts->samples);
    cof_status status = pool.failed || kept->failed ? COF_FAIL_MEMORY(error) : COF_OK;
    for (int64_t sample = 0; status == COF_OK && sample < parts->samples; sample++)
        patterns[sample] = views_of(parts, sample);
    int64_t needed = COF_MIN(SAMPLES_PER_FACTOR * COF_MAX(options->rank, options->embedding),
                             parts->samples / 2);
    if (status == COF_OK && options->subset_count > 0)
        status = take_given(views, options, &pool, fit, error);
    else if (status == COF_OK)
        derive(patterns, parts->samples, COF_MAX(needed, 2), candidates, fit);
    for (int i = 0; status == COF_OK && i < fit->subset_count; i++) {
        fit->subset_samples[i] = count_sharing(patterns, parts->samples, fit->subsets[i]);
        if (fit->subset_samples[i] < 2)
            status = COF_FAIL(error, COF_BAD_INPUT,
                              "fewer than 2 samples have every view of subset %d; give other "
                              "subsets, or none to have them derived",
                              i + 1);
    }
    cof_pool_free(&pool);
    return status;
}

cof_status cof_parts_of_subset(const cof_parts *parts, uint64_t subset, bool shared_only,
                               cof_pool *pool, cof_parts *chosen, cof_error *error)
{
    *chosen = (cof_parts){0, COF_NEW(pool, cof_part, parts->count), parts->samples, 0};
    int32_t *shared = COF_NEW(pool, int32_t, parts->samples);
    if (pool->failed)
        return COF_FAIL_MEMORY(error);
    for (int index = 0; index < parts->count; index++)
        if (subset >> parts->items[index].view & 1)
            cof_parts_add(chosen, parts->items[index]);
    if (!shared_only)
        return COF_OK;
    chosen->samples = 0;
    for (int64_t sample = 0; sample < parts->samples; sample++)
        if ((views_of(parts, sample) & subset) == subset)
            shared[chosen->samples++] = (int32_t)sample;
    for (cof_part *part = chosen->items; part < chosen->items + chosen->count; part++) {
        int32_t *row_of = COF_NEW(pool, int32_t, chosen->samples);
        if (!row_of)
            return COF_FAIL_MEMORY(error);
        for (int64_t i = 0; i < chosen->samples; i++)
            row_of[i] = part->row_of[shared[i]];
        part->row_of = row_of;
    }
    return COF_OK;
}
