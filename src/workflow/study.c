#include "workflow/study.h"

#include "base/error.h"
#include "base/numbers.h"
#include "io/join.h"
#include "io/names.h"
#include "io/view_names.h"
#include "matrix/assemble.h"
#include "matrix/profile.h"
#include "workflow/row_labels.h"
#include "workflow/same_peaks.h"

#include <inttypes.h>
#include <string.h>

static cof_status read_files(cof_study *study, const cof_study_files *files,
                             const cof_saved_view *fit, cof_result *result, cof_error *error)
{
    cof_read_options options = files->read;
    options.label_column = NULL;
    for (int i = 0; i < study->modalities * study->inputs; i++) {
        bool is_input = i < study->inputs;
        const char *const *paths =
            is_input ? files->inputs + i : files->modalities + i - study->inputs;
        const char *path = *paths;
        options.coordinates = is_input ? options.coordinates : NULL;
        cof_status status = COF_OK;
        if (fit) {
            options.peaks.features = fit[i / study->inputs].features;
            options.peaks.feature_count = fit[i / study->inputs].recipe.columns;
        } else if (i % study->inputs == 0) {
            status =
                cof_share_peaks(paths, study->inputs, &options, &result->run, &study->pool, error);
        }
        if (status == COF_OK)
            status = cof_read(path, &options, &result->run, &study->datasets[i], error);
        if (status != COF_OK)
            return status;
        const cof_points *points = &study->datasets[i]->points;
        if (is_input && points->count == 0)
            return COF_FAIL(error, COF_BAD_INPUT,
                            "%s has no coordinates; add the columns x and y, or give them with "
                            "--coords FILE",
                            path);
        if (is_input && points->dimensions != study->datasets[0]->points.dimensions)
            return COF_FAIL(error, COF_BAD_INPUT,
                            "of %s and %s, only one has a z coordinate; give it to both or neither",
                            files->inputs[0], path);
        cof_result_input(result, study->datasets[i]);
    }
    return COF_OK;
}

static bool stack_pixels(cof_study *study)
{
    cof_pool *pool = &study->pool;
    int dimensions = study->datasets[0]->points.dimensions, sections = 0;
    int64_t count = 0;
    bool have_ids = true;
    for (int i = 0; i < study->inputs; i++) {
        count += study->datasets[i]->matrix.rows;
        sections += COF_MAX(study->datasets[i]->section_count, 1);
        have_ids &= study->datasets[i]->ids != NULL;
    }
    const char **inputs =
        cof_name_datasets((const cof_dataset *const *)study->datasets, study->inputs, pool);
    const char **names = COF_NEW(pool, const char *, sections);
    const char **ids = have_ids ? COF_NEW(pool, const char *, count) : NULL;
    double *coordinates = COF_NEW(pool, double, (count * dimensions));
    int32_t *section_of = COF_NEW(pool, int32_t, count);
    study->pixels = (cof_dataset){.path = "the sections",
                                  .matrix.rows = count,
                                  .ids = ids,
                                  .points = {count, dimensions, coordinates, section_of},
                                  .section_names = names,
                                  .section_count = sections};
    for (int64_t i = 0, first = 0, section = 0; i < study->inputs && !pool->failed; i++) {
        const cof_dataset *input = study->datasets[i];
        int64_t rows = input->matrix.rows;
        memcpy(coordinates + first * dimensions, input->points.coordinates,
               (size_t)rows * dimensions * sizeof(double));
        if (ids)
            memcpy(ids + first, input->ids, (size_t)rows * sizeof *ids);
        for (int64_t row = 0; row < rows; row++)
            section_of[first++] =
                (int32_t)section + (input->points.sections ? input->points.sections[row] : 0);
        for (int own = 0; own < COF_MAX(input->section_count, 1); own++)
            names[section++] = input->section_count > 1 ? cof_pool_format(pool, "%s/%s", inputs[i],
                                                                          input->section_names[own])
                                                        : inputs[i];
    }
    return !pool->failed;
}

