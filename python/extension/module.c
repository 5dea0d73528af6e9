/* cofactor._core: run a command, and open or save a result folder, all without the GIL. */
#include "convert.h"

#include "base/job.h"
#include "report/palette.h"

enum {
    PROGRESS = -1 /* beside cof_message_kind */
};
static const double SECONDS_PER_POLL = 0.1;

typedef struct core_call {
    cof_loan loan;
    cof_run run;
    cof_error error;
    PyObject *listener;
    PyThreadState *thread;
    double next_poll;
    bool raised; /* the exception waits in `thread` until the core has stopped */
} core_call;

static PyObject *failure_type;

static void tell(core_call *call, int kind, const char *text, double fraction)
{
    if (call->raised)
        return;
    PyEval_RestoreThread(call->thread);
    PyObject *answer = PyErr_CheckSignals() == 0
                           ? PyObject_CallFunction(call->listener, "iyd", kind, text, fraction)
                           : NULL;
    call->raised = !answer;
    Py_XDECREF(answer);
    call->thread = PyEval_SaveThread();
}

static bool on_progress(void *context, const char *stage, double fraction)
{
    core_call *call = context;
    if (cof_seconds() >= call->next_poll) {
        tell(call, PROGRESS, stage ? stage : "", fraction);
        call->next_poll = cof_seconds() + SECONDS_PER_POLL;
    }
    return !call->raised;
}

static void on_message(void *context, cof_message_kind kind, const char *text)
{
    tell(context, kind, text, 0);
}

static void leave_python(core_call *call)
{
    call->run.progress = on_progress;
    call->run.message = on_message;
    call->run.context = call;
    call->next_poll = cof_seconds() + SECONDS_PER_POLL;
    call->thread = PyEval_SaveThread();
}

static void check(const core_call *call, cof_status status)
{
    PyObject *cause = status == COF_OK || PyErr_Occurred()
                          ? NULL
                          : Py_BuildValue("iy", status, call->error.message);
    if (cause)
        PyErr_SetObject(failure_type, cause);
    Py_XDECREF(cause);
}

static void return_to_python(core_call *call, cof_status status)
{
    PyEval_RestoreThread(call->thread);
    check(call, status);
}

/* Each call gets a folder of its own, so that threads can share a fitted model. */
static cof_folder *restore(core_call *call, PyObject *fields)
{
    const char *summary;
    PyObject *list;
    if (fields == Py_None || PyErr_Occurred() || !PyArg_ParseTuple(fields, "yO", &summary, &list))
        return NULL;
    int count;
    const cof_table *tables = cof_borrow_tables(&call->loan, list, &count);
    cof_folder *folder = NULL;
    if (!PyErr_Occurred())
        check(call, cof_folder_restore(summary, tables, count, &folder, &call->error));
    return folder;
}

static PyObject *export_folder(core_call *call, cof_folder *folder)
{
    PyObject *tables = PyList_New(0);
    const char *name;
    for (int i = 0; tables && (name = cof_folder_table_name(folder, i)); i++) {
        const cof_table *table = NULL;
        check(call, cof_folder_table(folder, name, &table, &call->error));
        PyObject *copy = table ? cof_export_table(table) : NULL;
        if (!copy || PyList_Append(tables, copy) != 0)
            Py_CLEAR(tables);
        Py_XDECREF(copy);
    }
    const char *summary = tables ? cof_folder_summary(folder) : NULL;
    if (tables && !summary)
        PyErr_NoMemory();
    PyObject *fields = summary ? Py_BuildValue("yO", summary, tables) : NULL;
    Py_XDECREF(tables);
    return fields;
}

/* Frees the folder. */
static PyObject *finish(core_call *call, cof_folder *folder)
{
    PyObject *answer = PyErr_Occurred() ? NULL
                       : folder         ? export_folder(call, folder)
                                        : Py_NewRef(Py_None);
    cof_folder_free(folder);
    cof_loan_end(&call->loan);
    return answer;
}

static PyObject *run_command(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    core_call call = {0};
    cof_request request;
    cof_request_init(&request);
    PyObject *inputs, *settings, *datasets, *shape, *fit;
    int input_count;
    if (!PyArg_ParseTuple(arguments, "s(Oi)(Oi)OOOKiO", &request.command, &inputs, &input_count,
                          &settings, &request.setting_count, &datasets, &shape, &fit,
                          &call.run.seed, &call.run.threads, &call.listener))
        return NULL;
    request.inputs = cof_borrow_texts(&call.loan, inputs, input_count);
    request.settings =
        (const cof_setting *)cof_borrow_texts(&call.loan, settings, 2L * request.setting_count);
    request.datasets = cof_borrow_datasets(&call.loan, datasets);
    request.array =
        request.datasets ? cof_borrow_array(&call.loan, *request.datasets, shape) : NULL;
    request.folder = restore(&call, fit);
    cof_folder *result = NULL;
    if (!PyErr_Occurred()) {
        leave_python(&call);
        return_to_python(&call, cof_run_command(&request, &call.run, &result, &call.error));
    }
    cof_folder_free(request.folder);
    return finish(&call, result);
}

static PyObject *open_folder(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    core_call call = {0};
    const char *path, *name;
    if (!PyArg_ParseTuple(arguments, "yO", &path, &call.listener))
        return NULL;
    cof_folder *folder;
    const cof_table *table;
    leave_python(&call);
    cof_status status = cof_folder_open(path, &folder, &call.error);
    for (int i = 0; status == COF_OK && (name = cof_folder_table_name(folder, i)); i++)
        status = on_progress(&call, name, -1) ? cof_folder_table(folder, name, &table, &call.error)
                                              : COF_CANCELLED;
    return_to_python(&call, status);
    return finish(&call, folder);
}

static PyObject *save_folder(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    core_call call = {0};
    cof_output_options output;
    cof_output_options_init(&output);
    PyObject *fields;
    int force;
    if (!PyArg_ParseTuple(arguments, "OypO", &fields, &output.folder, &force, &call.listener))
        return NULL;
    output.force = force;
    cof_folder *folder = restore(&call, fields);
    if (folder) {
        leave_python(&call);
        return_to_python(&call, cof_folder_save(folder, &output, &call.run, &call.error));
    }
    cof_folder_free(folder);
    return finish(&call, NULL);
}

static PyObject *segment_colour(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    unsigned short segment;
    return PyArg_ParseTuple(arguments, "H", &segment)
               ? PyUnicode_FromFormat("#%06x", cof_segment_colour(segment))
               : NULL;
}

static PyMethodDef methods[] = {{"run_command", run_command, METH_VARARGS, NULL},
                                {"open_folder", open_folder, METH_VARARGS, NULL},
                                {"save_folder", save_folder, METH_VARARGS, NULL},
                                {"segment_colour", segment_colour, METH_VARARGS, NULL},
                                {0}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "cofactor._core", .m_size = -1,
                                 .m_methods = methods};

PyMODINIT_FUNC PyInit__core(void)
{
    failure_type = PyErr_NewException("cofactor._core.Failure", NULL, NULL);
    PyObject *module = failure_type ? PyModule_Create(&definition) : NULL;
    if (module && (PyModule_AddObjectRef(module, "Failure", failure_type) != 0 ||
                   PyModule_AddStringConstant(module, "version", cof_version()) != 0))
        Py_CLEAR(module);
    return module;
}
