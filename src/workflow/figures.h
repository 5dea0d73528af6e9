/* The pictures of a result folder. They are drawn from its tables alone, so a result that is saved
 * later, or from another language, gets the same ones. */
#ifndef COF_WORKFLOW_FIGURES_H
#define COF_WORKFLOW_FIGURES_H

#include "workflow/result.h"

/** The files that a result of this kind may get, ended by NULL; NULL for none. */
const char *const *cof_figure_files(const char *kind);

void cof_result_figures(cof_result *result);

#endif
