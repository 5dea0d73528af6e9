#include "report/factors.h"

#include "base/numbers.h"
#include "report/plane.h"
#include "report/scatter.h"

#include <math.h>
#include <string.h>

enum {
    MOST_SAMPLES = 2000,
    MOST_METHODS = 16,
    MAP_SIDE = 340
};

/* The columns of comparison.csv that the page shows. */
static const struct measure {
    const char *name, *heading;
    int decimals;
    bool is_score; /* more is better */
} MEASURES[] = {{"rank", "Rank", 0, false},
                {"factors", "Factors kept", 0, false},
                {"ari", "ARI", 3, true},
                {"nmi", "NMI", 3, true},
                {"knn", "kNN accuracy", 3, true},
                {"purity", "Purity", 2, true},
                {"found_classes", "Classes found", 0, true},
                {"relative_error", "Relative error", 3, false},
                {"seconds", "Seconds", 3, false}};

/* A method at its best rank: a run of rows of the table of maps. */
typedef struct best_fit {
    const char *method;
    double rank;
    int64_t first, count;
} best_fit;

typedef struct comparison {
    const cof_table *trials, *maps;
    const char *const *methods;
    const double *ranks, *agreements;
    best_fit best[MOST_METHODS];
    int count;
} comparison;

static void find_best(comparison *of, cof_folder *folder)
{
    const char *const *methods = cof_saved_texts(folder, of->maps, "method");
    const double *ranks = cof_saved_numbers(folder, of->maps, "rank");
    for (int64_t row = 0; methods && ranks && row < of->maps->rows; row++) {
        if (row == 0 || strcmp(methods[row], methods[row - 1]) != 0) {
            if (of->count == MOST_METHODS)
                return;
            of->best[of->count++] = (best_fit){methods[row], ranks[row], row, 0};
        }
        of->best[of->count - 1].count++;
    }
}

static bool is_trial_of(const comparison *of, int64_t trial, const best_fit *fit)
{
    return of->ranks[trial] == fit->rank && strcmp(of->methods[trial], fit->method) == 0;
}

static void put_row(cof_markup *out, const comparison *of, int64_t trial)
{
    bool is_best = false;
    for (int m = 0; m < of->count; m++)
        is_best |= is_trial_of(of, trial, &of->best[m]);
    cof_put(out, "<tr%s><td>%s</td>", is_best ? " class=best" : "", of->methods[trial]);
    for (int k = 0; k < COF_LENGTH(MEASURES); k++) {
        const cof_column *column = cof_table_find(of->trials, MEASURES[k].name);
        if (!column || !column->numbers)
            continue;
        double value = column->numbers[trial];
        bool is_highest = MEASURES[k].is_score && !isnan(value);
        for (int64_t other = 0; other < of->trials->rows; other++)
            is_highest &= !(column->numbers[other] > value);
        if (isnan(value))
            cof_put(out, "<td></td>");
        else
            cof_put(out, is_highest ? "<td><b>%.*f</b></td>" : "<td>%.*f</td>",
                    MEASURES[k].decimals, value);
    }
    cof_put(out, "</tr>");
}

static void put_table(cof_page *page, const comparison *of)
{
    cof_markup *out = &page->extra;
    cof_page_figure(page, (cof_figure){NULL, "Scores", .columns = 1});
    cof_put(&page->caption,
            "ARI and NMI compare the labels with k-means clusters of the scores, and kNN accuracy "
            "predicts each label from the nearest samples: 1 is perfect for all three. Purity is "
            "taken on a 2-D map, and is at most the number of classes. The highest of each column "
            "is bold, and each method’s best rank is shaded. Errors are those of each method’s own "
            "preprocessed data.");
    cof_put(out, "<div class=\"scrolls\"><table><tr><th>Method</th>");
    for (int k = 0; k < COF_LENGTH(MEASURES); k++)
        if (cof_table_find(of->trials, MEASURES[k].name))
            cof_put(out, "<th>%s</th>", MEASURES[k].heading);
    cof_put(out, "</tr>");
    for (int64_t trial = 0; trial < of->trials->rows; trial++)
        put_row(out, of, trial);
    cof_put(out, "</table></div>");
}

