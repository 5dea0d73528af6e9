/* Charts with two numeric axes. */
#ifndef COF_REPORT_PLOT_H
#define COF_REPORT_PLOT_H

#include "report/page.h"

typedef struct cof_axis {
    const char *label;
    double low, high; /**< of the values; a plot widens this */
    bool is_count;    /**< ticks are whole numbers */
    double from, to;  /**< set by cof_plot_start(): where the ends lie in the tile */
} cof_axis;

/** An axis that reaches over the finite ones of the values. */
cof_axis cof_axis_over(const char *label, const double *values, int64_t count);

static inline double cof_axis_place(const cof_axis *axis, double value)
{
    return axis->from + (value - axis->low) / (axis->high - axis->low) * (axis->to - axis->from);
}

/** Start a tile, and draw its axes. `top` is left free above them. */
void cof_plot_start(cof_page *page, double width, double height, double top, cof_axis *x,
                    cof_axis *y);

enum {
    COF_MOST_CURVES = 2
};

typedef struct cof_curves {
    const char *x_label, *y_label;
    int64_t count;
    const double *x; /**< rising whole numbers */
    const double *y[COF_MOST_CURVES];
    const char *names[COF_MOST_CURVES]; /**< for a legend, if there are several */
    double chosen;                      /**< the x to mark, or NaN */
    bool is_share;                      /**< the y axis covers 0 to 1 */
} cof_curves;

void cof_draw_curves(cof_page *page, const cof_curves *curves);

#endif
