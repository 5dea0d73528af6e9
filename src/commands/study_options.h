#ifndef COF_COMMANDS_STUDY_OPTIONS_H
#define COF_COMMANDS_STUDY_OPTIONS_H

#include "commands/call.h"
#include "workflow/study.h"

/** --mask, --modality and the options for reading. */
static inline void cof_call_study_options(cof_call *call, cof_study_files *files)
{
    COF_CALL_OPTIONS(
        call, "Tissue",
        {"mask", "FILE|auto",
         "a table that marks the tissue's pixels (repeat it to give one per section), or 'auto' to "
         "find them; the others become background, segment 0",
         .texts = &files->masks},
        {"modality", "FILE",
         "another measurement of the same pixels; may be repeated, and with several inputs each "
         "modality needs one file per input",
         .texts = &files->modalities});
    cof_call_read_options(call, &files->read);
}

#endif
