#include "report/gallery.h"

#include "base/numbers.h"

enum {
    MOST_HEIGHT = 300
};

cof_gallery *cof_gallery_new(cof_page *page, const cof_panels *panels, int count)
{
    cof_gallery *gallery = COF_NEW(&page->pool, cof_gallery, 1);
    if (!gallery || !cof_sheet_small(&gallery->sheet, panels, count, &page->pool, page->job))
        return NULL;
    gallery->page = page;
    for (int ramp = 0; ramp < COF_RAMP_COUNT; ramp++) {
        cof_colours *colours = &gallery->colours[ramp];
        *colours = (cof_colours){COF_LOWEST_LEVEL + COF_LEVEL_COUNT,
                                 {COF_CLEAR, [COF_NO_LEVEL] = COF_BACKGROUND_COLOUR}};
        for (int level = 0; level < COF_LEVEL_COUNT; level++)
            colours->of[COF_LOWEST_LEVEL + level] =
                cof_ramp_colour(ramp, level / (COF_LEVEL_COUNT - 1.0));
    }
    return gallery;
}

cof_gallery_image cof_gallery_add(cof_gallery *gallery, cof_levels levels, cof_ramp ramp,
                                  const char *label)
{
    cof_picture picture = {&gallery->sheet, (const uint8_t *)levels.text,
                           .colours = &gallery->colours[ramp]};
    return (cof_gallery_image){cof_page_picture(gallery->page, picture),
                               {ramp, levels.low, levels.high, .label = label}};
}

void cof_gallery_draw(const cof_gallery *gallery, cof_gallery_image image, cof_gallery_tile tile)
{
    cof_page *page = gallery->page;
    cof_markup *svg = &page->svg;
    const cof_sheet *sheet = &gallery->sheet;
    double scale =
        COF_MIN((double)COF_TILE_WIDTH / sheet->width, (double)MOST_HEIGHT / sheet->height);
    double top = tile.subtitle ? 39 : 22, bottom = top + scale * sheet->height + 6;
    cof_page_tile(page, COF_TILE_WIDTH, bottom + COF_COLOUR_BAR_HEIGHT);
    cof_put(svg, "<g data-tip=\"%s\"", tile.tip ? tile.tip : tile.title);
    if (tile.segment > 0)
        cof_put(svg, " data-s=\"%d\"", tile.segment);
    if (tile.module > 0)
        cof_put(svg, " data-m=\"%d\"", tile.module);
    cof_put(svg, ">");
    cof_draw_heading(svg, -1, tile.title);
    if (tile.subtitle)
        cof_put(svg, "<text y=\"32\" font-size=\"12\" fill=\"#555\">%.*s</text>", 28,
                tile.subtitle);
    cof_put(svg, "<g");
    if (gallery->has_veils)
        cof_put(svg, " data-veils=\"%d\"", gallery->first_veil);
    cof_put(svg, ">");
    cof_page_show(page, image.picture, 0, top, scale);
    cof_put(svg, "</g>");
    cof_draw_colour_bar(svg, image.scale, 0, bottom, COF_TILE_WIDTH);
    cof_put(svg, "</g>");
}
