#include "report/segments.h"

#include "base/numbers.h"
#include "report/plot.h"

#include <math.h>
#include <string.h>

/* The rows of candidates.csv for one count: of segments, or of one modality's modules. */
static void draw_candidates(cof_page *page, const char *label, const double *counts,
                            const double *criteria, const double *agreements, int64_t rows,
                            double chosen)
{
    double *excess = COF_NEW(&page->pool, double, rows);
    int64_t best = 0;
    for (int64_t i = 0; i < rows; i++)
        best = criteria[i] < criteria[best] ? i : best;
    for (int64_t i = 0; excess && i < rows; i++)
        excess[i] = criteria[i] - criteria[best];
    cof_curves curves = {label,         "Criterion above its least",
                         rows,          counts,
                         .y = {excess}, .chosen = chosen > 0 ? chosen : counts[best]};
    cof_draw_curves(page, &curves);
    curves.y_label = "Agreement of starts", curves.y[0] = agreements, curves.is_share = true;
    cof_draw_curves(page, &curves);
}

static void say_what_was_given(cof_page *page, const char *name)
{
    const json_t *options = json_object_get(page->folder->summary, "options");
    if (json_is_integer(json_object_get(options, name)))
        cof_put(&page->caption, " The number of %s was given; --%s auto compares others.", name,
                name);
}

static void say_how_starts_agree(cof_page *page)
{
    const cof_table *starts = cof_page_table(page, "starts.csv");
    const cof_column *column = cof_table_find(starts, "pixel_ari");
    if (!column || !column->numbers || starts->rows < 2)
        return;
    cof_axis range = cof_axis_over(NULL, column->numbers, starts->rows);
    cof_put(
        &page->caption,
        " Of the fit’s %ld starts, the least like the result has an adjusted Rand index of %.*f "
        "with it.",
        (long)starts->rows, 3, range.low);
}

void cof_report_counts(cof_page *page, int segments)
{
    cof_folder *folder = page->folder;
    const cof_table *table = cof_page_table(page, "candidates.csv");
    cof_page_figure(page, (cof_figure){table ? "counts.svg" : NULL, "How many segments and modules",
                                       .columns = 2});
    if (table) {
        cof_put(&page->caption,
                "The criterion weighs how well each count fits against its complexity: lower is "
                "better, and a flat stretch means that the data allow several counts. Agreement is "
                "the adjusted Rand index between independent starts: 1 means that they find the "
                "same clusters.");
        const char *const *kinds = cof_saved_texts(folder, table, "clusters");
        const double *counts = cof_saved_numbers(folder, table, "count");
        const double *criteria = cof_saved_numbers(folder, table, "criterion");
        const double *agreements = cof_saved_numbers(folder, table, "agreement");
        const cof_column *modality = cof_table_find(table, "modality");
        for (int64_t first = 0, end = 1; cof_page_is_sound(page) && first < table->rows;
             first = end++) {
            while (end < table->rows && !strcmp(kinds[end], kinds[first]) &&
                   counts[end] > counts[end - 1])
                end++;
            bool of_segments = strcmp(kinds[first], "segments") == 0;
            const char *label =
                of_segments ? "Segments"
                : modality && modality->texts
                    ? cof_pool_format(&page->pool, "Modules of %s", modality->texts[first])
                    : "Modules";
            draw_candidates(page, label, counts + first, criteria + first, agreements + first,
                            end - first, of_segments ? segments : 0);
        }
    }
    say_what_was_given(page, "segments");
    say_what_was_given(page, "modules");
    say_how_starts_agree(page);
}
