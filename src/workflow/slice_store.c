#include "workflow/slice_store.h"

#include "base/error.h"
#include "base/numbers.h"
#include "io/bank.h"
#include "io/sparse.h"
#include "io/stored_lines.h"
#include "kernels/products.h"

#include <math.h>

/* This member's slices of one file. */
typedef struct cof_store_part {
    int file, first, count;
    cof_wanted_lines lines;
    cof_number_type type;
    cof_bank values, indices, rewritten;
} part;

typedef struct cof_held_slice {
    part *part;
    int64_t first, entries; /* in the part's banks */
    int64_t *starts;        /* NULL when dense */
    cof_window values, indices;
    bool is_known; /* `data` needs only its pointers */
    cof_data data;
    cof_pool gaps;
} held;

static int64_t size_of(cof_number_type type)
{
    return type == COF_FLOAT32 ? sizeof(float) : sizeof(double);
}

cof_status cof_store_matrix(cof_slice_store *store, int index, cof_matrix *matrix, cof_error *error)
{
    held *slice = &store->held[index];
    const part *own = slice->part;
    int64_t size = size_of(own->type);
    cof_status status = cof_window_open(&slice->values, &own->values, slice->first * size,
                                        slice->entries * size, error);
    if (status == COF_OK && slice->starts)
        status = cof_window_open(&slice->indices, &own->indices, slice->first * 4,
                                 slice->entries * 4, error);
    if (status != COF_OK)
        cof_error_prefix(error, store->inputs->slicing->paths[own->file]);
    *matrix = (cof_matrix){store->slices.bounds[index + 1] - store->slices.bounds[index],
                           store->inputs->width,
                           own->type,
                           slice->values.bytes,
                           .row_starts = slice->starts,
                           .column_indices = slice->indices.bytes};
    return status;
}

static cof_status open_slice(void *context, int index, const cof_job *job, cof_data *data,
                             cof_error *error)
{
    cof_slice_store *store = context;
    held *slice = &store->held[index];
    cof_matrix matrix;
    cof_status status = cof_store_matrix(store, index, &matrix, error);
    if (status == COF_OK && !slice->is_known) {
        status = cof_data_open(&slice->data, &matrix, false, &slice->gaps, job, error);
        cof_data_drop_unit(&slice->data);
        /* Out of core, the lists of gaps would add up to a share of the data. */
        slice->is_known = status == COF_OK && matrix.type == COF_FLOAT32 &&
                          (!store->folder || slice->data.missing_count == 0);
    }
    *data = slice->data;
    data->values = matrix.values;
    data->indices = matrix.column_indices;
    return status;
}

static void close_slice(void *context, int index)
{
    held *slice = &((cof_slice_store *)context)->held[index];
    cof_window_close(&slice->values);
    cof_window_close(&slice->indices);
    if (!slice->is_known)
        cof_pool_free(&slice->gaps);
}

/* Where the lines do not divide evenly, the first slices get one more. */
static int64_t first_line_of(int64_t lines, int count, int slice)
{
    return lines / count * slice + COF_MIN(slice, lines % count);
}

static cof_wanted_lines lines_of(const cof_slice_store *store, const part *own, int first, int end)
{
    const int64_t *bounds = store->slices.bounds;
    int64_t skipped = bounds[first] - bounds[own->first];
    return (cof_wanted_lines){own->lines.across, own->lines.first + skipped,
                              bounds[end] - bounds[first],
                              own->lines.starts ? own->lines.starts + skipped : NULL};
}

