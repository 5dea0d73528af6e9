/* How a factor model came to its rank and its solution. */
#include "report/factors.h"

#include "report/plot.h"

#include <string.h>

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
    int added = (int)json_integer_value(json_object_get(page->folder->summary, "added_factors"));
    if (added > 0)
        cof_put(&page->caption, " The fit has %d more, for the features of very narrow views.",
                added);
    rank -= added;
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
    double kept_round = cof_page_number(page, "rounds");
    if (table && kept_round >= 0)
        cof_put(&page->caption,
                "Round 0 is the first integration, and each further round refits it. "
                "The result is from round %g. ",
                kept_round);
    else if (table)
        cof_put(&page->caption, "A curve that has levelled off needs no more steps. ");
    cof_put(&page->caption, "%s",
            !converged ? ""
            : json_is_true(converged)
                ? "The fit met its stopping rule."
                : "The fit stopped at its limit, before it met its stopping rule.");
    if (table)
        draw_table_curves(page, table, 1, kept_round);
}

void cof_report_search(cof_page *page, int rank)
{
    draw_rank(page, rank);
    draw_convergence(page);
}
