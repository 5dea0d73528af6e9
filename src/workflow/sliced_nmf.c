/* NMF in slices, from files to a result folder: on threads, out of core, or by a team. */
#include "workflow/nmf.h"

#include "base/error.h"
#include "io/checkpoint.h"
#include "io/formats.h"
#include "matrix/lapack.h"
#include "matrix/prepared.h"
#include "multiview/sliced_nmf.h"
#include "workflow/factor_files.h"
#include "workflow/factor_input.h"
#include "workflow/sample_labels.h"
#include "workflow/saved_views.h"
#include "workflow/slice_budget.h"
#include "workflow/slice_recipe.h"

#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct sliced_run {
    const cof_nmf_request *request;
    cof_slicing slicing;
    const cof_output_options *output;
    const char *folder; /* for the files that are needed on the way */
    cof_slice_inputs inputs;
    cof_slice_store store;
    cof_recipe recipe;
    cof_sliced_nmf nmf;
    cof_result result;
    cof_pool pool;

    cof_checkpoint checkpoint; /* its path is NULL if there is to be none */
    double saved_at;
    bool resumed, owns_checkpoint, has_warned;
} sliced_run;

/* Beside the result, or as near to it as a folder exists. */
static cof_status find_places(sliced_run *work, cof_error *error)
{
    const char *output = work->output->folder, *temporary = getenv("TMPDIR");
    work->folder = temporary && *temporary ? temporary : "/tmp";
    work->checkpoint.path = work->slicing.checkpoint;
    if (output) {
        char *folder = cof_pool_format(&work->pool, "%s", output),
             *name = cof_pool_format(&work->pool, "%s", output);
        if (work->pool.failed)
            return COF_FAIL_MEMORY(error);
        do
            folder = dirname(folder);
        while (access(folder, F_OK) != 0 && folder[1] != '\0');
        work->folder = folder;
        if (!work->checkpoint.path)
            work->checkpoint.path =
                cof_pool_format(&work->pool, "%s/%s.checkpoint", folder, basename(name));
    }
    work->folder = work->slicing.scratch ? work->slicing.scratch : work->folder;
    return work->pool.failed ? COF_FAIL_MEMORY(error) : COF_OK;
}

static cof_status restore(void *context, uint64_t identity, cof_bytes memory, bool *found,
                          cof_error *error)
{
    sliced_run *work = context;
    const char *path = work->checkpoint.path;
    work->checkpoint = (cof_checkpoint){path, identity, memory.start, memory.size};
    cof_checkpoint_kind kind;
    cof_status status = cof_checkpoint_read(&work->checkpoint, &kind, error);
    if (status != COF_OK)
        return status;
    if (kind == COF_OTHER_CHECKPOINT && !work->output->force)
        return COF_FAIL(error, COF_BAD_INPUT,
                        "%s is from a run with other data, slices, rank, penalties or seed; repeat "
                        "that run's options to resume it, or give --force to start again",
                        path);
    *found = work->resumed = kind == COF_OWN_CHECKPOINT;
    work->owns_checkpoint = kind != COF_NO_CHECKPOINT;
    if (*found)
        cof_job_say(&work->result.job, COF_NOTE, "resuming from %s", path);
    else if (kind != COF_NO_CHECKPOINT)
        cof_job_say(&work->result.job, COF_WARNING, "%s is %s, so the fit starts again", path,
                    kind == COF_DAMAGED_CHECKPOINT ? "damaged" : "from another run");
    return COF_OK;
}

/* A checkpoint that was asked for by name is written at the first chance, to show that it can be.
 */
static cof_status save_if_due(void *context, cof_error *error)
{
    sliced_run *work = context;
    bool must = work->slicing.checkpoint && !work->owns_checkpoint;
    if (!must && cof_seconds() - work->saved_at < work->slicing.checkpoint_seconds)
        return COF_OK;
    cof_status status = cof_checkpoint_write(&work->checkpoint, error);
    work->saved_at = cof_seconds();
    work->owns_checkpoint |= status == COF_OK;
    if (status != COF_OK && !must && !work->has_warned)
        cof_job_say(&work->result.job, COF_WARNING, "%s; the fit goes on", error->message);
    work->has_warned |= status != COF_OK;
    return must ? status : COF_OK;
}

static void announce(const sliced_run *work)
{
    const cof_slices *slices = &work->store.slices;
    const cof_job *job = &work->result.job;
    const char *lines = slices->of_features ? "features" : "observations";
    int ranks = slices->team->size;
    cof_job_say(job, COF_NOTE, "%" PRId64 " %s in %d slice%s, %s", slices->whole.rows, lines,
                slices->count, slices->count == 1 ? "" : "s",
                work->slicing.memory > 0 ? "on disk" : "in memory");
    if (slices->count < ranks)
        cof_job_say(job, COF_WARNING, "%d of the %d MPI ranks have no slice; give more --slices",
                    ranks - slices->count, ranks);
    const cof_stored *stored = work->inputs.stored;
    if (ranks > work->slicing.path_count && slices->team->member == 0 && stored->matrix)
        cof_job_say(job, COF_NOTE,
                    "each MPI rank reads its input whole; of a .npy or h5ad file, it reads only "
                    "its slices");
    else if (ranks > work->slicing.path_count && stored->sparse &&
             stored->by_column != slices->of_features)
        cof_job_say(job, COF_NOTE,
                    "each MPI rank scans its whole input for its %s; with --slice-by %s, it reads "
                    "only its slices",
                    lines, slices->of_features ? "observations" : "features");
}