static cof_status size_slices(cof_slice_store *store, part *own, cof_error *error)
{
    for (int64_t index = own->first, first = 0; index < own->first + own->count; index++) {
        cof_wanted_lines lines = lines_of(store, own, (int)index, (int)index + 1);
        held *slice = &store->held[index];
        *slice = (held){.part = own, .first = first, .entries = lines.count * store->inputs->width};
        if (lines.starts) {
            if (!(slice->starts = COF_NEW(&store->pool, int64_t, lines.count + 1)))
                return COF_FAIL_MEMORY(error);
            for (int64_t line = 0; line <= lines.count; line++)
                slice->starts[line] = lines.starts[line] - first;
            slice->entries = slice->starts[lines.count];
        }
        first += slice->entries;
        store->largest = COF_MAX(store->largest, slice->entries * (lines.starts ? 8 : 4));
    }
    return COF_OK;
}

static cof_status plan_part(cof_slice_store *store, part *own, cof_job *job, cof_error *error)
{
    cof_slice_inputs *inputs = store->inputs;
    cof_status status = cof_slice_inputs_need(inputs, own->file, job, error);
    if (status != COF_OK)
        return status;
    const cof_stored *stored = &inputs->stored[own->file];
    const cof_input_facts *facts = &inputs->facts[own->file];
    const cof_matrix *shape = &inputs->datasets[own->file]->matrix;
    own->lines.across = stored->by_column != inputs->of_features;
    if (shape->rows != facts->sizes[0] || shape->columns != facts->sizes[1] ||
        stored->sparse != facts->sparse || stored->count != facts->stored) {
        status = COF_FAIL(error, COF_BAD_INPUT,
                          "the ranks see different files of this name; give each part a name of "
                          "its own, and list them all");
    } else if (stored->sparse) {
        cof_stored_reader reader;
        status = cof_stored_open(&reader, stored, job, error);
        if (status == COF_OK)
            status = (own->lines.starts = COF_NEW(&store->pool, int64_t, own->lines.count + 1))
                         ? cof_lines_count(&reader, own->lines, error)
                         : COF_FAIL_MEMORY(error);
        cof_stored_close(&reader);
    }
    if (status != COF_OK && status != COF_CANCELLED)
        cof_error_prefix(error, inputs->slicing->paths[own->file]);
    return status == COF_OK ? size_slices(store, own, error) : status;
}

static void cut_files(cof_slice_store *store)
{
    const cof_slice_inputs *inputs = store->inputs;
    cof_slices *slices = &store->slices;
    int each = slices->count / inputs->slicing->path_count;
    for (int slice = 0; slice < slices->first + slices->own; slice++) {
        int file = slice / each, index = slice - slices->first;
        int64_t lines = inputs->facts[file].sizes[inputs->of_features];
        int64_t first = first_line_of(lines, each, slice % each),
                count = first_line_of(lines, each, slice % each + 1) - first;
        if (index < 0) {
            store->first_line += count;
            continue;
        }
        if (index == 0 || first == 0)
            store->parts[store->part_count++] =
                (part){.file = file, .first = index, .lines.first = first};
        store->parts[store->part_count - 1].count++;
        store->parts[store->part_count - 1].lines.count += count;
        slices->bounds[index + 1] = slices->bounds[index] + count;
    }
}

cof_status cof_store_plan(cof_slice_store *store, cof_slice_inputs *inputs, int count,
                          const char *folder, cof_job *job, cof_error *error)
{
    cof_team *team = inputs->slicing->team;
    int first = cof_team_first(team, team->member, count),
        own = cof_team_first(team, team->member + 1, count) - first;
    store->inputs = inputs;
    store->folder = folder;
    store->slices =
        (cof_slices){team,
                     inputs->of_features,
                     count,
                     first,
                     own,
                     COF_NEW(&store->pool, int64_t, own + 1),
                     .at_once = 1,
                     .whole = {.rows = inputs->lines, .columns = inputs->width, .unit = 1},
                     .stored = inputs->entries,
                     .sparse = inputs->facts->sparse,
                     .context = store,
                     .open = open_slice,
                     .close = close_slice};
    store->parts = COF_NEW(&store->pool, part, COF_MIN(own, inputs->slicing->path_count));
    store->held = COF_NEW(&store->pool, held, own);
    if (store->pool.failed)
        return COF_FAIL_MEMORY(error);
    cut_files(store);
    cof_status status = COF_OK;
    for (int i = 0; i < store->part_count && status == COF_OK; i++)
        status = plan_part(store, &store->parts[i], job, error);
    return status;
}

