#include "workflow/slice_budget.h"

#include "base/error.h"
#include "base/numbers.h"
#include "cofactor/views.h"
#include "factor/slice_sample.h"
#include "matrix/moments.h"
#include "multiview/merge.h"

#include <inttypes.h>
#include <math.h>

enum {
    USUAL_SLICE = 32 << 20, /* bytes */
    FEWEST_SLICES = 4,
    MOST_USUAL_SLICES = 1024,
    SLICES_PER_BUDGET = 8,
    PROGRAM_BYTES = 20 << 20,  /* code, libraries and buffers */
    RESERVED_BYTES = 210 << 20 /* the same in address space */
};

static int usual_count(const cof_slice_inputs *inputs)
{
    const cof_slicing *slicing = inputs->slicing;
    int64_t most = 0;
    for (int file = 0; file < slicing->path_count; file++)
        most = COF_MAX(most, inputs->facts[file].stored);
    double bytes = (double)most * (inputs->facts->sparse ? 8 : 4), files = slicing->path_count;
    double wanted =
        fmin(fmax(bytes / USUAL_SLICE, FEWEST_SLICES / files), MOST_USUAL_SLICES / files);
    if (slicing->memory > 0)
        wanted = fmax(wanted, SLICES_PER_BUDGET * bytes / (double)slicing->memory);
    double each = exp2(ceil(log2(fmax(wanted, 1))));
    return (int)fmin(fmax(each, ceil(slicing->team->size / files)), COF_MAX_SLICES / files);
}

cof_status cof_count_slices(const cof_slice_inputs *inputs, int *count, cof_error *error)
{
    const cof_slicing *slicing = inputs->slicing;
    int files = slicing->path_count, shortest = 0, side = inputs->of_features;
    for (int file = 0; file < files; file++)
        shortest =
            inputs->facts[file].sizes[side] < inputs->facts[shortest].sizes[side] ? file : shortest;
    int64_t lines = inputs->facts[shortest].sizes[side];
    *count = slicing->count == COF_AUTO ? files * (int)COF_MIN(usual_count(inputs), lines)
                                        : slicing->count;
    if (*count % files != 0)
        return COF_FAIL(error, COF_BAD_CALL,
                        "each of the %d inputs is cut into the same number of slices, so --slices "
                        "must be a multiple of %d",
                        files, files);
    if (*count / files > lines)
        return COF_FAIL(
            error, COF_BAD_INPUT, "%s: its %" PRId64 " %s cannot make %d slices; lower --slices",
            slicing->paths[shortest], lines, side ? "features" : "observations", *count / files);
    if (slicing->refine == 0 && *count > COF_MAX_VIEWS)
        return COF_FAIL(error, COF_BAD_CALL,
                        "--refine 0 merges at most %d slices, and there are %d", COF_MAX_VIEWS,
                        *count);
    return COF_OK;
}

/* Bytes. */
typedef struct need {
    double common, each_slice;
} need;

static double name_bytes(const cof_slice_inputs *inputs)
{
    double bytes = 0;
    for (int file = 0; file < inputs->slicing->path_count; file++) {
        const cof_input_facts *facts = &inputs->facts[file];
        if (inputs->datasets[file] || inputs->slicing->team->member == 0)
            bytes +=
                2 * (double)facts->name_bytes + 24.0 * facts->dimensions * (double)facts->sizes[0];
    }
    return bytes;
}

static cof_status allow(cof_slice_store *store, const need *stages, int count, cof_error *error)
{
    cof_slices *slices = &store->slices;
    double budget = (double)store->inputs->slicing->memory, least = 0, most_common = 0;
    slices->at_once = COF_MAX(slices->own, 1);
    if (budget == 0)
        return COF_OK;
    double lasting = name_bytes(store->inputs) +
                     (slices->sparse ? 24.0 * (double)slices->bounds[slices->own] : 0);
    double room = budget - fmin(PROGRAM_BYTES, budget / 3) - lasting;
    double mappable = fmin(room, cof_memory_cap() - RESERVED_BYTES - lasting);
    for (const need *stage = stages; stage < stages + count; stage++) {
        least = fmax(least, stage->common + stage->each_slice);
        most_common = fmax(most_common, stage->common);
        if (stage->each_slice > 0)
            slices->at_once =
                (int)fmax(fmin(slices->at_once, (mappable - stage->common) / stage->each_slice), 1);
    }
    if (least <= room)
        return COF_OK;
    least += lasting;
    return COF_FAIL(error, COF_NO_MEMORY,
                    "--memory is too small for this run, which needs %.0fM; raise it, or %s",
                    ceil((least + fmin(PROGRAM_BYTES, least / 2)) / (1 << 20)),
                    most_common < room ? "give more --slices"
                                       : "give a low --rank: the factors must fit in memory");
}

static double tree_terms(const cof_slices *slices)
{
    return 2 + log2(COF_MAX(slices->own, 1));
}

/* A slice may be open beside its copy, or beside lists of its gaps. */
static need to_load(const cof_slice_store *store, cof_slice_work work)
{
    const cof_slices *slices = &store->slices;
    double lines = (double)slices->whole.rows, width = (double)slices->whole.columns;
    double moments = work.preprocesses ? sizeof(cof_moments) : 0;
    double copies = work.exact ? 3 : work.preprocesses ? 2 : 1.25;
    return (need){moments * (2 * (lines + width) + tree_terms(slices) * width),
                  copies * (double)store->largest + 3 * moments * width};
}

static double sample_bytes(const cof_slices *slices, double share, double per_line)
{
    double lines = share * (double)slices->whole.rows + (double)slices->whole.columns;
    return share > 0
               ? (slices->sparse ? 16 : 12) * share * (double)slices->stored + per_line * lines
               : 0;
}

cof_status cof_budget_slices(cof_slice_store *store, cof_slice_work work, cof_error *error)
{
    const cof_slices *slices = &store->slices;
    int rank = COF_MAX(work.rank, 1);
    bool has_gaps = slices->whole.missing_count > 0, leads = slices->team->member == 0;
    double row = 4.0 * cof_skinny_stride(rank), shared = row * (double)slices->whole.columns;
    double own = row * (double)slices->bounds[slices->own], factors = own + 2 * shared;
    double slice = (double)store->largest * (has_gaps ? 1.5 : 1),
           term = shared * (has_gaps ? 1 + rank : 1);
    double views = cof_merged_count(slices, store->inputs->slicing->refine == 0, rank);
    double local_fit =
        (8 + 160.0 / cof_skinny_stride(rank)) * (own / COF_MAX(slices->own, 1) + shared);
    double result = (double)(slices->whole.rows + slices->whole.columns) * (row + 16.0 * rank + 32);
    need stages[] = {
        work.is_loaded ? (need){0} : to_load(store, work),
        {work.rank == COF_AUTO
             ? sample_bytes(slices, cof_slices_sample_share(slices), 40.0 * work.max_rank)
             : 0,
         0},
        {factors + sample_bytes(slices, cof_slices_challenge_share(slices, rank), 16 * row + 256),
         0},
        {factors + shared * fmin(views, slices->own), slice + local_fit},
        {factors + leads * shared * (2 * views + 16), 0},                     /* the merge */
        {factors + tree_terms(slices) * term, slice + 4 * shared + 2 * term}, /* the iterations */
        {leads * result, 0}};
    return allow(store, stages, COF_LENGTH(stages), error);
}
