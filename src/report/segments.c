#include "report/segments.h"

#include "base/error.h"
#include "base/numbers.h"
#include "cofactor/cocluster.h"
#include "report/charts.h"
#include "report/closing.h"
#include "report/pointing.h"

#include <math.h>

enum {
    /* The script reads a pixel's confidence from its shade: this one and the next 100. */
    NO_CONFIDENCE = 2
};

static const double doubtful = 0.9;

/* In the page's pool, since pictures point into it. */
typedef struct segmentation {
    cof_map map;
    cof_panels panels;
    cof_sheet sheet;
    cof_colours canvas_colours, segment_colours, confidence_colours;
    int64_t sizes[1 + COF_MAX_CLUSTERS];
} segmentation;

/* Starts a tile with `below` free under the map, and returns the map's height. */
static double show_map(cof_page *page, const segmentation *of, const char *role,
                       cof_picture picture, const double room[2], double below)
{
    const cof_sheet *sheet = &of->sheet;
    double scale = COF_MIN(room[0] / sheet->width, room[1] / sheet->height);
    cof_page_tile(page, COF_MAX(scale * sheet->width, 200), scale * sheet->height + below);
    cof_put(&page->svg, "<g data-map=\"%s\">", role);
    cof_page_show(page, cof_page_picture(page, picture), 0, 0, scale);
    cof_put(&page->svg, "</g>");
    for (int i = 0; sheet->title_room && i < sheet->shown; i++) {
        const char *title = cof_sheet_title(sheet, i, of->map.section_names, &page->pool);
        double size = COF_MIN(scale * 1.7 * sheet->text, 15);
        cof_put(&page->svg, "<text x=\"%f\" y=\"%f\" font-size=\"%f\">%.*s</text>",
                scale * sheet->slots[i].corner[0], scale * sheet->slots[i].corner[1] - size / 4,
                size, (int)(scale * sheet->slot_width / size / 0.6) + 1, title);
    }
    return scale * sheet->height;
}

static void draw_segments(cof_page *page, segmentation *of)
{
    const cof_map *map = &of->map;
    uint8_t *shades = COF_NEW(&page->pool, uint8_t, map->points->count);
    if (!shades)
        return;
    /* With the most segments there is no shade left for the background, which then stays clear. */
    cof_colours *colours = &of->segment_colours;
    *colours = (cof_colours){COF_MIN(map->segments + 2, 256), {COF_CLEAR}};
    for (int shade = 1; shade < colours->count; shade++)
        colours->of[shade] = cof_segment_colour(shade <= map->segments ? shade - 1 : -1);
    for (int64_t i = 0; i < map->points->count; i++) {
        shades[i] = (uint8_t)(1 + (map->labels[i] < 0 ? map->segments : map->labels[i]));
        of->sizes[1 + map->labels[i]]++;
    }
    cof_page_figure(page, (cof_figure){"segments.svg", "Segments", .columns = 2});
    cof_put(&page->caption,
            "Each pixel has the colour of its segment; x runs to the right and y "
            "downwards. %sPoint at a pixel to read its position.",
            cof_sheet_note(&of->sheet, &page->pool));
    show_map(page, of, "segments", (cof_picture){&of->sheet, shades, .colours = colours},
             (const double[]){850, 620}, 0);
    cof_draw_legend(page, (cof_categories){map->segments, "Segment", .kind = 's'}, of->sizes,
                    "Background");
    cof_put_pointing(page, map, &of->sheet);
}

static void draw_confidence(cof_page *page, segmentation *of, const double *confidence)
{
    int64_t count = of->map.points->count, in_doubt = 0;
    uint8_t *shades = COF_NEW(&page->pool, uint8_t, count);
    if (!shades)
        return;
    cof_colours *colours = &of->confidence_colours;
    *colours = (cof_colours){NO_CONFIDENCE + 101, {COF_CLEAR, COF_BACKGROUND_COLOUR}};
    for (int percent = 0; percent <= 100; percent++)
        colours->of[NO_CONFIDENCE + percent] = cof_ramp_colour(COF_RAMP_CERTAINTY, percent / 100.0);
    for (int64_t i = 0; i < count; i++) {
        bool known = of->map.labels[i] >= 0 && confidence[i] >= 0;
        shades[i] = known ? NO_CONFIDENCE + (int)(200 * COF_MIN(confidence[i], 1) + 1) / 2 : 1;
        in_doubt += known && confidence[i] < doubtful;
    }
    cof_page_figure(page, (cof_figure){"confidence.svg", "Confidence", 1, .is_half = true});
    cof_put(&page->caption,
            "How sure the model is of each pixel’s segment. Dark pixels could as well belong to "
            "another; %.*g%% are below %g%%.",
            2, 100.0 * (double)in_doubt / (double)COF_MAX(count - of->sizes[0], 1), 100 * doubtful);
    double height =
        show_map(page, of, "confidence", (cof_picture){&of->sheet, shades, .colours = colours},
                 (const double[]){520, 420}, 8 + COF_COLOUR_BAR_HEIGHT);
    cof_draw_colour_bar(&page->svg,
                        (cof_colour_scale){COF_RAMP_CERTAINTY, 0, 100, "confidence", "%"}, 0,
                        height + 8, 200);
}

