/* The call as one would type it, for the result's record. It is safe to paste into a shell. */
#ifndef COF_COMMANDS_COMMAND_LINE_H
#define COF_COMMANDS_COMMAND_LINE_H

#include "commands/call.h"

void cof_call_note_option(cof_call *call, const cof_option *option, const char *text);

/** The command, its inputs, and the options that were noted. NULL when out of memory. */
const char *cof_call_command_line(cof_call *call);

#endif
