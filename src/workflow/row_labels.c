#include "workflow/row_labels.h"

#include "base/error.h"
#include "io/join.h"
#include "io/reading.h"

/* Some rows as a dataset of their own, and where each came from. */
typedef struct part {
    cof_dataset dataset;
    int64_t *origins;
} part;

/* A section of -1 takes all rows. */
static part take_section(const cof_dataset *rows, int section, cof_pool *pool)
{
    int64_t total = rows->matrix.rows, count = 0;
    part taken = {*rows, COF_NEW(pool, int64_t, total)};
    for (int64_t row = 0; taken.origins && row < total; row++)
        if (section < 0 || rows->points.sections[row] == section)
            taken.origins[count++] = row;
    if (section < 0)
        return taken;
    int dimensions = rows->points.count > 0 ? rows->points.dimensions : 0;
    const char **ids = rows->ids ? COF_NEW(pool, const char *, count) : NULL;
    double *coordinates = COF_NEW(pool, double, (count * dimensions));
    for (int64_t i = 0; i < count && !pool->failed; i++) {
        if (ids)
            ids[i] = rows->ids[taken.origins[i]];
        for (int axis = 0; axis < dimensions; axis++)
            coordinates[i * dimensions + axis] =
                rows->points.coordinates[taken.origins[i] * dimensions + axis];
    }
    taken.dataset =
        (cof_dataset){.path = rows->section_names[section],
                      .matrix.rows = count,
                      .ids = ids,
                      .points = {dimensions ? count : 0, dimensions, coordinates, NULL}};
    return taken;
}

static int32_t class_of(const char *label, cof_name_set *classes)
{
    int64_t known = cof_name_find(classes, label);
    const char *copy = known < 0 ? cof_pool_format(classes->pool, "%s", label) : NULL;
    return (int32_t)(copy ? cof_name_add(classes, copy) : known);
}

static cof_status label_part(const part *rows, const cof_dataset *file, cof_row_labels *labels,
                             cof_name_set *classes, cof_pool *scratch, cof_error *error)
{
    const cof_dataset *dataset = &rows->dataset;
    int64_t *places = COF_NEW(scratch, int64_t, dataset->matrix.rows);
    if (scratch->failed)
        return COF_FAIL_MEMORY(error);
    cof_join join;
    cof_status status = cof_join_rows(dataset, file, places, &join, error);
    if (status != COF_OK)
        return status;
    if (join.key == COF_JOIN_BY_COORDINATES && dataset->section_count > 1 && !file->points.sections)
        return COF_FAIL(error, COF_BAD_INPUT,
                        "%s does not say which of the %d sections its pixels lie in; add a column "
                        "'section', or give one file per section",
                        file->path, dataset->section_count);
    for (int64_t i = 0; i < dataset->matrix.rows; i++) {
        const char *label = places[i] < 0 ? NULL : file->labels[places[i]];
        labels->classes[rows->origins[i]] = label ? class_of(label, classes) : -1;
    }
    labels->absent += dataset->matrix.rows - join.matched;
    return classes->pool->failed ? COF_FAIL_MEMORY(error) : COF_OK;
}

cof_status cof_match_labels(const cof_dataset *rows, const char *const *paths,
                            const cof_read_options *options, cof_row_labels *labels, cof_pool *pool,
                            cof_job *job, cof_error *error)
{
    int files = cof_list_length(paths);
    if (files != 1 && files != rows->section_count)
        return COF_FAIL(error, COF_BAD_CALL,
                        "%d files of labels were given for %d section%s; give one file, or one for "
                        "each section in their order",
                        files, rows->section_count > 1 ? rows->section_count : 1,
                        rows->section_count > 1 ? "s" : "");
    *labels = (cof_row_labels){.classes = COF_NEW(pool, int32_t, rows->matrix.rows)};
    cof_name_set classes = {.pool = pool};
    cof_status status = pool->failed ? COF_FAIL_MEMORY(error) : COF_OK;
    for (int i = 0; i < files && status == COF_OK; i++) {
        cof_pool scratch = {0};
        cof_dataset *file = NULL;
        part section = take_section(rows, files == 1 ? -1 : i, &scratch);
        status = cof_read_for(COF_READ_LABELS, paths[i], options, job, &file, error);
        if (status == COF_OK)
            status = label_part(&section, file, labels, &classes, &scratch, error);
        cof_dataset_free(file);
        cof_pool_free(&scratch);
    }
    labels->names = classes.names;
    labels->count = (int)classes.count;
    return status;
}
