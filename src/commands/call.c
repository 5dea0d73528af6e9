#include "commands/call.h"

#include "commands/command_line.h"
#include "commands/spelling.h"
#include "commands/values.h"
#include "io/names.h"

#include <stdlib.h>
#include <string.h>

void cof_call_add(cof_call *call, const char *group, const cof_option *options, size_t count)
{
    if (call->option_count + count > COF_MAX_OPTIONS)
        abort();
    for (size_t i = 0; i < count; i++) {
        call->options[call->option_count] = options[i];
        call->options[call->option_count++].group = group;
    }
}

void cof_call_output_options(cof_call *call)
{
    COF_CALL_OPTIONS(
        call, COF_COMMON_OPTIONS,
        {"output", "DIR", "the result folder", .text = &call->output.folder, .letter = 'o'},
        {"force", NULL, "replace an earlier result there", .flag = &call->output.force},
        {"h5ad", NULL, "also write result.h5ad there, for anndata", .flag = &call->output.h5ad});
}

void cof_call_labels_option(cof_call *call, const char *const **paths)
{
    COF_CALL_OPTIONS(call, "Report",
                     {"labels", "FILE",
                      "known classes to colour the samples by; the fit ignores them",
                      .texts = paths});
}

void cof_call_answer_options(cof_call *call)
{
    COF_CALL_OPTIONS(call, "Output",
                     {"json", NULL, "print one JSON object", .flag = &call->as_json});
}

void cof_call_preprocessing_options(cof_call *call, cof_preprocessing *preprocessing)
{
    call->preprocessing = preprocessing;
    COF_CALL_OPTIONS(
        call, "Preprocessing, in this order",
        {"normalize", NULL, "'total' scales each observation to the median total",
         .choice = &preprocessing->normalize, .choices = cof_normalize_names()},
        {"transform", NULL, "applied to every value; 'log' is log(1 + x)",
         .choice = &preprocessing->transform, .choices = cof_transform_names()},
        {"scale", NULL,
         "applied to each feature: 'standard' gives mean 0 and standard deviation 1, 'sd' and "
         "'max' divide by those, 'shift' subtracts the minimum, 'range' maps to [0, 1]",
         .choice = &preprocessing->scale, .choices = cof_scale_names()},
        {"raw", NULL, "turn off each of the three that is not given", .flag = &call->raw});
}

static void apply_raw(const cof_call *call)
{
    if (!cof_call_given(call, "normalize"))
        call->preprocessing->normalize = COF_NORMALIZE_NONE;
    if (!cof_call_given(call, "transform"))
        call->preprocessing->transform = COF_TRANSFORM_NONE;
    if (!cof_call_given(call, "scale"))
        call->preprocessing->scale = COF_SCALE_NONE;
}

bool cof_call_given(const cof_call *call, const char *name)
{
    for (int i = 0; i < call->option_count; i++)
        if (strcmp(call->options[i].name, name) == 0)
            return call->given[i];
    return false;
}

cof_status cof_call_only(const cof_call *call, cof_status earlier, bool applies, const char *name,
                         const char *where, cof_error *error)
{
    if (earlier != COF_OK || applies || !cof_call_given(call, name))
        return earlier;
    return COF_FAIL(error, COF_BAD_CALL, "--%s applies only to %s", name, where);
}

cof_status cof_call_find(cof_call *call, const char *name, int *option, cof_error *error)
{
    const char *names[COF_MAX_OPTIONS + 1] = {0};
    for (*option = 0; *option < call->option_count; ++*option)
        if (strcmp(names[*option] = call->options[*option].name, name) == 0)
            return COF_OK;
    return COF_FAIL(error, COF_BAD_CALL, "%s has no option '--%s'%s", call->command->name, name,
                    cof_suggest(&call->pool, name, "--", names));
}

cof_status cof_call_store(cof_call *call, int option, const char *text, cof_error *error)
{
    const cof_option *stored = &call->options[option];
    cof_status status = cof_option_store(stored, text, &call->pool, error);
    cof_call_note_option(call, stored, text);
    call->given[option] = !stored->flag || strcmp(text, "false") != 0;
    return status;
}

cof_status cof_call_parse(cof_call *call, cof_error *error)
{
    cof_status status = call->fill(call, error);
    if (status != COF_OK)
        return status;
    call->input_count = cof_list_length(call->inputs);
    const cof_command *command = call->command;
    if (call->input_count < command->min_inputs)
        return COF_FAIL(error, COF_BAD_CALL, "an argument is missing: cofactor %s %s",
                        command->name, command->arguments);
    if (call->inputs && call->input_count > command->max_inputs)
        return COF_FAIL(error, COF_BAD_CALL, "'%s' is one argument too many: cofactor %s %s",
                        call->inputs[command->max_inputs], command->name, command->arguments);
    if (call->raw)
        apply_raw(call);
    return (call->output.command = cof_call_command_line(call)) ? COF_OK : COF_FAIL_MEMORY(error);
}

cof_status cof_call_folder(cof_call *call, cof_folder **folder, cof_error *error)
{
    cof_status status =
        call->request.folder ? COF_OK : cof_folder_open(call->inputs[0], &call->opened, error);
    *folder = call->request.folder ? call->request.folder : call->opened;
    return status;
}

cof_status cof_call_answer(cof_call *call, json_t *facts, cof_error *error)
{
    call->result = cof_folder_new(facts);
    call->is_answer = true;
    return call->result ? COF_OK : COF_FAIL_MEMORY(error);
}

double cof_call_figure(const cof_call *call, const char *name)
{
    return json_number_value(json_object_get(call->result->summary, name));
}

void cof_call_free(cof_call *call)
{
    cof_folder_free(call->result);
    cof_folder_free(call->opened);
    cof_pool_free(&call->pool);
}
