#ifndef COF_REPORT_POINTING_H
#define COF_REPORT_POINTING_H

#include "report/map.h"
#include "report/page.h"

/** Give the script what it needs to turn a dot of the sheet into a pixel's coordinates. */
void cof_put_pointing(cof_page *page, const cof_map *map, const cof_sheet *sheet);

#endif
