#ifndef COF_COMMANDS_VIEW_OPTIONS_H
#define COF_COMMANDS_VIEW_OPTIONS_H

#include "commands/call.h"
#include "workflow/view_set.h"

/** The options for reading views, and for preprocessing and weighting each. */
void cof_call_view_options(cof_call *call, cof_view_files *files);

#endif
