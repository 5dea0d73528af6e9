#include "workflow/slice_inputs.h"

#include "base/error.h"
#include "base/random.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const char *const side_names[2] = {"observations", "features"};

cof_status cof_slice_inputs_need(cof_slice_inputs *inputs, int file, cof_job *job, cof_error *error)
{
    if (inputs->datasets[file])
        return COF_OK;
    const char *path = inputs->slicing->paths[file];
    cof_stored *stored = &inputs->stored[file];
    bool must_stay = inputs->slicing->memory > 0;
    if (!must_stay || cof_may_stay_stored(path, inputs->read)) {
        cof_status status =
            cof_read_stored(path, inputs->read, job, &inputs->datasets[file], stored, error);
        if (status != COF_OK || !must_stay || !stored->matrix)
            return status;
    }
    return COF_FAIL(error, COF_BAD_INPUT,
                    "%s: --memory needs a .npy or h5ad file, without --drop or --coords; any other "
                    "input is read whole, so convert it or leave --memory out",
                    path);
}

/* The features of a .npy file are only numbered. */
static const char *const *names_of(const cof_dataset *dataset, int side)
{
    return side == 0                             ? dataset->ids
           : strcmp(dataset->format, "npy") != 0 ? dataset->features
                                                 : NULL;
}

static void describe(const cof_dataset *dataset, const cof_stored *stored, cof_input_facts *facts)
{
    *facts =
        (cof_input_facts){{dataset->matrix.rows, dataset->matrix.columns},
                          stored->count,
                          .dimensions = dataset->points.count > 0 ? dataset->points.dimensions : 0,
                          .sparse = stored->sparse,
                          .has_labels = dataset->labels != NULL};
    for (int side = 0; side < 2; side++) {
        const char *const *names = side == 0 ? dataset->ids : dataset->features;
        for (int64_t i = 0; names && i < facts->sizes[side]; i++) {
            facts->names[side] = cof_mix(facts->names[side] + cof_hash_text(names[i])) | 1;
            facts->name_bytes += (int64_t)(sizeof *names + strlen(names[i]) + 1);
        }
        facts->names[side] = names_of(dataset, side) ? facts->names[side] : 0;
    }
}

static cof_status check_part(const cof_slice_inputs *inputs, int file, cof_error *error)
{
    const cof_input_facts *first = inputs->facts, *own = first + file;
    const char *const *paths = inputs->slicing->paths;
    int shared = !inputs->of_features;
    const char *remedy = inputs->of_features
                             ? "parts that lie side by side need the same observations in one order"
                             : "parts that lie one below the other need the same features in one "
                               "order; if they lie side by side, give --slice-by features";
    if (own->sizes[shared] != first->sizes[shared])
        return COF_FAIL(error, COF_BAD_INPUT, "%s has %" PRId64 " %s, and %s has %" PRId64 "; %s",
                        paths[file], own->sizes[shared], side_names[shared], paths[0],
                        first->sizes[shared], remedy);
    if (own->names[shared] != first->names[shared])
        return COF_FAIL(error, COF_BAD_INPUT, "%s and %s name their %s differently; %s",
                        paths[file], paths[0], side_names[shared], remedy);
    if (own->sparse != first->sparse)
        return COF_FAIL(error, COF_BAD_INPUT,
                        "%s is sparse and %s is dense; save all parts in one way",
                        paths[own->sparse ? file : 0], paths[own->sparse ? 0 : file]);
    return COF_OK;
}

static cof_status add_up_parts(cof_slice_inputs *inputs, cof_error *error)
{
    const cof_slicing *slicing = inputs->slicing;
    const cof_input_facts *facts = inputs->facts;
    inputs->of_features = slicing->axis == COF_SLICE_AUTO
                              ? slicing->path_count == 1 && facts->sizes[1] > facts->sizes[0]
                              : slicing->axis == COF_SLICE_FEATURES;
    inputs->width = facts->sizes[!inputs->of_features];
    for (int file = 0; file < slicing->path_count; file++) {
        cof_status status = check_part(inputs, file, error);
        if (status != COF_OK)
            return status;
        inputs->lines += facts[file].sizes[inputs->of_features];
        inputs->entries += facts[file].stored;
    }
    if (inputs->datasets[0])
        inputs->whole = *inputs->datasets[0];
    cof_stored all = {inputs->lines, inputs->width, .by_column = inputs->of_features};
    return cof_stored_shape(&all, &inputs->whole.matrix, error);
}

/* The files that this member speaks for. */
static int first_file(const cof_slice_inputs *inputs, int next)
{
    const cof_team *team = inputs->slicing->team;
    return cof_team_first(team, team->member + next, inputs->slicing->path_count);
}

typedef enum detail {
    IDS,
    FEATURES,
    LABELS,
    SECTIONS,
    COORDINATES
} detail;

static cof_bytes detail_of(const cof_dataset *dataset, detail which, int64_t line)
{
    const cof_points *points = &dataset->points;
    if (which == COORDINATES)
        return (cof_bytes){(void *)(points->coordinates + line * points->dimensions),
                           points->dimensions * (int64_t)sizeof(double)};
    const char *text = which == LABELS     ? dataset->labels[line]
                       : which != SECTIONS ? names_of(dataset, which)[line]
                       : points->sections  ? dataset->section_names[points->sections[line]]
                                           : dataset->name;
    text = text ? text : "";
    return (cof_bytes){(void *)text, (int64_t)strlen(text) + 1};
}

