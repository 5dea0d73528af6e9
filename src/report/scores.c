#include "report/factors.h"

#include "base/error.h"
#include "base/numbers.h"
#include "report/gallery.h"
#include "report/plane.h"
#include "report/scatter.h"

#include <math.h>

enum {
    /* Beyond the first of these, a tenth of the samples is drawn. */
    ALL_DRAWN = 3000,
    MOST_DRAWN = 10000,
    MAP_SIDE = 600,
    KEY_WIDTH = 260
};

typedef struct score_table {
    const double *values;
    int64_t rows;
    int rank, drawn;
    cof_ramp ramp;
} score_table;

static cof_classes leading_factors(const score_table *scores, cof_pool *pool)
{
    int32_t *of = COF_NEW(pool, int32_t, scores->rows);
    cof_classes classes = {
        {scores->rank, "Factor", .kind = 'm'}, of, COF_NEW(pool, int64_t, scores->rank + 1)};
    for (int64_t row = 0; row < scores->rows && !pool->failed; row++) {
        double largest = 0;
        of[row] = -1;
        for (int j = 0; j < scores->rank; j++)
            if (fabs(scores->values[row * scores->rank + j]) > largest)
                largest = fabs(scores->values[row * scores->rank + (of[row] = j)]);
        classes.sizes[1 + of[row]]++;
    }
    return classes;
}

static cof_levels factor_levels(const score_table *scores, int factor, const int64_t *rows,
                                int64_t count, double *scratch, cof_pool *pool)
{
    char *text = COF_NEW(pool, char, count + 1);
    if (!text || !scratch)
        return (cof_levels){.text = ""};
    for (int64_t i = 0; i < count; i++)
        scratch[i] = scores->values[rows[i] * scores->rank + factor];
    return cof_levels_of(scratch, count, scores->ramp == COF_RAMP_SIGNED, text);
}

/* For the script: each factor's colour bar, which also carries the samples' levels. */
static void put_factor_keys(cof_page *page, const score_table *scores, const cof_scatter *scatter)
{
    cof_markup *out = &page->extra;
    double *scratch = COF_NEW(&page->pool, double, scatter->count);
    cof_put(out, "<div id=\"scores\" data-first=\"%d\" data-ramp=\"%x", COF_NO_LEVEL,
            COF_BACKGROUND_COLOUR);
    for (int level = 0; level < COF_LEVEL_COUNT; level++)
        cof_put(out, ",%x", cof_ramp_colour(scores->ramp, level / (COF_LEVEL_COUNT - 1.0)));
    cof_put(out, "\">");
    for (int j = 0; j < scores->drawn; j++) {
        cof_levels levels =
            factor_levels(scores, j, scatter->rows, scatter->count, scratch, &page->pool);
        cof_put(out,
                "<svg class=\"key\" viewBox=\"0 0 %d 40\" style=\"display:none;--width:%dpx\" "
                "data-factor=\"%d\" data-levels=\"",
                KEY_WIDTH, KEY_WIDTH, j + 1);
        cof_put_raw(out, levels.text, page->pool.failed ? 0 : scatter->count);
        cof_put(out, "\">");
        cof_draw_colour_bar(
            out,
            (cof_colour_scale){scores->ramp, levels.low, levels.high,
                               .label = cof_pool_format(&page->pool, "score on factor %d", j + 1)},
            0, 10, KEY_WIDTH);
        cof_put(out, "</svg>");
    }
    cof_put(out, "</div>");
}

/* The length of each factor's loadings. Where a model gives all scores the same spread, this keeps
 * its weak factors from blurring the map. NULL without loadings. */
static const double *factor_weights(cof_page *page, int rank)
{
    const cof_table *table = cof_page_table(page, "loadings.csv");
    double *weights = table ? COF_NEW(&page->pool, double, rank) : NULL;
    for (int j = 0; weights && j < rank; j++) {
        const double *loadings = cof_factor_column(page, table, j);
        for (int64_t row = 0; loadings && row < table->rows; row++)
            weights[j] += loadings[row] * loadings[row];
        weights[j] = sqrt(weights[j]);
    }
    return weights;
}

