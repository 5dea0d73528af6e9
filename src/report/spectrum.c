#include "report/segments.h"

#include "base/numbers.h"
#include "base/order.h"
#include "report/levels.h"
#include "report/plot.h"

#include <math.h>

enum {
    WIDTH = 1080,
    HEIGHT = 320,
    MOST_PEAKS = 1500,
    NAMED_PEAKS = 8,
    LARGE_DOTS = 120,
    NAME_WIDTH = 66
};

/* The rows of spectrum.csv with a feature are peaks; the others are the trace between them. */
typedef struct spectrum {
    int64_t rows;
    const double *masses, *intensities;
    const char *const *features;
    const int32_t *modules, *segments;
    cof_axis x, y;
} spectrum;

static bool draw_trace(cof_markup *svg, const spectrum *of)
{
    bool started = false;
    for (int64_t i = 0; i < of->rows; i++)
        if (!*of->features[i]) {
            cof_put(svg, started ? "L%f %f" : "<path fill=\"none\" stroke=\"#777\" d=\"M%f %f",
                    cof_axis_place(&of->x, of->masses[i]),
                    cof_axis_place(&of->y, of->intensities[i]));
            started = true;
        }
    cof_put(svg, started ? "\"/>" : "");
    return started;
}

/* `peaks` are by falling height. A name is left out where it would cover another. */
static void draw_peaks(cof_markup *svg, const spectrum *of, const cof_keyed *peaks, int count,
                       bool as_sticks)
{
    double named[NAMED_PEAKS];
    for (int i = 0, names = 0; i < count; i++) {
        int64_t row = peaks[i].index;
        double x = cof_axis_place(&of->x, of->masses[row]);
        double y = cof_axis_place(&of->y, of->intensities[row]);
        cof_put(svg,
                "<g data-s=\"%d\" data-m=\"%d\" data-tip=\"m/z %s · module %d · highest in segment "
                "%d\">",
                of->segments[row] + 1, of->modules[row] + 1, of->features[row],
                of->modules[row] + 1, of->segments[row] + 1);
        if (as_sticks)
            cof_put(svg, "<path d=\"M%f %fV%f\" stroke=\"#777\"/>", x, cof_axis_place(&of->y, 0),
                    y);
        cof_put(svg, "<circle cx=\"%f\" cy=\"%f\" r=\"%f\" fill=\"%x\"/>", x, y,
                i < LARGE_DOTS ? 3.5 : 1.8, cof_segment_colour(of->segments[row]));
        double centre = COF_MIN(x, WIDTH - NAME_WIDTH / 2.0);
        bool is_free = names < NAMED_PEAKS && i < 3 * NAMED_PEAKS;
        for (int k = 0; k < names; k++)
            is_free &= fabs(centre - named[k]) > NAME_WIDTH;
        if (is_free)
            cof_put(svg,
                    "<text x=\"%f\" y=\"%f\" font-size=\"11\" text-anchor=\"middle\">%.*s</text>",
                    named[names++] = centre, y - 8, 11, of->features[row]);
        cof_put(svg, "</g>");
    }
}

void cof_report_spectrum(cof_page *page, int segments)
{
    cof_folder *folder = page->folder;
    const cof_table *table = cof_page_table(page, COF_SPECTRUM_FILE);
    if (!table)
        return;
    spectrum of = {table->rows,
                   cof_saved_numbers(folder, table, "mz"),
                   cof_saved_numbers(folder, table, "intensity"),
                   cof_saved_texts(folder, table, "feature"),
                   cof_saved_labels(folder, table, "module", INT32_MAX - 1, &page->pool),
                   .segments = cof_saved_labels(folder, table, "segment", segments, &page->pool)};
    cof_keyed *peaks = COF_NEW(&page->pool, cof_keyed, of.rows);
    if (!cof_page_is_sound(page))
        return;
    int count = 0;
    for (int64_t i = 0; i < of.rows; i++)
        if (*of.features[i] && isfinite(of.intensities[i]))
            peaks[count++] = (cof_keyed){-of.intensities[i], i};
    cof_sort_keyed(peaks, count);
    of.x = cof_axis_over("m/z", of.masses, of.rows);
    of.y = cof_axis_over("Mean intensity", of.intensities, of.rows);
    of.y.low = COF_MIN(of.y.low, 0);
    cof_page_figure(page, (cof_figure){"spectrum.svg", "Mean spectrum", 1, .scrolls = true});
    cof_put(&page->caption,
            "Dots mark the %ld peaks that were used, each in the colour of the segment where it is "
            "highest.",
            (long)count);
    if (count > MOST_PEAKS)
        cof_put(&page->caption, " The tallest %ld are drawn.", (long)MOST_PEAKS);
    cof_plot_start(page, WIDTH, HEIGHT, 16, &of.x, &of.y);
    bool has_trace = draw_trace(&page->svg, &of);
    draw_peaks(&page->svg, &of, peaks, COF_MIN(count, MOST_PEAKS), !has_trace);
}
