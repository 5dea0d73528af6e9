/* The figures of a factor model that are not about single samples. */
#include "report/factors.h"

#include "base/numbers.h"
#include "base/order.h"
#include "report/plot.h"
#include "report/scatter.h"
#include "spatial/kdtree.h"

#include <math.h>
#include <string.h>

enum {
    MOST_VIEWS = 12,
    MOST_LISTED = 12,
    BAND_WIDTH = 260,
    HALF_COLUMNS = 10, /* of a heat map that fits half the page */
    POSITIVE = 0xd6604d,
    NEGATIVE = 0x4393c3
};

const double *cof_factor_column(cof_page *page, const cof_table *table, int factor)
{
    const char *name = cof_pool_format(&page->pool, "factor%d", factor + 1);
    return name ? cof_saved_numbers(page->folder, table, name) : NULL;
}

static bool is_negative_part(const cof_column *signs, int64_t row)
{
    return signs && signs->texts && strcmp(signs->texts[row], "negative") == 0;
}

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
        bool is_split =
            is_negative_part(signs, i) || (i + 1 < table->rows && is_negative_part(signs, i + 1));
        names[i] = is_split ? cof_pool_format(pool, "%s %s", views[i],
                                              is_negative_part(signs, i) ? "−" : "+")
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
            double value = is_negative_part(table->signs, row) ? -loadings[row] : loadings[row];
            cof_draw_bar(&page->svg,
                         (cof_bar){cof_cell_text(table->features, row, &page->pool), value,
                                   .colour = value < 0 ? NEGATIVE : POSITIVE},
                         top, largest);
        }
    }
    cof_put(&page->svg, "</g>");
}

static void draw_features(cof_page *page, int rank)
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
    cof_page_figure(page, (cof_figure){"features.svg", "Top features", 4, .is_gallery = true});
    cof_put(
        &page->caption,
        "The largest loadings of each factor%s. Red features rise with the factor; any blue ones "
        "fall with it. loadings.csv has all.",
        table.view_count > 1 ? ", view by view" : "");
    if (table.starts[table.view_count] < source->rows)
        cof_put(&page->caption, " The first %d views are shown.", table.view_count);
    for (int j = 0; j < COF_MIN(rank, COF_MOST_DRAWN_FACTORS); j++) {
        const double *loadings = cof_factor_column(page, source, j);
        if (loadings)
            draw_top_features(page, &table, j, loadings);
    }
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

/* A column's name as words. */
static const char *in_words(const char *name, cof_pool *pool)
{
    char *words = cof_pool_format(pool, "%s", name);
    for (char *at = words; at && (at = strchr(at, '_'));)
        *at = ' ';
    if (words && *words >= 'a' && *words <= 'z')
        *words -= 'a' - 'A';
    return words;
}

/* The first column is x, and up to `most` of the next are curves. */
static void draw_table_curves(cof_page *page, const cof_table *table, int most, double chosen)
{
    cof_curves curves = {in_words(table->columns[0].name, &page->pool), .count = table->rows,
                         .x = table->columns[0].numbers, .chosen = chosen};
    for (int k = 0; k < most && k + 1 < table->column_count; k++) {
        curves.y[k] = table->columns[k + 1].numbers;
        curves.names[k] = in_words(table->columns[k + 1].name, &page->pool);
    }
    /* Of "Held out error" and "Training error", the axis takes the last word. */
    for (int k = 0; curves.y[1] && k < 2 && !page->pool.failed; k++) {
        char *last = strrchr(curves.names[k], ' ');
        curves.y_label = last ? in_words(last + 1, &page->pool) : NULL;
        if (last)
            *last = '\0';
    }
    curves.y_label = curves.y[1] ? curves.y_label : curves.names[0];
    if (cof_saved_require(page->folder, curves.x && curves.y[0], table->name))
        cof_draw_curves(page, &curves);
}

static void draw_rank(cof_page *page, int rank)
{
    const cof_table *table = cof_page_table(page, "ranks.csv");
    cof_page_figure(
        page, (cof_figure){table ? "rank.svg" : NULL, "How many factors", 1, .is_half = true});
    if (!table) {
        const json_t *options = json_object_get(page->folder->summary, "options");
        int allowed = (int)json_integer_value(json_object_get(options, "rank"));
        if (allowed > rank)
            cof_put(&page->caption, "The fit kept %d of the %d that it was allowed.", rank,
                    allowed);
        else
            cof_put(&page->caption, "The fit has %d; other numbers were not tried.", rank);
        return;
    }
    cof_put(&page->caption, "Each number of factors was fitted with some entries hidden. The error "
                            "on those stops falling once further factors fit only noise.");
    /* A few ranks that overfit wildly would flatten the rest of the curve. */
    cof_table shown = *table;
    const double *errors = table->column_count > 1 ? table->columns[1].numbers : NULL;
    const double *ranks = table->columns[0].numbers;
    double least = errors ? cof_axis_over(NULL, errors, table->rows).low : 0;
    while (errors && ranks && shown.rows > 1 && ranks[shown.rows - 2] > rank &&
           errors[shown.rows - 1] > errors[0] + (errors[0] - least))
        shown.rows--;
    if (shown.rows < table->rows)
        cof_put(&page->caption, " Higher numbers did far worse, and are left out.");
    draw_table_curves(page, &shown, 2, rank);
}

static void draw_convergence(cof_page *page)
{
    const cof_table *table = cof_page_table(page, "convergence.csv");
    const json_t *converged = json_object_get(page->folder->summary, "converged");
    if (!table && !converged)
        return;
    cof_page_figure(
        page, (cof_figure){table ? "convergence.svg" : NULL, "Convergence", 1, .is_half = true});
    cof_put(&page->caption, "%s%s",
            table ? "A curve that has levelled off needs no more steps. " : "",
            !converged ? ""
            : json_is_true(converged)
                ? "The fit met its stopping rule."
                : "The fit stopped at its limit, before it met its stopping rule.");
    if (table)
        draw_table_curves(page, table, 1, 0);
}

void cof_report_model(cof_page *page, int rank)
{
    if (!cof_folder_has(page->folder, "loadings.csv"))
        return;
    draw_variance(page, rank);
    draw_view_loadings(page, rank);
    draw_features(page, rank);
    draw_rank(page, rank);
    draw_convergence(page);
    draw_missing_views(page);
}
