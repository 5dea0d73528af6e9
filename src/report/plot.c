#include "report/plot.h"

#include "base/numbers.h"
#include "report/charts.h"

#include <math.h>

enum {
    LEFT = 74,
    RIGHT = 16,
    BOTTOM = 42,
    CURVE_WIDTH = 345,
    CURVE_HEIGHT = 240,
    MOST_POINTS = 600,
    MOST_MARKED = 64,
    TICK_DIGITS = 9
};

cof_axis cof_axis_over(const char *label, const double *values, int64_t count)
{
    cof_axis axis = {label, .low = INFINITY, .high = -INFINITY};
    for (int64_t i = 0; i < count; i++)
        if (isfinite(values[i]))
            axis.low = COF_MIN(axis.low, values[i]), axis.high = COF_MAX(axis.high, values[i]);
    return axis;
}

/* Leave some room at both ends, and return the distance between ticks: 1, 2 or 5 times 10^n. */
static double widen(cof_axis *axis, double ticks)
{
    if (!(axis->low <= axis->high) || !isfinite(2 * (axis->high - axis->low)))
        axis->low = 0, axis->high = 1;
    double size = COF_MAX(fabs(axis->low), fabs(axis->high)), span = axis->high - axis->low;
    double room = span > 1e-6 * size ? span / 25 : size > 0 ? size / 100 : 1;
    axis->low -= room, axis->high += room;
    double wanted = (axis->high - axis->low) / ticks, power = pow(10, floor(log10(wanted)));
    double step = power * (wanted > 7 * power     ? 10
                           : wanted > 3 * power   ? 5
                           : wanted > 1.4 * power ? 2
                                                  : 1);
    return axis->is_count ? COF_MAX(step, 1) : step;
}

void cof_plot_start(cof_page *page, double width, double height, double top, cof_axis *x,
                    cof_axis *y)
{
    cof_markup *svg = &page->svg;
    cof_page_tile(page, width, height);
    x->from = LEFT, x->to = width - RIGHT;
    y->from = height - BOTTOM, y->to = top;
    double steps[2] = {widen(x, (x->to - x->from) / 55), widen(y, 4.5)};
    cof_put(svg, "<g font-size=\"12\" fill=\"#555\">");
    for (int i = 0; i < 40; i++) {
        double across = (ceil(x->low / steps[0]) + i) * steps[0];
        double up = (ceil(y->low / steps[1]) + i) * steps[1];
        if (across <= x->high)
            cof_put(svg,
                    "<path d=\"M%f %fv4\" stroke=\"#555\"/><text x=\"%f\" y=\"%f\" "
                    "text-anchor=\"middle\">%.*g</text>",
                    cof_axis_place(x, across), y->from, cof_axis_place(x, across), y->from + 18,
                    TICK_DIGITS, across);
        if (up <= y->high)
            cof_put(svg,
                    "<path d=\"M%f %fH%f\" stroke=\"#e6e6e6\"/><text x=\"%f\" y=\"%f\" "
                    "text-anchor=\"end\">%.*g</text>",
                    x->from, cof_axis_place(y, up), x->to, x->from - 5, cof_axis_place(y, up) + 4,
                    TICK_DIGITS, up);
    }
    cof_put(svg,
            "</g><path d=\"M%f %fV%fH%f\" fill=\"none\" stroke=\"#555\"/><g text-anchor=\"middle\">"
            "<text x=\"%f\" y=\"%f\">%.*s</text>"
            "<text transform=\"translate(12 %f) rotate(-90)\">%.*s</text></g>",
            x->from, y->to, y->from, x->to, (x->from + x->to) / 2, height - 5, 36, x->label,
            (y->from + y->to) / 2, 28, y->label);
}

/* Curves differ in their dashes too, so that they survive printing in grey. */
static void draw_curve(cof_markup *svg, const cof_curves *curves, int number, const cof_axis *x,
                       const cof_axis *y)
{
    static const uint32_t colours[COF_MOST_CURVES] = {COF_ACCENT, 0x888888};
    static const char *const dashes[COF_MOST_CURVES] = {"none", "5 3"};
    const double *values = curves->y[number];
    int64_t shown = COF_MIN(curves->count, MOST_POINTS);
    cof_put(svg,
            "<path fill=\"none\" stroke-width=\"2\" stroke=\"%x\" stroke-dasharray=\"%s\" d=\"",
            colours[number], dashes[number]);
    bool started = false;
    for (int64_t k = 0; k < shown; k++) {
        int64_t i = shown > 1 ? k * (curves->count - 1) / (shown - 1) : 0;
        if (isfinite(values[i]))
            cof_put(svg, "%c%f %f", started ? 'L' : 'M', cof_axis_place(x, curves->x[i]),
                    cof_axis_place(y, values[i]));
        started = isfinite(values[i]);
    }
    double key = x->from + 135.0 * number;
    if (curves->y[1])
        cof_put(svg, "M%f 8h20\"/><text x=\"%f\" y=\"12\" font-size=\"12\">%.*s</text>", key,
                key + 25, 16, curves->names[number]);
    else
        cof_put(svg, "\"/>");
    for (int64_t i = 0; curves->count <= MOST_MARKED && i < curves->count; i++)
        if (isfinite(values[i]))
            cof_put(svg,
                    "<circle cx=\"%f\" cy=\"%f\" r=\"3\" fill=\"%x\" data-tip=\"%s %g: %.*g\"/>",
                    cof_axis_place(x, curves->x[i]), cof_axis_place(y, values[i]), colours[number],
                    curves->x_label, curves->x[i], 5, values[i]);
}

void cof_draw_curves(cof_page *page, const cof_curves *curves)
{
    cof_axis x = cof_axis_over(curves->x_label, curves->x, curves->count);
    cof_axis y = cof_axis_over(curves->y_label, (const double[]){0, 1}, curves->is_share ? 2 : 0);
    x.is_count = true;
    for (int k = 0; k < COF_MOST_CURVES && curves->y[k]; k++) {
        cof_axis own = cof_axis_over(NULL, curves->y[k], curves->count);
        y.low = COF_MIN(y.low, own.low), y.high = COF_MAX(y.high, own.high);
    }
    double top = curves->y[1] ? 38 : 20;
    cof_plot_start(page, CURVE_WIDTH, CURVE_HEIGHT + top - 20, top, &x, &y);
    if (curves->chosen >= x.low && curves->chosen <= x.high) {
        double at = cof_axis_place(&x, curves->chosen);
        cof_put(&page->svg,
                "<path d=\"M%f %fV%f\" stroke=\"#222\" stroke-dasharray=\"3 3\"/><text x=\"%f\" "
                "y=\"%f\" font-size=\"12\" text-anchor=\"middle\">chosen: %g</text>",
                at, y.from, y.to, COF_MIN(at, CURVE_WIDTH - 38), y.to - 5, curves->chosen);
    }
    for (int k = COF_MOST_CURVES - 1; k >= 0; k--)
        if (curves->y[k])
            draw_curve(&page->svg, curves, k, &x, &y);
}
