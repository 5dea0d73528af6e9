/* The page and the figures of a result folder. They are drawn from its tables alone, so a result
 * that is saved later, or from another language, gets the same ones. */
#ifndef COF_WORKFLOW_FIGURES_H
#define COF_WORKFLOW_FIGURES_H

#include "report/map.h"
#include "workflow/result.h"

/** The stage of all work that serves only the figures. Each part reports 0 and then 1. */
#define COF_DRAWING "drawing"

/** The files that a result of this kind may get, ended by NULL; NULL for none. */
const char *const *cof_figure_files(const char *kind);

void cof_result_figures(cof_result *result);

/** Draw a map as a PNG file of its own. */
void cof_result_map(cof_result *result, const char *name, const cof_map *map);

#endif