static cof_slice_work work_of(const sliced_run *work)
{
    const cof_factorization_options *options = &work->request->options;
    cof_scale scale = work->recipe.steps.scale;
    return (cof_slice_work){work->nmf.fit != NULL,
                            work->nmf.fit ? work->nmf.fit->rank : options->rank, options->max_rank,
                            cof_preprocessing_acts(work->recipe.steps),
                            scale == COF_SCALE_SHIFT || scale == COF_SCALE_RANGE};
}

static cof_status load(sliced_run *work, cof_error *error)
{
    cof_job *job = &work->result.job;
    int count;
    cof_status status = cof_slice_inputs_open(&work->inputs, job, error);
    if (status == COF_OK && work->slicing.team->member == 0)
        status = cof_result_labels(&work->result, &work->inputs.whole, work->request->labels,
                                   &work->request->read, error);
    if (status == COF_OK)
        status = cof_count_slices(&work->inputs, &count, error);
    if (status == COF_OK)
        status = cof_store_plan(&work->store, &work->inputs, count,
                                work->slicing.memory > 0 ? work->folder : NULL, job, error);
    if (status == COF_OK)
        status = cof_budget_slices(&work->store, work_of(work), error);
    /* A bad file or budget should stop the others before they read their data. */
    if ((status = cof_team_agree(work->slicing.team, status, error)) != COF_OK)
        return status;
    announce(work);
    return cof_team_agree(work->slicing.team,
                          cof_store_load(&work->store, work_of(work).exact, job, error), error);
}

static cof_status fit(sliced_run *work, cof_error *error)
{
    cof_job *job = &work->result.job;
    work->nmf = (cof_sliced_nmf){.slices = &work->store.slices,
                                 .options = &work->request->options,
                                 .refine = work->slicing.refine};
    if (work->checkpoint.path)
        work->nmf.keeper = (cof_keeper){work, restore, save_if_due};
    cof_status status = cof_slices_prepare(&work->store, &work->recipe, &work->pool, job, error);
    if (status == COF_OK)
        status = cof_sliced_nmf_rank(&work->nmf, job, error);
    if (status == COF_OK)
        status = cof_budget_slices(&work->store, work_of(work), error);
    return status == COF_OK ? cof_sliced_nmf_fit(&work->nmf, job, error) : status;
}

static void record(sliced_run *work)
{
    cof_result *result = &work->result;
    const cof_slices *slices = &work->store.slices;
    const cof_slicing *slicing = &work->slicing;
    for (int file = 0; file < slicing->path_count; file++) {
        const int64_t *sizes = work->inputs.facts[file].sizes;
        cof_dataset elsewhere = {.path = slicing->paths[file],
                                 .name = cof_name_after_file(slicing->paths[file], &work->pool),
                                 .matrix = {.rows = sizes[0], .columns = sizes[1]}};
        cof_result_input(result,
                         work->inputs.datasets[file] ? work->inputs.datasets[file] : &elsewhere);
    }
    cof_result_options(result, "{si ss so so}", "slices", slices->count, "slice_by",
                       slices->of_features ? "features" : "observations", "refine",
                       slicing->refine < 0 ? json_string("auto") : json_integer(slicing->refine),
                       "memory", slicing->memory > 0 ? json_integer(slicing->memory) : json_null());
    cof_result_set(result, "{si sI sf sf sb}", "mpi_ranks", slices->team->size,
                   "bytes_per_iteration", (json_int_t)work->nmf.traffic, "merge_seconds",
                   work->nmf.merge_seconds, "refine_seconds", work->nmf.refine_seconds, "resumed",
                   work->resumed);
}

static cof_status run_all(sliced_run *work, cof_error *error)
{
    cof_status status = find_places(work, error);

    if (status == COF_OK)
        status = load(work, error);
    double started = cof_seconds();
    if (status == COF_OK)
        status = fit(work, error);
    if (status != COF_OK || work->slicing.team->member > 0)
        return status;
    double seconds = cof_seconds() - started;
    record(work);
    cof_store_free(&work->store);
    cof_result_nmf(&work->result, &work->inputs.whole, &work->recipe, &work->request->options,
                   work->nmf.fit);
    cof_factorization_free(work->nmf.fit);
    work->nmf.fit = NULL;
    status = cof_result_commit(&work->result, seconds, error);
    if (status == COF_OK && work->owns_checkpoint)
        cof_checkpoint_remove(work->checkpoint.path);
    return status;
}

cof_status cof_nmf_sliced(const cof_nmf_request *request, const cof_slicing *slicing,
                          const cof_output_options *output, const cof_run *run, cof_error *error)
{
    cof_team alone = {.size = 1};
    cof_read_options read = request->read;
    read.label_column = request->labels ? NULL : read.label_column;
    sliced_run work = {request,
                       *slicing,
                       output,
                       .inputs = {.slicing = &work.slicing, .read = &read},
                       .saved_at = cof_seconds(),
                       .recipe = cof_nmf_recipe(request)};
    cof_team *team = work.slicing.team = slicing->team ? slicing->team : &alone;
    cof_error cause = {{0}};
    cof_status status = cof_nmf_request_check(request, &cause);
    if (status == COF_OK)
        status = cof_sliced_options_check(&request->options, &cause);
    if (status == COF_OK)
        status =
            cof_result_start(&work.result, "nmf", COF_FILES(COF_FACTOR_FILES, COF_VIEWS_FILE),
                             team->member == 0 ? output : &(cof_output_options){0}, run, &cause);
    if (status == COF_OK)
        status = run_all(&work, &cause);
    if ((status = cof_team_agree(team, status, &cause)) != COF_OK)
        cof_error_set(error, "%s", cause.message);
    cof_factorization_free(work.nmf.fit);
    cof_result_free(&work.result);
    cof_store_free(&work.store);
    cof_slice_inputs_free(&work.inputs);
    cof_pool_free(&work.pool);
    return status;
}
