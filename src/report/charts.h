/* Plain charts, each drawn as a tile of the page's current figure. Lengths are in CSS pixels. */
#ifndef COF_REPORT_CHARTS_H
#define COF_REPORT_CHARTS_H

#include "report/page.h"

enum {
    COF_COLOUR_BAR_HEIGHT = 28,
    COF_BAR_STEP = 17,
    COF_ACCENT = 0x2166ac
};

/** About how wide the text is in the usual size, once it is cut to `most` characters. */
double cof_text_width(const char *text, int most);

/** The title of a small tile, after a swatch unless `segment` is negative. */
void cof_draw_heading(cof_markup *svg, int segment, const char *title);

typedef struct cof_colour_scale {
    cof_ramp ramp;
    double low, high;
    const char *label;
    const char *unit; /**< NULL, or what follows each number */
} cof_colour_scale;

void cof_draw_colour_bar(cof_markup *svg, cof_colour_scale scale, double left, double top,
                         double width);

typedef struct cof_bar {
    const char *name;
    double value;
    uint32_t colour;
    int module;       /**< from 1, or 0 */
    const char *note; /**< NULL, or more for the tip */
} cof_bar;

/** One line of a gallery's tile: a name, and a bar that is longest at `largest`. */
void cof_draw_bar(cof_markup *svg, cof_bar bar, double top, double largest);

/** Rows or columns of a heat map, or the keys of a legend. */
typedef struct cof_categories {
    int count;
    const char *word; /**< such as "Segment": names them by number where `names` is NULL */
    const char *const *names;
    char kind; /**< 's' or 'm' as in page.h, or 0 */
} cof_categories;

/** Those with members; `sizes` begins with the background's, which `others` names. */
void cof_draw_legend(cof_page *page, cof_categories keys, const int64_t *sizes, const char *others);

/** The columns are numbered. Without a range in `scale`, it is that of the values. */
void cof_draw_heat_map(cof_page *page, cof_categories rows, cof_categories columns,
                       const double *values, cof_colour_scale scale);

#endif
