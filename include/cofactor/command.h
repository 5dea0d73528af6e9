/** Any command of the program as a function, on files or on data in memory. */
#ifndef COFACTOR_COMMAND_H
#define COFACTOR_COMMAND_H

#include "cofactor/folder.h"
#include "cofactor/read.h"

/** An option as the program takes it, without the dashes: {"rank", "auto"}. A flag's value is
 *  "true" or "false". */
typedef struct cof_setting {
    const char *name, *value;
} cof_setting;

/** Everything is borrowed. Without the setting "output", nothing is written. */
typedef struct cof_request {
    size_t size;
    const char *command;       /**< such as "nmf" */
    const char *const *inputs; /**< the command's arguments, ended by NULL */
    const cof_setting *settings;
    int setting_count;
    /** NULL, or tables that stand for the files that their `path` names, ended by NULL. */
    const cof_dataset *const *datasets;
    const cof_array *array; /**< NULL, or what stands for the file of a tensor */
    cof_folder *folder;     /**< NULL, or what stands for the argument RESULT_DIR */
} cof_request;

COF_EXPORT void cof_request_init(cof_request *request);

/** `result` may be NULL; free it with cof_folder_free(). The answer of a command that writes no
 *  folder, such as "score", is the result's summary. */
COF_API cof_status cof_run_command(const cof_request *request, const cof_run *run,
                                   cof_folder **result, cof_error *error);

#endif