static void draw_means(cof_page *page, const cof_table *table, int segments)
{
    const double *means = cof_saved_matrix(page->folder, table, "segment", segments, &page->pool);
    if (!means)
        return;
    bool is_signed = false;
    for (int64_t i = 0; i < table->rows * segments; i++)
        is_signed |= means[i] < 0;
    cof_page_figure(page, (cof_figure){"means.svg", "Block means", 1, .scrolls = true,
                                       .is_half = segments <= 11});
    cof_put(&page->caption,
            "The mean of each module’s features in each segment, after preprocessing.%s",
            cof_is_standardized(page->folder)
                ? " Red is above the features’ overall mean and blue below, in standard deviations."
                : "");
    cof_draw_heat_map(
        page, (cof_categories){(int)table->rows, "Module", .kind = 'm'},
        (cof_categories){segments, "Segment", .kind = 's'}, means,
        (cof_colour_scale){is_signed ? COF_RAMP_SIGNED : COF_RAMP_SHARE, .label = "mean"});
}

static void put_lead(cof_page *page, const cof_map *map, int modules)
{
    const cof_table *features = cof_page_table(page, "modules.csv");
    cof_put(&page->lead, "%ld pixels fall into %d segment%s", (long)map->points->count,
            map->segments, map->segments == 1 ? "" : "s");
    if (features)
        cof_put(&page->lead, ", and %ld features into %d module%s that vary together",
                (long)features->rows, modules, modules == 1 ? "" : "s");
    cof_put(&page->lead,
            ". Choose one below, or click it in any figure, to follow it through the page.");
    cof_page_choices(page, "Segment", 's', map->segments);
    if (features)
        cof_page_choices(page, "Module", 'm', modules);
}

cof_status cof_report_segments(cof_page *page, cof_error *error)
{
    cof_folder *folder = page->folder;
    segmentation *of = COF_NEW(&page->pool, segmentation, 1);
    cof_dataset pixels;
    int segments = 0;
    cof_saved_unpack(folder, folder->summary, "{si}", "segments", &segments);
    const cof_table *table = cof_saved_table(folder, "segments.csv");
    cof_saved_rows(folder, table, &pixels, &page->pool);
    const int32_t *labels = cof_saved_labels(folder, table, "segment", segments, &page->pool);
    if (!cof_saved_require(folder,
                           pixels.points.count > 0 && segments > 0 && segments <= COF_MAX_CLUSTERS,
                           "segments.csv") ||
        !of)
        return COF_OK;
    of->map = (cof_map){&pixels.points, labels, segments, .section_names = pixels.section_names};
    of->canvas_colours = cof_canvas_colours();
    cof_picture file = {.colours = &of->canvas_colours, .file = "segments.png"};
    cof_status status = cof_panels_make(&of->panels, &pixels.points, &page->pool, page->job, error);
    if (status == COF_OK)
        status = cof_sheet_large(&of->sheet, &of->panels, &page->pool, page->job)
                     ? cof_map_draw_on(&of->map, &of->sheet, &file.canvas, &page->pool, error)
                     : COF_FAIL_MEMORY(error);
    if (status != COF_OK)
        return status;
    cof_page_picture(page, file);

    const cof_table *means = cof_page_table(page, "means.csv");
    const cof_column *confidence = cof_table_find(table, "confidence");
    put_lead(page, &of->map, means ? (int)means->rows : 0);
    draw_segments(page, of);
    if (confidence && confidence->numbers)
        draw_confidence(page, of, confidence->numbers);
    if (means) {
        draw_means(page, means, segments);
        cof_report_images(page, &of->map, &of->panels, (int)means->rows);
        cof_report_spectrum(page, segments);
        cof_report_counts(page, segments);
    }
    return COF_OK;
}
