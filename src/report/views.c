/* The figures of a factor model about its views. */
#include "report/factors.h"

#include "base/numbers.h"
#include "base/order.h"
#include "report/charts.h"

enum {
    BAND_WIDTH = 260,
    HALF_COLUMNS = 10 /* of a heat map that fits half the page */
};

/* A table with a row per view, or per part of a split one, and a column per factor. */
static void draw_views(cof_page *page, const cof_table *table, int rank, double multiplier,
                       cof_colour_scale scale)
{
    cof_pool *pool = &page->pool;
    const char *const *views = cof_saved_texts(page->folder, table, "view");
    const cof_column *signs = cof_table_find(table, "sign"),
                     *totals = cof_table_find(table, "total");
    double *values = cof_saved_matrix(page->folder, table, "factor", rank, pool);
    const char **names = COF_NEW(pool, const char *, table->rows);
    if (!cof_page_is_sound(page))
        return;
    for (int64_t i = 0; i < table->rows; i++) {
        bool is_split = cof_is_negative_part(signs, i) ||
                        (i + 1 < table->rows && cof_is_negative_part(signs, i + 1));
        names[i] = is_split ? cof_pool_format(pool, "%s %s", views[i],
                                              cof_is_negative_part(signs, i) ? "−" : "+")
                   : totals && totals->numbers
                       ? cof_pool_format(pool, "%s (%.0f%%)", views[i], 100 * totals->numbers[i])
                       : views[i];
    }
    for (int64_t i = 0; i < table->rows * rank; i++)
        values[i] *= multiplier;
    if (signs)
        cof_put(&page->caption,
                " A view with + and − was split into its values above and below zero.");
    cof_draw_heat_map(page, (cof_categories){(int)table->rows, .names = names},
                      (cof_categories){rank, "Factor", .kind = 'm'}, values, scale);
}

static void draw_variance(cof_page *page, int rank)
{
    const cof_table *views = cof_page_table(page, "variance.csv");
    const json_t *shares = json_object_get(page->folder->summary, "variance_explained");
    if (!views && (int)json_array_size(shares) != rank)
        return;
    cof_colour_scale scale = {COF_RAMP_SHARE, .label = "explained", .unit = "%"};
    cof_page_figure(page, (cof_figure){"variance.svg", "Variance explained", 1, .scrolls = true,
                                       .is_half = rank <= HALF_COLUMNS});
    cof_put(&page->caption,
            "The percentage of %s sum of squares, after preprocessing, that each "
            "factor accounts for.",
            views ? "each view’s" : "the data’s");
    if (views) {
        cof_put(&page->caption,
                cof_table_find(views, "total") ? " In brackets: all factors together." : "");
        draw_views(page, views, rank, 100, scale);
        return;
    }
    double *values = COF_NEW(&page->pool, double, rank);
    for (int j = 0; values && j < rank; j++)
        values[j] = 100 * json_number_value(json_array_get(shares, j));
    if (values)
        cof_draw_heat_map(page, (cof_categories){1, .names = (const char *const[]){"All features"}},
                          (cof_categories){rank, "Factor", .kind = 'm'}, values, scale);
}

static void draw_view_loadings(cof_page *page, int rank)
{
    const cof_table *table = cof_page_table(page, "view-loadings.csv");
    if (!table)
        return;
    cof_page_figure(page, (cof_figure){"view-loadings.svg", "View loadings", 1, .scrolls = true,
                                       .is_half = rank <= HALF_COLUMNS});
    cof_put(&page->caption, "How strongly each view carries each factor. A factor that is dark in "
                            "several rows is shared between those views.");
    draw_views(page, table, rank, 1, (cof_colour_scale){COF_RAMP_SHARE, .label = "loading"});
}

/* `order` has the samples sorted by the views that they have. */
static void draw_band(cof_markup *svg, const cof_column *view, const cof_keyed *order, int64_t rows,
                      double left, double top)
{
    int64_t present = 0, steps = COF_MIN(rows, 2 * BAND_WIDTH);
    for (int64_t row = 0; row < rows; row++)
        present += view->numbers[row] > 0;
    cof_put(
        svg,
        "<g transform=\"translate(%f %f)\"><text x=\"-6\" y=\"15\" text-anchor=\"end\">%.*s</text>"
        "<rect width=\"%d\" height=\"20\" fill=\"%x\"/><text x=\"%d\" y=\"15\">%ld</text>",
        left, top, 24, view->name, BAND_WIDTH, COF_BACKGROUND_COLOUR, BAND_WIDTH + 6,
        (long)present);
    double width = (double)BAND_WIDTH / (double)steps;
    for (int64_t first = 0, end; first < steps; first = end + 1) {
        for (end = first; end < steps && view->numbers[order[end * rows / steps].index] > 0;)
            end++;
        if (end > first)
            cof_put(svg, "<rect x=\"%f\" width=\"%f\" height=\"20\" fill=\"%x\"/>",
                    (double)first * width, (double)(end - first) * width, COF_ACCENT);
    }
    cof_put(svg, "</g>");
}

static void draw_missing_views(cof_page *page)
{
    const cof_table *table = cof_page_table(page, "presence.csv");
    cof_keyed *order = table ? COF_NEW(&page->pool, cof_keyed, table->rows) : NULL;
    if (!order || table->column_count < 3)
        return;
    const cof_column *views = table->columns + 1;
    int count = (int)table->column_count - 1;
    double left = 0;
    int64_t complete = 0;
    for (int v = 0; v < count; v++) {
        if (!cof_saved_require(page->folder, views[v].numbers, "presence.csv"))
            return;
        left = COF_MAX(left, cof_text_width(views[v].name, 24) + 6);
    }
    for (int64_t row = 0; row < table->rows; row++) {
        order[row].index = row;
        for (int v = 0; v < count; v++)
            order[row].key = 2 * order[row].key + !(views[v].numbers[row] > 0);
        complete += order[row].key == 0;
    }
    bool any_missing = complete < table->rows;
    cof_page_figure(page, (cof_figure){any_missing ? "missing-views.svg" : NULL, "Missing views", 1,
                                       .is_half = true});
    if (!any_missing) {
        cof_put(&page->caption, "None: every sample has all %d views.", count);
        return;
    }
    cof_sort_keyed(order, table->rows);
    cof_put(
        &page->caption,
        "Samples run from left to right: blue where a view has them, and grey where it does not. "
        "%ld of %ld have every view.",
        (long)complete, (long)table->rows);
    cof_page_tile(page, left + BAND_WIDTH + 70, 24 * count + 18);
    cof_put(&page->svg, "<text x=\"%f\" y=\"12\" fill=\"#555\">Samples</text>",
            left + BAND_WIDTH + 6);
    for (int v = 0; v < count; v++)
        draw_band(&page->svg, &views[v], order, table->rows, left, 18 + 24 * v);
}

void cof_report_model(cof_page *page, int rank)
{
    if (!cof_folder_has(page->folder, "loadings.csv"))
        return;
    draw_variance(page, rank);
    draw_view_loadings(page, rank);
    cof_report_features(page, rank);
    cof_report_search(page, rank);
    draw_missing_views(page);
}
