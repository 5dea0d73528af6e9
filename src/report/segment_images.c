/* The figures of a co-clustering that show its data as images. */
#include "report/segments.h"

#include "base/numbers.h"
#include "report/closing.h"
#include "report/gallery.h"

#include <math.h>
#include <string.h>

enum {
    MOST_BLOCKS = 640,
    MOST_BLOCK_COLUMNS = 24,
    MARKERS_LISTED = 10,
    MEMBERS_NAMED = 12,
    IMAGES_PER_ROW = 3
};

typedef struct image_set {
    cof_page *page;
    const cof_map *map;
    cof_gallery *gallery;
    int modules;
    /* The rows of images.csv: one per module, then the markers by segment. */
    int count;
    cof_gallery_image *images;
    const int32_t *module_of, *segment_of;
    const char *const *features;
} image_set;

static bool are_levels(const char *text, int64_t count)
{
    bool sound = (int64_t)strlen(text) == count;
    for (int64_t i = 0, length = sound ? count : 0; i < length; i++)
        sound &= (uint8_t)(text[i] - COF_NO_LEVEL) <= COF_LEVEL_COUNT;
    return sound;
}

static void add_veils(image_set *set, const cof_sheet *sheet)
{
    cof_page *page = set->page;
    int64_t count = set->map->points->count;
    uint8_t *shades = COF_NEW(&page->pool, uint8_t, count);
    cof_colours *colours = COF_NEW(&page->pool, cof_colours, set->map->segments);
    if (!shades || !colours)
        return;
    for (int64_t i = 0; i < count; i++)
        shades[i] = (uint8_t)(1 + set->map->labels[i]);
    set->gallery->has_veils = true;
    set->gallery->first_veil = page->picture_count;
    for (int r = 0; r < set->map->segments; r++) {
        colours[r].count = set->map->segments + 1;
        for (int shade = 0; shade < colours[r].count; shade++)
            colours[r].of[shade] = shade == r + 1 ? COF_CLEAR : shade ? 0xeeeeee : 0xffffff;
        cof_page_picture(page, (cof_picture){sheet, shades, .colours = colours + r});
    }
}

/* The gallery's dots come to stand for sites, and a copy of its sheet keeps the pixels. */
static bool start_gallery(image_set *set, const cof_panels *panels, const cof_sites *sites)
{
    cof_pool *pool = &set->page->pool;
    if (!(set->gallery = cof_gallery_new(set->page, panels, set->count)))
        return false;
    cof_sheet *sheet = &set->gallery->sheet,
              *of_pixels = cof_pool_copy(pool, sheet, 1, sizeof *sheet);
    int64_t dots = (int64_t)sheet->width * sheet->height;
    if (!(sheet->owners = COF_NEW(pool, int32_t, dots)) || !of_pixels)
        return false;
    for (int64_t i = 0; i < dots; i++)
        sheet->owners[i] = of_pixels->owners[i] ? 1 + sites->site_of[of_pixels->owners[i] - 1] : 0;
    add_veils(set, of_pixels);
    return true;
}

static bool read_images(image_set *set, const cof_table *table, const cof_panels *panels)
{
    cof_page *page = set->page;
    cof_folder *folder = page->folder;
    cof_sites sites;
    set->count = (int)table->rows;
    set->images = COF_NEW(&page->pool, cof_gallery_image, set->count);
    set->module_of = cof_saved_labels(folder, table, "module", set->modules, &page->pool);
    set->segment_of = cof_saved_labels(folder, table, "segment", set->map->segments, &page->pool);
    set->features = cof_saved_texts(folder, table, "feature");
    const double *lows = cof_saved_numbers(folder, table, "low");
    const double *highs = cof_saved_numbers(folder, table, "high");
    const char *const *levels = cof_saved_texts(folder, table, "levels");
    if (!cof_saved_require(folder, set->count >= set->modules, COF_IMAGES_FILE) ||
        !cof_sites_choose(&sites, set->map->points, set->count, &page->pool))
        return false;
    for (int i = 0; i < set->count; i++)
        if (!are_levels(levels[i], sites.count)) {
            cof_put(&page->lead, " The images of modules and markers are left out: " COF_IMAGES_FILE
                                 " does not match the pixels.");
            return false;
        }
    if (!start_gallery(set, panels, &sites))
        return false;
    const char *unit = cof_is_standardized(folder) ? "mean z-score" : "mean";
    for (int i = 0; i < set->count; i++)
        set->images[i] = cof_gallery_add(set->gallery, (cof_levels){levels[i], lows[i], highs[i]},
                                         COF_RAMP_AMOUNT, i < set->modules ? unit : "intensity");
    return cof_page_is_sound(page);
}

