/* The methods paragraph of a page, written to be pasted into a manuscript. */
#ifndef COF_REPORT_METHODS_H
#define COF_REPORT_METHODS_H

#include "io/folder.h"
#include "report/markup.h"

/** Such as "Co-clustering". */
const char *cof_method_title(const cof_folder *folder);

/** A paragraph, and a list of the works that it cites. */
void cof_put_methods(cof_markup *out, const cof_folder *folder);

#endif