static int64_t entries_before(const cof_slice_store *store, int end)
{
    return store->held[end - 1].first + store->held[end - 1].entries;
}

/* Each slice's rows are put in order, and `*largest` is raised to the largest size of a value. */
static cof_status finish_slice(cof_slice_store *store, int index, double *largest,
                               const cof_job *job, cof_error *error)
{
    cof_matrix matrix;
    held *slice = &store->held[index];
    const cof_stored *stored = &store->inputs->stored[slice->part->file];
    cof_status status = cof_store_matrix(store, index, &matrix, error);
    cof_sparse sparse = {NULL,          matrix.rows,          matrix.columns,      slice->entries,
                         slice->starts, slice->indices.bytes, slice->values.bytes, matrix.type};
    cof_line_summary summary = {0};
    if (status == COF_OK && matrix.type == COF_FLOAT32 && cof_stored_is_wide(stored))
        COF_KERNELS(cof_dense_kernels, job)
            ->summarize(matrix.values, slice->entries, 1, -INFINITY, &summary);
    *largest = fmax(*largest, fmaxf(summary.highest, -summary.lowest));
    if (status == COF_OK && slice->starts && !stored->matrix)
        status = cof_sparse_finish(&sparse, job, &matrix, error);
    close_slice(store, index);
    return status;
}

static cof_status copy_slices(cof_slice_store *store, const part *own, int first, int end,
                              cof_stored_reader *reader, cof_error *error)
{
    int64_t start = store->held[first].first, entries = entries_before(store, end) - start,
            size = size_of(own->type);
    cof_window values, indices = {0};
    cof_status status = cof_window_open(&values, &own->values, start * size, entries * size, error);
    if (status == COF_OK && own->lines.starts)
        status = cof_window_open(&indices, &own->indices, start * 4, entries * 4, error);
    if (status == COF_OK)
        status = cof_lines_copy(reader, lines_of(store, own, first, end), own->type, values.bytes,
                                indices.bytes, error);
    cof_window_close(&values);
    cof_window_close(&indices);
    return status;
}

static cof_status copy_part(cof_slice_store *store, part *own, double *largest, cof_job *job,
                            cof_error *error)
{
    int end = own->first + own->count;
    int64_t entries = entries_before(store, end);
    cof_bank_free(&own->values);
    cof_bank_free(&own->indices);
    cof_status status =
        cof_bank_new(&own->values, entries * size_of(own->type), store->folder, error);
    if (status == COF_OK && own->lines.starts)
        status = cof_bank_new(&own->indices, entries * 4, store->folder, error);
    if (status != COF_OK)
        return status;
    cof_stored_reader reader;
    status = cof_stored_open(&reader, &store->inputs->stored[own->file], job, error);
    int together = COF_MAX(1, store->slices.at_once / (own->type == COF_FLOAT32 ? 1 : 2));
    for (int first = own->first; first < end && status == COF_OK; first += together)
        status = copy_slices(store, own, first, COF_MIN(first + together, end), &reader, error);
    cof_stored_close(&reader);
    for (int index = own->first; index < end && status == COF_OK; index++)
        status = finish_slice(store, index, largest, job, error);
    return status;
}

static void borrow_memory(part *own, const cof_matrix *matrix, int64_t width)
{
    int64_t first =
        matrix->row_starts ? matrix->row_starts[own->lines.first] : own->lines.first * width;
    own->values.memory = (char *)matrix->values + 4 * first;
    own->indices.memory = matrix->row_starts ? (char *)(matrix->column_indices + first) : NULL;
}