static void draw_modules(const image_set *set)
{
    cof_page *page = set->page;
    cof_pool *pool = &page->pool;
    const cof_table *table = cof_saved_table(page->folder, "modules.csv");
    const char *const *names = cof_saved_texts(page->folder, table, "feature");
    const int32_t *module_of = cof_saved_labels(page->folder, table, "module", set->modules, pool);
    const cof_column *modalities = cof_table_find(table, "modality");
    struct members {
        long count;
        const char *names, *modality;
    } *members = COF_NEW(pool, struct members, set->modules);
    for (int64_t j = 0; cof_page_is_sound(page) && j < table->rows; j++) {
        struct members *own = &members[COF_MAX(module_of[j], 0)];
        own->modality = modalities && modalities->texts ? modalities->texts[j] : NULL;
        if (own->count++ < MEMBERS_NAMED)
            own->names =
                own->names ? cof_pool_format(pool, "%s, %s", own->names, names[j]) : names[j];
    }
    cof_page_figure(page, (cof_figure){"modules.svg", "Modules", 4, .is_gallery = true});
    cof_put(&page->caption, "Where each module is high (yellow) and low (violet): the mean of its "
                            "features in every pixel. Point at an image to see some of them; "
                            "modules.csv lists all.");
    for (int k = 0; cof_page_is_sound(page) && k < set->modules; k++) {
        const struct members *own = &members[k];
        cof_gallery_draw(
            set->gallery, set->images[k],
            (cof_gallery_tile){
                cof_pool_format(pool, "Module %d", k + 1),
                cof_pool_format(pool, "%ld feature%s%s%s", own->count, own->count == 1 ? "" : "s",
                                own->modality ? " of " : "", own->modality ? own->modality : ""),
                cof_pool_format(pool, "%s%s", own->names ? own->names : "",
                                own->count > MEMBERS_NAMED ? ", …" : ""),
                .module = k + 1});
    }
}

/* As in figures 14 and 15 of the TRIFASE supplement. A block is its module's image under the veil
 * of its segment, so it takes no image of its own. */
static void draw_blocks(const image_set *set)
{
    cof_page *page = set->page;
    cof_markup *svg = &page->svg;
    const cof_sheet *sheet = &set->gallery->sheet;
    int columns = COF_MIN(set->map->segments, MOST_BLOCK_COLUMNS);
    int rows = COF_MIN(set->modules, MOST_BLOCKS / columns);
    const double left = 84, top = 26, gap = 6, bar = 110;
    double room = COF_MAX(COF_MIN((1080 - left - bar) / columns - gap, 190), 84);
    double scale = COF_MIN(room / sheet->width, (rows > 8 ? 90 : room) / sheet->height);
    double step[2] = {COF_MAX(scale * sheet->width, 84) + gap,
                      COF_MAX(scale * sheet->height, 30) + gap};
    cof_page_figure(page, (cof_figure){"blocks.svg", "Modules by segments", 1, .scrolls = true});
    cof_put(&page->caption, "Each panel shows only the pixels of one segment, coloured by the mean "
                            "of one module’s features. A row shares one colour scale.");
    if (rows < set->modules || columns < set->map->segments)
        cof_put(&page->caption, " The first %d modules and %d segments are shown.", rows, columns);
    cof_page_tile(page, left + columns * step[0] + bar, top + rows * step[1]);
    for (int r = 0; r < columns; r++)
        cof_put(svg,
                "<g data-s=\"%d\"><text x=\"%f\" y=\"12\">Segment %d</text><rect x=\"%f\" y=\"17\" "
                "width=\"%f\" height=\"5\" fill=\"%x\"/></g>",
                r + 1, left + r * step[0], r + 1, left + r * step[0], step[0] - gap,
                cof_segment_colour(r));
    for (int k = 0; k < rows; k++) {
        double middle = top + (k + 0.5) * step[1];
        cof_put(svg, "<g data-m=\"%d\"><text y=\"%f\">Module %d</text>", k + 1, middle, k + 1);
        for (int r = 0; r < columns; r++) {
            double x = left + r * step[0], y = top + k * step[1];
            cof_put(svg, "<g data-s=\"%d\" data-tip=\"Module %d in segment %d\">", r + 1, k + 1,
                    r + 1);
            cof_page_show(page, set->images[k].picture, x, y, scale);
            cof_page_show(page, set->gallery->first_veil + r, x, y, scale);
            cof_put(svg, "</g>");
        }
        cof_colour_scale bare = set->images[k].scale;
        bare.label = NULL;
        cof_draw_colour_bar(svg, bare, left + columns * step[0] + 6, middle - 12, bar - 10);
        cof_put(svg, "</g>");
    }
}

