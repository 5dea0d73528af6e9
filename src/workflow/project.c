#include "workflow/project.h"

#include "base/error.h"
#include "base/numbers.h"
#include "io/formats.h"
#include "workflow/factor_files.h"
#include "workflow/same_peaks.h"
#include "workflow/segment_tables.h"

#include <string.h>

static const char *const SEGMENT_FILES[] = {COF_SEGMENTS_FILE, NULL};
static const char *const SCORE_FILES[] = {COF_SCORE_FILES, NULL};

static const struct kind {
    const char *name;
    cof_projector *project;
    const char *const *files;
} KINDS[] = {
    {"cocluster", cof_project_segments, SEGMENT_FILES},
    {"ism", cof_project_integration, SCORE_FILES},
    {"ilsm", cof_project_integration, SCORE_FILES},
    {"pca", cof_project_latent, SCORE_FILES},
    {"gfa", cof_project_latent, SCORE_FILES},
    {"mofa", cof_project_latent, SCORE_FILES},
    {"nmf", cof_project_nmf, SCORE_FILES},
    {"ntf", cof_project_ntf, SCORE_FILES},
};

cof_status cof_project(cof_folder *fit, const cof_projection *request,
                       const cof_output_options *output, const cof_run *run, cof_error *error)
{
    const struct kind *kind = KINDS;
    while (kind < KINDS + COF_LENGTH(KINDS) && strcmp(kind->name, cof_folder_kind(fit)) != 0)
        kind++;
    if (kind == KINDS + COF_LENGTH(KINDS))
        return COF_FAIL(error, COF_BAD_INPUT,
                        "%s was made by 'cofactor %s', which leaves no model to project through",
                        cof_folder_label(fit), cof_folder_kind(fit));
    if (cof_is_same_file(fit->path, output->folder))
        return COF_FAIL(error, COF_IO_ERROR,
                        "writing to %s would replace the fit that is being read; choose another "
                        "folder with -o",
                        output->folder);
    if (kind->project != cof_project_segments &&
        (request->files.masks || request->files.modalities))
        return COF_FAIL(error, COF_BAD_CALL, "--mask and --modality apply only to a co-clustering");
    cof_result result;
    cof_status status = cof_result_start(&result, "project", kind->files, output, run, error);
    cof_result_set(&result, "{s{ss so}}", "fit", "kind", kind->name, "path",
                   cof_json_text(fit->path));
    cof_projection replayed = *request;
    cof_saved_extraction(fit, &replayed.files.read.peaks);
    if (status == COF_OK)
        status = kind->project(fit, &replayed, &result, error);
    cof_result_free(&result);
    return status;
}
