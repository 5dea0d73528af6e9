/* The routines that R calls: run a command, and open or save a result folder. Each gives a result,
 * or the core's message as a string. */
#include "convert.h"

#include "base/job.h"
#include "report/palette.h"

#include <R_ext/Rdynload.h>
#include <setjmp.h>
#include <stdio.h>

enum {
    PROGRESS = -1 /* beside cof_message_kind */
};
static const double SECONDS_PER_POLL = 0.1;

typedef struct core_call {
    cof_run run;
    cof_error error;
    SEXP listener, jump, datasets;
    cof_folder *result;
    double next_poll;
    bool jumping; /* an interrupt or an error waits in `jump` until the core has stopped */
} core_call;

typedef struct news {
    SEXP listener;
    int kind;
    const char *text;
    double fraction;
} news;

static SEXP call_listener(void *context)
{
    const news *item = context;
    R_CheckUserInterrupt();
    SEXP kind = PROTECT(Rf_ScalarInteger(item->kind));
    SEXP text = PROTECT(Rf_ScalarString(Rf_mkCharCE(item->text, CE_UTF8)));
    SEXP fraction = PROTECT(Rf_ScalarReal(item->fraction));
    Rf_eval(PROTECT(Rf_lang4(item->listener, kind, text, fraction)), R_BaseEnv);
    UNPROTECT(4);
    return R_NilValue;
}

static void hold_jump(void *landing, Rboolean jumps)
{
    if (jumps)
        longjmp(*(jmp_buf *)landing, 1);
}

/* R must not jump over the core's frames, where threads run and memory is held. */
static void tell(core_call *call, int kind, const char *text, double fraction)
{
    jmp_buf landing;
    if (call->jumping)
        return;
    if (setjmp(landing))
        call->jumping = true;
    else
        R_UnwindProtect(call_listener, &(news){call->listener, kind, text, fraction}, hold_jump,
                        &landing, call->jump);
}

static bool on_progress(void *context, const char *stage, double fraction)
{
    core_call *call = context;
    if (cof_seconds() >= call->next_poll) {
        tell(call, PROGRESS, stage ? stage : "", fraction);
        call->next_poll = cof_seconds() + SECONDS_PER_POLL;
    }
    return !call->jumping;
}

static void on_message(void *context, cof_message_kind kind, const char *text)
{
    tell(context, kind, text, 0);
}

/* Protects one value, which finish() releases. */
static void start(core_call *call, SEXP listener)
{
    *call = (core_call){.run = {.progress = on_progress, .message = on_message, .context = call},
                        .listener = listener,
                        .datasets = R_NilValue,
                        .jump = PROTECT(R_MakeUnwindCont()),
                        .next_poll = cof_seconds() + SECONDS_PER_POLL};
}

static SEXP export_result(void *context)
{
    const core_call *call = context;
    return call->result ? cof_export_folder(call->result, call->datasets) : R_NilValue;
}

static void free_folder(void *folder)
{
    cof_folder_free(folder);
}

static SEXP finish(core_call *call, cof_status status)
{
    cof_folder *folder = call->result;
    const char *name;
    const cof_table *table;
    for (int i = 0; status == COF_OK && folder && (name = cof_folder_table_name(folder, i)); i++)
        status = on_progress(call, name, -1) ? cof_folder_table(folder, name, &table, &call->error)
                                             : COF_CANCELLED;
    if (status != COF_OK || call->jumping)
        cof_folder_free(folder);
    if (call->jumping)
        R_ContinueUnwind(call->jump);
    UNPROTECT(1);
    return status == COF_OK ? R_ExecWithCleanup(export_result, call, free_folder, folder)
                            : Rf_ScalarString(Rf_mkCharCE(call->error.message, CE_UTF8));
}

static const char *one_text(SEXP text)
{
    const char **texts = cof_borrow_texts(text, 1, NULL);
    if (!texts || !*texts)
        Rf_error("a single string is needed");
    return *texts;
}

/* `fit` is NULL or list(json, tables, types). */
static cof_status restore(core_call *call, SEXP fit, cof_folder **folder)
{
    *folder = NULL;
    if (Rf_isNull(fit))
        return COF_OK;
    SEXP frames = VECTOR_ELT(fit, 1);
    return cof_folder_restore(one_text(VECTOR_ELT(fit, 0)),
                              cof_borrow_tables(frames, VECTOR_ELT(fit, 2)), Rf_length(frames),
                              folder, &call->error);
}

/* `settings` holds each name and then its value. */
static SEXP run_command(SEXP command, SEXP inputs, SEXP settings, SEXP datasets, SEXP shape,
                        SEXP fit, SEXP seed, SEXP threads, SEXP listener)
{
    cof_request request;
    cof_request_init(&request);
    request.command = one_text(command);
    request.inputs = cof_borrow_texts(inputs, Rf_xlength(inputs), "NA");
    request.settings = (const cof_setting *)cof_borrow_texts(settings, Rf_xlength(settings), "NA");
    request.setting_count = Rf_length(settings) / 2;
    request.datasets = cof_borrow_datasets(datasets);
    request.array = cof_borrow_array(*request.datasets, shape);
    core_call call;
    start(&call, listener);
    call.run.seed = (uint64_t)Rf_asReal(seed);
    call.run.threads = Rf_asInteger(threads);
    call.datasets = datasets;
    cof_status status = restore(&call, fit, &request.folder);
    if (status == COF_OK)
        status = cof_run_command(&request, &call.run, &call.result, &call.error);
    cof_folder_free(request.folder);
    return finish(&call, status);
}

static SEXP open_folder(SEXP path, SEXP listener)
{
    core_call call;
    start(&call, listener);
    return finish(&call, cof_folder_open(one_text(path), &call.result, &call.error));
}

static SEXP save_folder(SEXP fit, SEXP path, SEXP force, SEXP threads, SEXP listener)
{
    cof_output_options output;
    cof_output_options_init(&output);
    output.folder = one_text(path);
    output.force = Rf_asLogical(force) == TRUE;
    core_call call;
    start(&call, listener);
    call.run.threads = Rf_asInteger(threads);
    cof_folder *folder;
    cof_status status = restore(&call, fit, &folder);
    if (folder)
        status = cof_folder_save(folder, &output, &call.run, &call.error);
    cof_folder_free(folder);
    return finish(&call, status);
}

static SEXP segment_colours(SEXP count)
{
    SEXP colours = PROTECT(Rf_allocVector(STRSXP, Rf_asInteger(count)));
    for (int i = 0; i < Rf_length(colours); i++) {
        char text[16];
        snprintf(text, sizeof text, "#%06X", cof_segment_colour(i));
        SET_STRING_ELT(colours, i, Rf_mkChar(text));
    }
    UNPROTECT(1);
    return colours;
}

/* The detour tells the compiler that the change of the function's type is meant. */
#define ROUTINE(name, arguments)                                                                   \
    ((R_CallMethodDef){#name, (DL_FUNC)(void (*)(void))(name), arguments})

COF_EXPORT void R_init_cofactor(DllInfo *library)
{
    const R_CallMethodDef routines[] = {ROUTINE(run_command, 9),
                                        ROUTINE(open_folder, 2),
                                        ROUTINE(save_folder, 5),
                                        ROUTINE(segment_colours, 1),
                                        {0}};
    R_registerRoutines(library, NULL, routines, NULL, NULL);
    R_useDynamicSymbols(library, FALSE);
    R_forceSymbols(library, TRUE);
}