/* Only counts the bytes while `packed` has no memory. */
static void pack(const cof_slice_inputs *inputs, detail which, cof_bytes *packed)
{
    packed->size = 0;
    for (int file = first_file(inputs, 0), end = first_file(inputs, 1); file < end; file++)
        for (int64_t line = 0; line < inputs->facts[file].sizes[inputs->of_features]; line++) {
            cof_bytes item = detail_of(inputs->datasets[file], which, line);
            if (packed->start)
                memcpy((char *)packed->start + packed->size, item.start, (size_t)item.size);
            packed->size += item.size;
        }
}

static bool all_have(const cof_slice_inputs *inputs, detail which)
{
    bool all = inputs->of_features == (which == FEATURES);
    for (const cof_input_facts *facts = inputs->facts;
         facts < inputs->facts + inputs->slicing->path_count; facts++)
        all &= which == LABELS ? facts->has_labels
               : which < LABELS
                   ? facts->names[which] != 0
                   : facts->dimensions > 0 && facts->dimensions == inputs->facts->dimensions;
    return all;
}

/* For the leader, `*joined` becomes the coordinates or the texts of all lines, if all have them. */
static cof_status join_detail(cof_slice_inputs *inputs, detail which, void **joined,
                              cof_error *error)
{
    *joined = NULL;
    if (!all_have(inputs, which))
        return COF_OK;
    cof_bytes own = {0}, all;
    pack(inputs, which, &own);
    if (!(own.start = COF_NEW(&inputs->pool, char, own.size)))
        return COF_FAIL_MEMORY(error);
    pack(inputs, which, &own);
    cof_status status = cof_team_gather(inputs->slicing->team, own, &inputs->pool, &all, error);
    if (status != COF_OK || inputs->slicing->team->member > 0)
        return status;
    const char *at = *joined = all.start;
    if (which == COORDINATES)
        return COF_OK;
    const char **texts = *joined = COF_NEW(&inputs->pool, const char *, inputs->lines);
    for (int64_t line = 0; texts && line < inputs->lines; at += strlen(at) + 1)
        texts[line++] = *at || which != LABELS ? at : NULL;
    return texts ? COF_OK : COF_FAIL_MEMORY(error);
}

static cof_status name_lines(cof_slice_inputs *inputs, const char **names, const cof_job *job,
                             cof_error *error)
{
    cof_strings strings = {.pool = &inputs->pool};
    const char *repeated = NULL;
    int64_t repeats =
        names ? cof_names_make_distinct(names, inputs->lines, &strings, &repeated) : 0;
    if (repeats > 0)
        cof_job_say(job, COF_WARNING,
                    "%" PRId64 " of the %s repeat an earlier name, first '%s'; they are told apart "
                    "by the endings .1, .2, ...",
                    repeats, side_names[inputs->of_features], repeated);
    if (inputs->of_features)
        inputs->whole.features = names ? names : cof_number_features(inputs->lines, &strings);
    else
        inputs->whole.ids = names;
    return inputs->pool.failed || repeats < 0 ? COF_FAIL_MEMORY(error) : COF_OK;
}

static cof_status join_parts(cof_slice_inputs *inputs, cof_job *job, cof_error *error)
{
    void *joined[COORDINATES + 1];
    cof_status status = COF_OK;
    for (detail which = IDS; which <= COORDINATES && status == COF_OK; which++)
        status = join_detail(inputs, which, &joined[which], error);
    if (status != COF_OK || inputs->slicing->team->member > 0)
        return status;
    cof_dataset *whole = &inputs->whole;
    whole->lines = NULL;
    whole->peaks = NULL;
    status = name_lines(inputs, joined[inputs->of_features ? FEATURES : IDS], job, error);
    if (status != COF_OK || inputs->of_features)
        return status;
    whole->labels = joined[LABELS];
    whole->points = (cof_points){joined[COORDINATES] ? inputs->lines : 0, inputs->facts->dimensions,
                                 joined[COORDINATES], NULL};
    cof_reading reading = {.dataset = whole, .pool = &inputs->pool};
    return joined[SECTIONS] ? cof_set_sections(&reading, joined[SECTIONS], error) : COF_OK;
}

cof_status cof_slice_inputs_open(cof_slice_inputs *inputs, cof_job *job, cof_error *error)
{
    int count = inputs->slicing->path_count, first = first_file(inputs, 0),
        end = first_file(inputs, 1);
    inputs->facts = COF_NEW(&inputs->pool, cof_input_facts, count);
    inputs->datasets = COF_NEW(&inputs->pool, cof_dataset *, count);
    inputs->stored = COF_NEW(&inputs->pool, cof_stored, count);
    cof_status status = inputs->pool.failed ? COF_FAIL_MEMORY(error) : COF_OK;
    for (int file = first; file < end && status == COF_OK; file++)
        if ((status = cof_slice_inputs_need(inputs, file, job, error)) == COF_OK)
            describe(inputs->datasets[file], &inputs->stored[file], &inputs->facts[file]);
    int64_t size = sizeof(cof_input_facts);
    if (status == COF_OK)
        status = cof_team_join(inputs->slicing->team,
                               (cof_bytes){inputs->facts + first, (end - first) * size},
                               (cof_bytes){inputs->facts, count * size}, error);
    if (status == COF_OK)
        status = add_up_parts(inputs, error);
    return status == COF_OK && count > 1 ? join_parts(inputs, job, error) : status;
}

void cof_slice_inputs_free(cof_slice_inputs *inputs)
{
    for (int file = 0; inputs->datasets && file < inputs->slicing->path_count; file++)
        cof_dataset_free(inputs->datasets[file]);
    cof_pool_free(&inputs->pool);
}
