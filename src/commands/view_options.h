#ifndef COF_COMMANDS_VIEW_OPTIONS_H
#define COF_COMMANDS_VIEW_OPTIONS_H

#include "commands/call.h"
#include "workflow/view_set.h"

/** The options for reading views, and for preprocessing and perhaps weighting each. */
void cof_call_view_options(cof_call *call, cof_view_files *files, bool weighted);

/** Set the outcome of a multi-view fit. */
void cof_call_view_outcome(cof_call *call);

#endif