static void draw_map(cof_page *page, const comparison *of, const best_fit *fit,
                     const double *values, int width, const cof_classes *classes)
{
    cof_scatter scatter = {.classes = classes};
    cof_scatter_pick(&scatter, fit->first, fit->count, MOST_SAMPLES, &page->pool);
    if (page->pool.failed || !(scatter.places = cof_place_in_plane(
                                   values, NULL, width, scatter.rows, scatter.count, &page->pool)))
        return;
    cof_page_tile(page, MAP_SIDE, MAP_SIDE + 22);
    cof_draw_heading(&page->svg, -1,
                     cof_pool_format(&page->pool, "%s, rank %.0f", fit->method, fit->rank));
    for (int64_t trial = 0; trial < of->trials->rows; trial++)
        if (is_trial_of(of, trial, fit))
            cof_put(&page->svg, "<text x=\"%d\" y=\"14\" text-anchor=\"end\">ARI %.*f</text>",
                    MAP_SIDE, 2, of->agreements[trial]);
    cof_draw_scatter(&page->svg, &scatter, 22, MAP_SIDE);
}

/* The maps that the purity was taken on, or else maps of the scores. */
static const double *read_places(cof_page *page, const cof_table *maps, int *width)
{
    if (!cof_table_find(maps, "x")) {
        for (int64_t j = 0; j < maps->column_count; j++)
            *width += strncmp(maps->columns[j].name, "factor", strlen("factor")) == 0;
        return cof_saved_matrix(page->folder, maps, "factor", *width, &page->pool);
    }
    cof_dataset places;
    cof_saved_rows(page->folder, maps, &places, &page->pool);
    *width = places.points.dimensions;
    return places.points.coordinates;
}

static void draw_maps(cof_page *page, const comparison *of)
{
    int width = 0;
    const double *values = read_places(page, of->maps, &width);
    const char *const *labels = cof_saved_texts(page->folder, of->maps, "label");
    if (!labels)
        return;
    cof_classes classes = cof_classes_of(labels, of->maps->rows, &page->pool);
    if (!cof_page_is_sound(page))
        return;
    cof_page_figure(page, (cof_figure){"maps.svg", "Maps of the samples", .columns = 3});
    cof_put(
        &page->caption,
        "Each method at its best rank. Samples with like scores lie close together, and colours "
        "show the labels: a good method keeps the colours apart. Click a class to follow it.");
    for (int m = 0; m < of->count; m++)
        draw_map(page, of, &of->best[m], values, width, &classes);
    memset(classes.sizes, 0, (1 + classes.keys.count) * sizeof *classes.sizes);
    for (int64_t row = 0; row < of->best->count; row++)
        classes.sizes[1 + classes.of[row]]++;
    cof_draw_legend(page, classes.keys, classes.sizes, "No label");
}

void cof_report_comparison(cof_page *page)
{
    cof_folder *folder = page->folder;
    comparison of = {cof_saved_table(folder, "comparison.csv"),
                     .maps = cof_page_table(page, "maps.csv")};
    of.maps = of.maps ? of.maps : cof_page_table(page, "best-scores.csv");
    of.methods = cof_saved_texts(folder, of.trials, "method");
    of.ranks = cof_saved_numbers(folder, of.trials, "rank");
    of.agreements = cof_saved_numbers(folder, of.trials, "ari");
    if (of.maps)
        find_best(&of, folder);
    if (!cof_page_is_sound(page))
        return;
    cof_put(&page->lead,
            "%d methods were fitted to the same %ld samples, and judged by how well "
            "their scores recover the %ld known classes.",
            of.count, (long)fmax(cof_page_number(page, "samples"), 0),
            (long)fmax(cof_page_number(page, "classes"), 0));
    if (of.maps)
        draw_maps(page, &of);
    put_table(page, &of);
}