static cof_status share_features(cof_study *study, int modality, const cof_job *job,
                                 cof_error *error)
{
    cof_dataset *const *sections = study->datasets + modality * study->inputs;
    int64_t count = sections[0]->matrix.columns, most = count, matched;
    const char **shared = cof_pool_copy(&study->pool, sections[0]->features, count, sizeof *shared);
    int64_t *places = COF_NEW(&study->pool, int64_t, count);
    if (study->pool.failed)
        return COF_FAIL_MEMORY(error);
    for (int i = 1; i < study->inputs; i++) {
        const cof_dataset *next = sections[i];
        cof_status status = cof_match_names(shared, count, next->features, next->matrix.columns,
                                            places, &matched, error);
        if (status != COF_OK)
            return status;
        if (matched == 0)
            return COF_FAIL(error, COF_BAD_INPUT,
                            "%s has none of the features of the sections before it: it has %s, and "
                            "they have %s; name the features alike, or use --modality for another "
                            "measurement of the same pixels",
                            next->path,
                            cof_name_examples(next->features, next->matrix.columns, 3).text,
                            cof_name_examples(shared, count, 3).text);
        for (int64_t j = 0, kept = 0; j < count; j++)
            if (places[j] >= 0)
                shared[kept++] = shared[j];
        count = matched;
        most = COF_MAX(most, next->matrix.columns);
    }
    if (count < most)
        cof_job_say(job, COF_WARNING,
                    "the sections share only %" PRId64 " features of up to %" PRId64
                    "; the others are left out",
                    count, most);
    study->views[modality].features = shared;
    study->views[modality].recipe.columns = count;
    return COF_OK;
}

/* Where a section's pixels and the view's features lie in one of its files. */
static cof_status find_piece(cof_study *study, int modality, int input, const cof_job *job,
                             cof_piece *piece, cof_error *error)
{
    const cof_dataset *pixels = study->datasets[input];
    const cof_dataset *file = study->datasets[modality * study->inputs + input];
    int64_t count = pixels->matrix.rows;
    int64_t *columns = COF_NEW(&study->pool, int64_t, study->views[modality].recipe.columns);
    int64_t *rows = modality > 0 ? COF_NEW(&study->pool, int64_t, count) : NULL;
    *piece = (cof_piece){&file->matrix, count, rows, columns};
    if (study->pool.failed)
        return COF_FAIL_MEMORY(error);
    cof_join join = {.matched = count};
    cof_status status = cof_match_features(&study->views[modality], file, columns, job, error);
    if (status == COF_OK && rows)
        status = cof_join_rows(pixels, file, rows, &join, error);
    if (status == COF_OK && join.matched < count)
        cof_job_say(job, COF_WARNING,
                    "%s lacks %" PRId64 " of the pixels of %s; its values count as missing there",
                    file->path, count - join.matched, pixels->path);
    return status;
}

static cof_status assemble_tables(cof_study *study, const cof_saved_view *fit, cof_job *job,
                                  cof_error *error)
{
    cof_piece *pieces = COF_NEW(&study->pool, cof_piece, study->inputs);
    const cof_dataset **firsts = COF_NEW(&study->pool, const cof_dataset *, study->modalities);
    for (int m = 0; firsts && m < study->modalities; m++)
        firsts[m] = study->datasets[m * study->inputs];
    const char **names = firsts ? cof_name_datasets(firsts, study->modalities, &study->pool) : NULL;
    if (!pieces || !names)
        return COF_FAIL_MEMORY(error);
    cof_status status = COF_OK;
    for (int m = 0; m < study->modalities && status == COF_OK; m++) {
        study->views[m] = fit ? fit[m] : (cof_saved_view){.name = names[m]};
        status = fit ? COF_OK : share_features(study, m, job, error);
        for (int i = 0; i < study->inputs && status == COF_OK; i++)
            status = find_piece(study, m, i, job, &pieces[i], error);
        if (status == COF_OK)
            status = cof_matrix_assemble(pieces, study->inputs, study->views[m].recipe.columns,
                                         &study->tables[m], &study->pool, job, error);
    }
    study->tissue.modalities = study->tables + 1;
    study->tissue.modality_count = study->modalities - 1;
    return status;
}

