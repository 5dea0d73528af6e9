/* What each factor of a model is made of. */
#include "report/factors.h"

#include "base/numbers.h"
#include "report/charts.h"
#include "report/plot.h"
#include "spatial/kdtree.h"

#include <math.h>
#include <string.h>

enum {
    MOST_VIEWS = 12,
    MOST_LISTED = 12,
    MOST_BARS = 240,
    POSITIVE = 0xd6604d,
    NEGATIVE = 0x4393c3
};

const double *cof_factor_column(cof_page *page, const cof_table *table, int factor)
{
    const char *name = cof_pool_format(&page->pool, "factor%d", factor + 1);
    return name ? cof_saved_numbers(page->folder, table, name) : NULL;
}

bool cof_is_negative_part(const cof_column *signs, int64_t row)
{
    return signs && signs->texts && strcmp(signs->texts[row], "negative") == 0;
}

typedef struct loading_table {
    const char *const *views;
    const cof_column *features, *signs;
    int64_t starts[MOST_VIEWS + 1];
    int view_count, listed;
} loading_table;

static void draw_top_features(cof_page *page, const loading_table *table, int factor,
                              const double *loadings)
{
    int32_t rows[MOST_VIEWS][MOST_LISTED];
    int counts[MOST_VIEWS] = {0}, lines = 0;
    double largest = 0, keys[MOST_LISTED];
    for (int v = 0; v < table->view_count; v++) {
        for (int64_t row = table->starts[v]; row < table->starts[v + 1]; row++) {
            double key = -fabs(loadings[row]);
            if (key < (counts[v] < table->listed ? 0 : keys[counts[v] - 1]))
                counts[v] =
                    cof_insert_nearest((int32_t)row, key, counts[v], table->listed, rows[v], keys);
        }
        largest = counts[v] > 0 ? COF_MAX(largest, -keys[0]) : largest;
        lines += counts[v] + (counts[v] > 0 && table->view_count > 1);
    }
    cof_page_tile(page, COF_TILE_WIDTH, 26 + COF_BAR_STEP * lines);
    cof_put(&page->svg, "<g data-m=\"%d\">", factor + 1);
    cof_draw_heading(&page->svg, -1, cof_pool_format(&page->pool, "Factor %d", factor + 1));
    for (int v = 0, top = 20; v < table->view_count; v++) {
        if (counts[v] > 0 && table->view_count > 1)
            cof_put(
                &page->svg,
                "<text y=\"%d\" font-size=\"12\" font-style=\"italic\" fill=\"#666\">%.*s</text>",
                (top += COF_BAR_STEP) - 4, 30, table->views[table->starts[v]]);
        for (int i = 0; i < counts[v]; i++, top += COF_BAR_STEP) {
            int64_t row = rows[v][i];
            double value = cof_is_negative_part(table->signs, row) ? -loadings[row] : loadings[row];
            cof_draw_bar(&page->svg,
                         (cof_bar){table->features->texts[row], value,
                                   .colour = value < 0 ? NEGATIVE : POSITIVE},
                         top, largest);
        }
    }
    cof_put(&page->svg, "</g>");
}

/* The positions along a tensor's modes are often ordered, as times or wavelengths are. */
static void draw_profiles(cof_page *page, const loading_table *table, int factor,
                          const double *loadings)
{
    cof_markup *svg = &page->svg;
    const double width = COF_TILE_WIDTH - 10, height = 56, step = height + 26;
    cof_page_tile(page, COF_TILE_WIDTH, 22 + step * table->view_count);
    cof_put(svg, "<g data-m=\"%d\">", factor + 1);
    cof_draw_heading(svg, -1, cof_pool_format(&page->pool, "Factor %d", factor + 1));
    for (int v = 0; v < table->view_count; v++) {
        const double *values = loadings + table->starts[v];
        int64_t count = table->starts[v + 1] - table->starts[v], bars = COF_MIN(count, MOST_BARS);
        double largest = cof_axis_over(NULL, values, count).high;
        cof_put(svg,
                "<g transform=\"translate(0 %f)\"><path fill=\"%x\" stroke=\"#555\" "
                "stroke-width=\".5\" d=\"M0 0",
                22 + step * v + height, POSITIVE);
        for (int64_t bar = 0; bar < bars; bar++) {
            int64_t first = bar * count / bars, end = (bar + 1) * count / bars;
            cof_put(svg, "V%fH%f",
                    -height * cof_axis_over(NULL, values + first, end - first).high / largest,
                    width * (double)(bar + 1) / (double)bars);
        }
        cof_put(svg,
                "V0z\"/><g font-size=\"12\" fill=\"#555\"><text y=\"15\">1</text><text x=\"%f\" "
                "y=\"15\" "
                "text-anchor=\"middle\">%.*s</text><text x=\"%f\" y=\"15\" "
                "text-anchor=\"end\">%ld</text></g></g>",
                width / 2, 20, table->views[table->starts[v]], width, (long)count);
    }
    cof_put(svg, "</g>");
}

void cof_report_features(cof_page *page, int rank)
{
    const cof_table *source = cof_page_table(page, "loadings.csv");
    if (!source)
        return;
    loading_table table = {cof_saved_texts(page->folder, source, "view"),
                           cof_table_find(source, "feature"),
                           .signs = cof_table_find(source, "sign")};
    if (!cof_saved_require(page->folder, table.features, "loadings.csv") || !table.features)
        return;
    for (int64_t row = 1; row <= source->rows && table.view_count < MOST_VIEWS; row++)
        if (row == source->rows || (table.views[row] != table.views[row - 1] &&
                                    strcmp(table.views[row], table.views[row - 1]) != 0))
            table.starts[++table.view_count] = row;
    table.listed = COF_MAX(MOST_LISTED / COF_MAX(table.view_count, 1), 3);
    bool is_tensor = table.features->numbers;
    cof_page_figure(page, (cof_figure){"features.svg", is_tensor ? "Loadings" : "Top features", 4,
                                       .is_gallery = true});
    if (is_tensor)
        cof_put(&page->caption,
                "Each factor’s loadings along the tensor’s further axes, from 0 to their largest.");
    else
        cof_put(&page->caption,
                "The largest loadings of each factor%s. Red features rise with the factor; any "
                "blue ones "
                "fall with it. loadings.csv has all.",
                table.view_count > 1 ? ", view by view" : "");
    if (table.starts[table.view_count] < source->rows)
        cof_put(&page->caption, " The first %d views are shown.", table.view_count);
    for (int j = 0; j < COF_MIN(rank, COF_MOST_DRAWN_FACTORS); j++) {
        const double *loadings = cof_factor_column(page, source, j);
        if (loadings)
            (is_tensor ? draw_profiles : draw_top_features)(page, &table, j, loadings);
    }
}