static void draw_samples(cof_page *page, const score_table *scores)
{
    cof_pool *pool = &page->pool;
    const cof_table *table = cof_page_table(page, COF_LABELS_FILE);
    const char *const *labels =
        table && table->rows == scores->rows ? cof_saved_texts(page->folder, table, "label") : NULL;
    cof_classes classes =
        labels ? cof_classes_of(labels, scores->rows, pool) : leading_factors(scores, pool);
    cof_scatter scatter = {.classes = &classes,
                           .ids = cof_table_find(cof_page_table(page, "scores.csv"), "id")};
    cof_scatter_pick(&scatter, 0, scores->rows,
                     (int)COF_MIN(COF_MAX(scores->rows / 10, ALL_DRAWN), MOST_DRAWN), pool);
    if (pool->failed ||
        !(scatter.places = cof_place_in_plane(scores->values, factor_weights(page, scores->rank),
                                              scores->rank, scatter.rows, scatter.count, pool)))
        return;
    cof_page_figure(page, (cof_figure){"samples.svg", "Map of the samples", .columns = 2});
    cof_put(&page->caption, "Each dot is a sample, and samples with like scores lie close together "
                            "(metric scaling; the axes have no meaning). ");
    if (scatter.count < scores->rows)
        cof_put(&page->caption, "A random %ld are drawn. ", (long)scatter.count);
    cof_put(&page->caption, labels ? "Colours show the labels, which the fit did not see."
                                   : "Colours show each sample’s strongest factor.");
    if (!labels && cof_folder_has(page->folder, "loadings.csv"))
        cof_put(&page->caption, " With --labels FILE they show your own classes.");
    cof_put(&page->caption, " Choose a factor to see its scores instead.");
    cof_page_tile(page, MAP_SIDE, MAP_SIDE);
    cof_draw_scatter(&page->svg, &scatter, 0, MAP_SIDE);
    cof_draw_legend(page, classes.keys, classes.sizes, labels ? "No label" : "None");
    put_factor_keys(page, scores, &scatter);
}

static cof_status draw_images(cof_page *page, const score_table *scores, const cof_points *points,
                              cof_error *error)
{
    cof_pool *pool = &page->pool;
    cof_panels *panels = COF_NEW(pool, cof_panels, 1);
    cof_status status =
        panels ? cof_panels_make(panels, points, pool, page->job, error) : COF_FAIL_MEMORY(error);
    cof_gallery *gallery = status == COF_OK ? cof_gallery_new(page, panels, scores->drawn) : NULL;
    if (!gallery)
        return status;
    /* Only the samples that own a dot need a level, so the dots come to stand for those. */
    cof_sheet *sheet = &gallery->sheet;
    int64_t dots = (int64_t)sheet->width * sheet->height, count = 0;
    int32_t *numbers = COF_NEW(pool, int32_t, scores->rows + 1);
    int64_t *rows = COF_NEW(pool, int64_t, COF_MIN(dots, scores->rows));
    for (int64_t i = 0; i < dots && !pool->failed; i++) {
        int32_t owner = sheet->owners[i];
        if (owner && !numbers[owner])
            rows[count++] = owner - 1, numbers[owner] = (int32_t)count;
        sheet->owners[i] = numbers[owner];
    }
    double *scratch = COF_NEW(pool, double, count);
    cof_page_figure(page, (cof_figure){"factors.svg", "Factors in space", 4, .is_gallery = true});
    cof_put(&page->caption,
            "Each sample’s score at its position; x runs to the right and y downwards. %s",
            cof_sheet_note(sheet, pool));
    for (int j = 0; j < scores->drawn && !pool->failed; j++)
        cof_gallery_draw(
            gallery,
            cof_gallery_add(gallery, factor_levels(scores, j, rows, count, scratch, pool),
                            scores->ramp, "score"),
            (cof_gallery_tile){cof_pool_format(pool, "Factor %d", j + 1), .module = j + 1});
    return COF_OK;
}

cof_status cof_report_scores(cof_page *page, const cof_dataset *samples, const double *scores,
                             int rank, cof_error *error)
{
    score_table table = {scores, samples->matrix.rows, rank, COF_MIN(rank, COF_MOST_DRAWN_FACTORS),
                         COF_RAMP_AMOUNT};
    for (int64_t i = 0; i < table.rows * rank; i++)
        table.ramp = scores[i] < 0 ? COF_RAMP_SIGNED : table.ramp;
    double error_left = cof_page_number(page, "relative_error");
    cof_put(&page->lead, "%ld samples are described by %d factor%s", (long)table.rows, rank,
            rank == 1 ? "" : "s");
    if (error_left >= 0)
        cof_put(&page->lead, ", with a relative error of %.*g", 2, error_left);
    cof_put(&page->lead, ". Choose a factor below, or click it in any figure, to follow it through "
                         "the page.");
    if (table.drawn < rank)
        cof_put(&page->lead, " The figures show the first %d.", table.drawn);
    cof_page_choices(page, "Factor", 'm', table.drawn);
    draw_samples(page, &table);
    return samples->points.count > 0 ? draw_images(page, &table, &samples->points, error) : COF_OK;
}
