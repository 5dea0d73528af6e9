/* What a page says about the run itself. */
#ifndef COF_REPORT_CLOSING_H
#define COF_REPORT_CLOSING_H

#include "io/folder.h"
#include "report/markup.h"

/** Such as "Co-clustering of mouse_bladder". */
void cof_put_title(cof_markup *out, const cof_folder *folder);

/** A link to the warnings, if there are any. */
void cof_put_alert(cof_markup *out, const cof_folder *folder);

/** The command, the settings, the warnings, and the methods with their references. */
void cof_put_closing(cof_markup *out, const cof_folder *folder);

/** Whether every feature was given mean 0 and standard deviation 1. */
bool cof_is_standardized(const cof_folder *folder);

#endif
