/* A report as it is put together. A figure is a list of SVG tiles. The page shows the tiles so that
 * they wrap on a narrow screen, and the figure's own file holds the same tiles in fixed columns:
 *
 *     cof_page_figure(page, (cof_figure){"means.svg", "Block means", .columns = 1});
 *     cof_put(&page->caption, "Each of %d modules ...", modules);
 *     cof_page_tile(page, width, height);
 *     cof_put(&page->svg, "<rect .../>");
 *
 * The script in page.js acts on these attributes:
 *
 *     data-tip   text that is shown while the pointer is on the element
 *     data-s     its segment or class, from 1; a click chooses it, and the others fade
 *     data-m     the same for a module or factor
 *
 * Nothing needs checking until the end: a failure stays in the pool or in the folder. */
#ifndef COF_REPORT_PAGE_H
#define COF_REPORT_PAGE_H

#include "io/folder.h"
#include "report/canvas.h"
#include "report/markup.h"
#include "report/sheet.h"

#define COF_PAGE_FILE "report.html"

enum {
    COF_MOST_FIGURES = 16,
    COF_WHOLE_PAGE = 1 << COF_MOST_FIGURES, /**< its bit among those of the figures */
    COF_TILE_WIDTH = 250                    /**< of a gallery's tiles */
};

typedef struct cof_tile {
    double width, height;
    size_t start; /**< in the page's `svg` */
} cof_tile;

typedef struct cof_figure {
    const char *file; /**< NULL for a part of the page that has only words */
    const char *title;
    int columns;
    bool is_gallery; /**< of small tiles, which are two abreast on a phone */
    bool scrolls;    /**< a chart whose text would get too small if it shrank to a phone's width */
    bool is_half;    /**< shares its row with another figure */

    int first_tile;
    size_t caption_start, extra_start;
} cof_figure;

/** An image of a sheet, which is encoded once however often it is shown. */
typedef struct cof_picture {
    const cof_sheet *sheet;
    const uint8_t *shades; /**< a position in `colours` for each owner, from 1 */
    const cof_colours *colours;
    const char *file; /**< in place of all that: a PNG file of its own, of `canvas` */
    cof_canvas canvas;

    uint32_t figures; /**< one bit for each that shows it */
    cof_pool pool;
    cof_markup encoded;
} cof_picture;

/** Must not move once started. */
typedef struct cof_page {
    cof_folder *folder;
    cof_job *job;
    cof_pool pool;

    cof_markup lead;    /**< a sentence on the result, under the title */
    cof_markup choices; /**< the buttons that stay in view */
    cof_markup caption; /**< of the current figure */
    cof_markup svg;     /**< of the current tile */
    cof_markup extra;   /**< HTML after the current figure's tiles, on the page only */

    cof_figure figures[COF_MOST_FIGURES + 1];
    cof_tile *tiles;
    cof_picture *pictures;
    int figure_count, tile_count, picture_count;
} cof_page;

void cof_page_start(cof_page *page, cof_folder *folder, cof_job *job);
void cof_page_free(cof_page *page);

/** Whether all has gone well so far. */
bool cof_page_is_sound(const cof_page *page);

/** NULL when the result has no such table, or an empty one. */
const cof_table *cof_page_table(cof_page *page, const char *name);

/** A number of the summary, or NaN. */
double cof_page_number(const cof_page *page, const char *name);

void cof_page_figure(cof_page *page, cof_figure figure);
void cof_page_tile(cof_page *page, double width, double height);

/** Returns its number. What it points to must last as long as the page. */
int cof_page_picture(cof_page *page, cof_picture picture);

/** Show a picture in the current tile, with its sheet's dots `scale` units wide. */
void cof_page_show(cof_page *page, int picture, double left, double top, double scale);

/** A row of buttons for `kind`, which is 's' or 'm'. Only the former have colours. */
void cof_page_choices(cof_page *page, const char *name, char kind, int count);

#endif
