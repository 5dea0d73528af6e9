/* The library's own front to the commands. */
#include "cofactor/command.h"

#include "commands/call.h"
#include "matrix/lapack.h"

void cof_request_init(cof_request *request)
{
    *request = (cof_request){.size = sizeof *request};
}

static cof_status fill(cof_call *call, cof_error *error)
{
    const cof_request *request = &call->request;
    call->inputs = request->inputs;
    cof_status status = COF_OK;
    for (int i = 0, option; status == COF_OK && i < request->setting_count; i++) {
        const cof_setting *setting = &request->settings[i];
        if (!setting->name || !setting->value)
            return COF_FAIL(error, COF_BAD_CALL, "a setting needs a name and a value");
        status = cof_call_find(call, setting->name, &option, error);
        if (status == COF_OK && call->given[option] && !call->options[option].texts)
            return COF_FAIL(error, COF_BAD_CALL, "--%s takes a single value", setting->name);
        if (status == COF_OK)
            status = cof_call_store(call, option, setting->value, error);
    }
    return status;
}

cof_status cof_run_command(const cof_request *request, const cof_run *run, cof_folder **result,
                           cof_error *error)
{
    if (result)
        *result = NULL;
    cof_status status = cof_check_options(request->size, sizeof *request, error);
    if (status != COF_OK)
        return status;
    cof_call call = {.fill = fill, .request = *request, .run = run ? *run : (cof_run){0}};
    cof_blas_borrow();
    status = cof_call_run(&call, request->command ? request->command : "", error);
    cof_blas_return();
    if (status == COF_OK && result) {
        *result = call.result;
        call.result = NULL;
    }
    cof_call_free(&call);
    return status;
}
