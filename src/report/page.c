#include "report/page.h"

#include <math.h>

void cof_page_start(cof_page *page, cof_folder *folder, cof_job *job)
{
    *page = (cof_page){.folder = folder, .job = job};
    page->lead = page->choices = page->caption = page->svg = page->extra =
        (cof_markup){.pool = &page->pool};
}

void cof_page_free(cof_page *page)
{
    for (int i = 0; i < page->picture_count; i++)
        cof_pool_free(&page->pictures[i].pool);
    cof_pool_free(&page->pool);
}

bool cof_page_is_sound(const cof_page *page)
{
    return !page->pool.failed && page->folder->status == COF_OK;
}

const cof_table *cof_page_table(cof_page *page, const char *name)
{
    const cof_table *table =
        cof_folder_has(page->folder, name) ? cof_saved_table(page->folder, name) : NULL;
    return table && table->rows > 0 && cof_page_is_sound(page) ? table : NULL;
}

double cof_page_number(const cof_page *page, const char *name)
{
    const json_t *number = json_object_get(page->folder->summary, name);
    return json_is_number(number) ? json_number_value(number) : NAN;
}

void cof_page_figure(cof_page *page, cof_figure figure)
{
    figure.first_tile = page->tile_count;
    figure.caption_start = page->caption.length;
    figure.extra_start = page->extra.length;
    page->figures[page->figure_count++] = figure;
}

/* Lists double in size whenever their count is a power of two. */
static void *make_room(cof_page *page, void *list, int count, size_t size)
{
    bool is_full = (count & (count - 1)) == 0;
    return is_full ? cof_pool_resize(&page->pool, list, 2 * (int64_t)count + 1, size) : list;
}

void cof_page_tile(cof_page *page, double width, double height)
{
    cof_tile *tiles = make_room(page, page->tiles, page->tile_count, sizeof *tiles);
    if (tiles)
        (page->tiles = tiles)[page->tile_count++] =
            (cof_tile){ceil(width), ceil(height), page->svg.length};
}

int cof_page_picture(cof_page *page, cof_picture picture)
{
    cof_picture *pictures = make_room(page, page->pictures, page->picture_count, sizeof picture);
    if (!pictures)
        return -1;
    picture.figures = picture.file ? 0 : COF_WHOLE_PAGE;
    (page->pictures = pictures)[page->picture_count] = picture;
    return page->picture_count++;
}

void cof_page_show(cof_page *page, int picture, double left, double top, double scale)
{
    if (page->pool.failed)
        return;
    page->pictures[picture].figures |= 1U << (page->figure_count - 1);
    cof_put(&page->svg, "<use xlink:href=\"#p%d\" transform=\"translate(%f %f) scale(%de-5)\"/>",
            picture, left, top, (int)lrint(1e5 * scale));
}

void cof_page_choices(cof_page *page, const char *name, char kind, int count)
{
    cof_put(&page->choices, "<div><span>%s</span>", name);
    for (int i = 0; i < count; i++) {
        uint32_t colour = kind == 's' ? cof_segment_colour(i) : 0xe8ebef;
        cof_put(&page->choices,
                "<button data-%c=\"%d\" aria-label=\"%s %d\" style=\"background:%x;color:%x\">%d"
                "</button>",
                kind, i + 1, name, i + 1, colour, cof_ink_on(colour), i + 1);
    }
    cof_put(&page->choices, "</div>");
}
