/* A small stroke font of our own, so that a figure needs no font files and is the same anywhere. */
#ifndef COF_REPORT_LETTERING_H
#define COF_REPORT_LETTERING_H

#include "report/canvas.h"

/** Write UTF-8 text whose capitals are `size` dots high, and return its width. With a NULL canvas
 *  it is only measured. A character that the font lacks is drawn as '?'. */
int cof_letter(cof_canvas *canvas, int left, int top, double size, const char *text);

#endif