static cof_status read_mask(cof_study *study, const cof_study_files *files, cof_job *job,
                            cof_error *error)
{
    study->tissue.find_mask =
        cof_list_length(files->masks) == 1 && strcmp(*files->masks, "auto") == 0;
    if (!files->masks || study->tissue.find_mask)
        return COF_OK;
    int64_t count = study->pixels.matrix.rows;
    cof_row_labels labels;
    cof_status status = cof_match_labels(&study->pixels, files->masks, &files->read, &labels,
                                         &study->pool, job, error);
    if (status != COF_OK)
        return status;
    bool *mask = COF_NEW(&study->pool, bool, count);
    if (!(study->tissue.mask = mask))
        return COF_FAIL_MEMORY(error);
    int64_t kept = 0;
    for (int64_t row = 0; row < count; row++) {
        mask[row] = labels.classes[row] >= 0 && cof_label_keeps(labels.names[labels.classes[row]]);
        kept += mask[row];
    }
    cof_job_say(job, COF_NOTE, "the mask keeps %" PRId64 " of %" PRId64 " pixels", kept, count);
    if (labels.absent > 0)
        cof_job_say(job, COF_WARNING,
                    "the mask does not list %" PRId64 " pixels; they count as background",
                    labels.absent);
    return COF_OK;
}

cof_status cof_study_read(cof_study *study, const cof_study_files *files, const cof_saved_view *fit,
                          int fit_count, cof_result *result, cof_error *error)
{
    int inputs = cof_list_length(files->inputs), further = cof_list_length(files->modalities);
    if (inputs == 0 || further % inputs != 0)
        return COF_FAIL(error, COF_BAD_CALL,
                        "with %d inputs, each modality needs as many --modality files, in the "
                        "inputs' order",
                        inputs);
    int modalities = 1 + further / inputs;
    if (fit && fit_count != modalities)
        return COF_FAIL(error, COF_BAD_CALL,
                        "the fit has %d modalit%s, and the call has %d; give each but the first "
                        "with --modality, in the fit's order",
                        fit_count, fit_count == 1 ? "y" : "ies", modalities);
    *study = (cof_study){.inputs = inputs, .modalities = modalities};
    study->datasets = COF_NEW(&study->pool, cof_dataset *, (inputs * modalities));
    study->tables = COF_NEW(&study->pool, cof_matrix, modalities);
    study->views = COF_NEW(&study->pool, cof_saved_view, modalities);
    cof_status status =
        study->pool.failed ? COF_FAIL_MEMORY(error) : read_files(study, files, fit, result, error);
    if (status != COF_OK)
        return status;
    study->pixels = *study->datasets[0];
    if (inputs > 1 && !stack_pixels(study))
        return COF_FAIL_MEMORY(error);
    status = assemble_tables(study, fit, &result->job, error);
    return status == COF_OK ? read_mask(study, files, &result->job, error) : status;
}

void cof_study_explain(const cof_study *study, bool takes_missing, cof_job *job, cof_error *error)
{
    for (int i = 0; i < study->inputs * study->modalities; i++) {
        const cof_dataset *file = study->datasets[i];
        cof_profile profile;
        if (cof_profile_matrix(&file->matrix, job, &profile, NULL) != COF_OK)
            continue;
        bool infinite = profile.infinite.count > 0;
        cof_finding found = infinite ? profile.infinite : profile.missing;
        if (!infinite && (takes_missing || found.count == 0))
            continue;
        cof_error_set(error, "%s: %s %" PRId64 ", feature '%s': %s value (%" PRId64 " in all); %s",
                      file->path, file->lines ? "line" : "row",
                      file->lines ? file->lines[found.row] : found.row + 1,
                      file->features[found.column], infinite ? "an infinite" : "a missing",
                      found.count,
                      infinite ? "correct it or leave it empty"
                               : "fill them in, or use --method spatial, which accepts them");
        return;
    }
    if (study->inputs * study->modalities == 1)
        cof_error_prefix(error, study->datasets[0]->path);
}

void cof_study_free(cof_study *study)
{
    for (int i = 0; study->datasets && i < study->inputs * study->modalities; i++)
        cof_dataset_free(study->datasets[i]);
    cof_pool_free(&study->pool);
}