static cof_status load_part(cof_slice_store *store, part *own, bool exact, cof_job *job,
                            cof_error *error)
{
    const cof_stored *stored = &store->inputs->stored[own->file];
    bool as_it_is = cof_stored_is_float32(stored) && !own->lines.across,
         wide = cof_stored_is_wide(stored);
    if (as_it_is && stored->matrix) {
        borrow_memory(own, stored->matrix, stored->length);
        return COF_OK;
    }
    if (as_it_is && store->folder && !stored->object && stored->offset % 4 == 0) {
        own->values.offset = stored->offset + 4 * own->lines.first * stored->length;
        return cof_binary_open(stored->path, &own->values.file, error);
    }
    double largest = 0;
    cof_status status = wide && exact ? COF_OK : copy_part(store, own, &largest, job, error);
    if (status != COF_OK || !wide || (largest > 1e-25 && largest < 1e35))
        return status;
    own->type = COF_FLOAT64;
    store->has_doubles = true;
    status = size_slices(store, own, error);
    return status == COF_OK ? copy_part(store, own, &largest, job, error) : status;
}

cof_status cof_store_load(cof_slice_store *store, bool exact, cof_job *job, cof_error *error)
{
    for (part *own = store->parts; own < store->parts + store->part_count; own++) {
        cof_status status = load_part(store, own, exact, job, error);
        if (status != COF_OK && status != COF_CANCELLED)
            cof_error_prefix(error, store->inputs->slicing->paths[own->file]);
        if (status != COF_OK)
            return status;
    }
    return COF_OK;
}

typedef struct rewriting {
    cof_slice_store *store;
    cof_slice_rewriter *rewrite;
    void *context;
} rewriting;

static cof_status rewrite_slice(void *context, int index, __attribute__((unused)) cof_job *job,
                                cof_error *error)
{
    const rewriting *work = context;
    held *slice = &work->store->held[index];
    const cof_bank *other = &slice->part->rewritten;
    cof_matrix matrix;
    cof_window target = {0};
    slice->is_known = false;
    cof_status status = cof_store_matrix(work->store, index, &matrix, error);
    if (status == COF_OK && other->writable)
        status = cof_window_open(&target, other, slice->first * 4, slice->entries * 4, error);
    if (status == COF_OK)
        status = work->rewrite(work->context, index, &matrix,
                               other->writable ? target.bytes : slice->values.bytes, error);
    cof_window_close(&target);
    close_slice(work->store, index);
    return status;
}

cof_status cof_store_rewrite(cof_slice_store *store, cof_slice_rewriter *rewrite, void *context,
                             cof_job *job, cof_error *error)
{
    cof_status status = COF_OK;
    part *end = store->parts + store->part_count;
    for (part *own = store->parts; own < end && status == COF_OK; own++)
        if (!own->values.writable || own->type != COF_FLOAT32)
            status =
                cof_bank_new(&own->rewritten, 4 * entries_before(store, own->first + own->count),
                             store->folder, error);
    if (status == COF_OK)
        status =
            cof_slices_each(&store->slices, rewrite_slice, &(rewriting){store, rewrite, context},
                            "preprocessing", job, error);
    for (part *own = store->parts; own < end; own++)
        if (own->rewritten.writable) {
            cof_bank_free(&own->values);
            own->values = own->rewritten;
            own->rewritten = (cof_bank){0};
            own->type = COF_FLOAT32;
        }
    store->has_doubles = false;
    return status;
}

void cof_store_free(cof_slice_store *store)
{
    for (int i = 0; i < store->part_count; i++) {
        cof_bank_free(&store->parts[i].values);
        cof_bank_free(&store->parts[i].indices);
        cof_bank_free(&store->parts[i].rewritten);
    }
    for (int index = 0; store->held && index < store->slices.own; index++)
        cof_pool_free(&store->held[index].gaps);
    cof_pool_free(&store->pool);
    *store = (cof_slice_store){0};
}
