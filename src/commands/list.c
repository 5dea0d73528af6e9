/* The commands, in the order of --help, and finding one by its name. */
#include "commands/call.h"

#include "commands/spelling.h"

#include <string.h>

extern const cof_command cof_command_cocluster;
extern const cof_command cof_command_nmf;
extern const cof_command cof_command_ntf;
extern const cof_command cof_command_ism;
extern const cof_command cof_command_ilsm;
extern const cof_command cof_command_pca;
extern const cof_command cof_command_mvmds;
extern const cof_command cof_command_gfa;
extern const cof_command cof_command_mofa;
extern const cof_command cof_command_compare;
extern const cof_command cof_command_project;
extern const cof_command cof_command_score;
extern const cof_command cof_command_peaks;
extern const cof_command cof_command_simulate;
extern const cof_command cof_command_info;

/* clang-format off */
const cof_command *const cof_commands[] = {
    &cof_command_cocluster,
    &cof_command_nmf,
    &cof_command_ntf,
    &cof_command_ism,
    &cof_command_ilsm,
    &cof_command_pca,
    &cof_command_mvmds,
    &cof_command_gfa,
    &cof_command_mofa,
    &cof_command_compare,
    &cof_command_project,
    &cof_command_score,
    &cof_command_peaks,
    &cof_command_simulate,
    &cof_command_info,
    NULL};
/* clang-format on */

cof_status cof_call_run(cof_call *call, const char *command, cof_error *error)
{
    call->output.size = sizeof call->output;
    call->output.kept = &call->result;
    const char *names[sizeof cof_commands / sizeof(void *)] = {0};
    for (int i = 0; cof_commands[i]; i++)
        if (strcmp(names[i] = cof_commands[i]->name, command) == 0) {
            call->command = cof_commands[i];
            return call->command->run(call, error);
        }
    return COF_FAIL(error, COF_BAD_CALL, "'%s' is not a command%s", command,
                    cof_suggest(&call->pool, command, "", names));
}