static void draw_marker_images(const image_set *set, int segment)
{
    int drawn = 0;
    for (int i = set->modules; i < set->count && drawn < IMAGES_PER_ROW; i++)
        if (set->segment_of[i] == segment) {
            cof_gallery_draw(set->gallery, set->images[i],
                             (cof_gallery_tile){set->features[i], .segment = segment + 1,
                                                .module = set->module_of[i] + 1});
            drawn++;
        }
    /* Empty tiles keep one segment to a row. */
    int per_row = set->page->figures[set->page->figure_count - 1].columns - 1;
    for (; drawn < per_row; drawn++)
        cof_page_tile(set->page, COF_TILE_WIDTH, 1);
}

static void draw_markers(const image_set *set, const cof_table *table)
{
    cof_page *page = set->page;
    cof_folder *folder = page->folder;
    const int32_t *segments =
        cof_saved_labels(folder, table, "segment", set->map->segments, &page->pool);
    const int32_t *modules = cof_saved_labels(folder, table, "module", set->modules, &page->pool);
    const char *const *names = cof_saved_texts(folder, table, "feature");
    const double *effects = cof_saved_numbers(folder, table, "effect");
    if (!cof_page_is_sound(page))
        return;
    cof_page_figure(page,
                    (cof_figure){"markers.svg", "Markers", 1 + IMAGES_PER_ROW, .is_gallery = true});
    cof_put(&page->caption,
            "The features that are most raised in each segment, with images of the best. Bars give "
            "Cohen’s d against all other segments: 0.8 is commonly called large. Images show the "
            "intensity after normalization, before any transform.");
    for (int64_t r = 0, row = 0; r < set->map->segments; r++) {
        while (row < table->rows && segments[row] < r)
            row++;
        int count = 0;
        while (count < MARKERS_LISTED && row + count < table->rows && segments[row + count] == r)
            count++;
        cof_page_tile(page, COF_TILE_WIDTH, 26 + COF_BAR_STEP * COF_MAX(count, 1));
        cof_put(&page->svg, "<g data-s=\"%d\">", (int)r + 1);
        cof_draw_heading(&page->svg, (int)r,
                         cof_pool_format(&page->pool, "Segment %d", (int)r + 1));
        for (int i = 0; i < count; i++)
            cof_draw_bar(
                &page->svg,
                (cof_bar){names[row + i], effects[row + i], cof_segment_colour((int)r),
                          modules[row + i] + 1,
                          cof_pool_format(&page->pool, " · module %d", modules[row + i] + 1)},
                22 + COF_BAR_STEP * i, COF_MAX(effects[row], 2));
        cof_put(&page->svg,
                count ? "</g>" : "<text y=\"36\">No feature is raised here.</text></g>");
        draw_marker_images(set, (int)r);
    }
}

void cof_report_images(cof_page *page, const cof_map *map, const cof_panels *panels, int modules)
{
    image_set set = {page, map, .modules = modules};
    const cof_table *images = cof_page_table(page, COF_IMAGES_FILE);
    if (!images || !read_images(&set, images, panels))
        return;
    draw_modules(&set);
    const cof_table *markers = cof_page_table(page, "markers.csv");
    if (markers)
        draw_markers(&set, markers);
    draw_blocks(&set);
}
