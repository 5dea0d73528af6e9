/* The text of --help. */
#ifndef COF_CLI_HELP_H
#define COF_CLI_HELP_H

#include "commands/call.h"

void cof_help_command(cof_call *call);
void cof_help_program(void);

#endif
