#include "report/files.h"

#include "base/error.h"
#include "base/numbers.h"
#include "report/closing.h"
#include "report/png.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* The preprocessor makes a string of each file, so any build can embed them. */
#define EMBED(...) #__VA_ARGS__
static const char STYLE[] =
#include "report/page.css"
    ;
static const char SCRIPT[] =
#include "report/page.js"
    ;

enum {
    TILE_GAP = 12
};

static void paint(const cof_picture *picture, uint8_t *restrict dots)
{
    const int32_t *owners = picture->sheet->owners;
    const uint8_t *shades = picture->shades;
    for (int64_t i = 0, count = (int64_t)picture->sheet->width * picture->sheet->height; i < count;
         i++)
        dots[i] = owners[i] ? shades[owners[i] - 1] : 0;
}

static bool encode(cof_picture *picture, int number, cof_png_encoder *encoder, uint8_t *dots)
{
    const cof_sheet *sheet = picture->sheet;
    cof_canvas canvas = sheet ? (cof_canvas){sheet->width, sheet->height, dots} : picture->canvas;
    if (sheet)
        paint(picture, dots);
    size_t size;
    const uint8_t *png = cof_png_encode(encoder, &canvas, picture->colours, &size);
    cof_markup *out = &picture->encoded;
    out->pool = &picture->pool;
    if (png && picture->file) {
        cof_put_raw(out, (const char *)png, size);
    } else if (png) {
        cof_put(out, "<image id=\"p%d\" width=\"%d\" height=\"%d\" ", number, canvas.width,
                canvas.height);
        cof_put(out, "xlink:href=\"data:image/png;base64,");
        cof_put_base64(out, png, size);
        cof_put(out, "\"/>\n");
    }
    return png && !picture->pool.failed;
}

static bool encode_pictures(cof_page *page)
{
    int64_t most_dots = 0;
    for (int i = 0; i < page->picture_count; i++) {
        const cof_sheet *sheet = page->pictures[i].sheet;
        most_dots = COF_MAX(most_dots, sheet ? (int64_t)sheet->width * sheet->height : 0);
    }
    bool ok = true;
#pragma omp parallel num_threads(COF_MIN(page->job->threads, 1 + page->picture_count / 2))        \
    reduction(&& : ok)
    {
        cof_png_encoder encoder = {0};
        cof_pool pool = {0};
        uint8_t *dots = COF_NEW(&pool, uint8_t, most_dots);
#pragma omp for schedule(dynamic)
        for (int i = 0; i < page->picture_count; i++)
            ok = ok && dots && encode(&page->pictures[i], i, &encoder, dots);
        cof_png_encoder_free(&encoder);
        cof_pool_free(&pool);
    }
    return ok;
}

static void put_part(cof_markup *out, const cof_markup *whole, size_t start, size_t end)
{
    if (end > start)
        cof_put_raw(out, whole->text + start, end - start);
}

static void put_tile(cof_markup *out, const cof_page *page, int tile)
{
    put_part(out, &page->svg, page->tiles[tile].start,
             tile + 1 < page->tile_count ? page->tiles[tile + 1].start : page->svg.length);
}

static void open_definitions(cof_markup *out)
{
    cof_put(out, "<defs>");
    for (int ramp = 0; ramp < COF_RAMP_COUNT; ramp++) {
        cof_put(out, "<linearGradient id=\"ramp%d\">", ramp);
        for (int stop = 0; stop < COF_RAMP_STOPS; stop++) {
            double position = stop / (COF_RAMP_STOPS - 1.0);
            cof_put(out, "<stop offset=\"%f%%\" stop-color=\"%x\"/>", 100 * position,
                    cof_ramp_colour(ramp, position));
        }
        cof_put(out, "</linearGradient>");
    }
}

static void compose_figure(const cof_page *page, const cof_figure *figure, cof_page_file *file)
{
    double left = TILE_GAP, top = TILE_GAP, width = 0, height = 0;
    cof_put(&file->tail, "</defs>\n");
    for (int i = figure->first_tile; i < figure[1].first_tile; i++) {
        if (i > figure->first_tile && (i - figure->first_tile) % figure->columns == 0)
            left = TILE_GAP, top = height;
        cof_put(&file->tail, "<g transform=\"translate(%f %f)\">", left, top);
        put_tile(&file->tail, page, i);
        cof_put(&file->tail, "</g>\n");
        left += page->tiles[i].width + TILE_GAP;
        width = COF_MAX(width, left);
        height = COF_MAX(height, top + page->tiles[i].height + TILE_GAP);
    }
    cof_put(&file->tail, "</svg>\n");
    cof_put(
        &file->head,
        "<svg xmlns=\"http://www.w3.org/2000/svg\" xmlns:xlink=\"http://www.w3.org/1999/xlink\" "
        "width=\"%f\" height=\"%f\" viewBox=\"0 0 %f %f\" font-size=\"13\" fill=\"#222\" "
        "font-family=\"Helvetica, Arial, sans-serif\">\n<title>%s</title>\n"
        "<rect width=\"%f\" height=\"%f\" fill=\"#fff\"/>\n",
        width, height, width, height, figure->title, width, height);
    open_definitions(&file->head);
}

static void put_section(cof_markup *out, const cof_page *page, const cof_figure *figure)
{
    cof_put(out, "<section%s", figure->is_half ? " class=half" : "");
    if (figure->file)
        cof_put(out, " id=\"%s\"", figure->file);
    cof_put(out, "><h2>%s <small>%s</small></h2><p>", figure->title, figure->file);
    put_part(out, &page->caption, figure->caption_start, figure[1].caption_start);
    cof_put(out, "</p><div class=\"tiles%s%s\" style=\"--columns:%d\">",
            figure->is_gallery ? " gallery" : "", figure->scrolls ? " scrolls" : "",
            figure->columns);
    for (int i = figure->first_tile; i < figure[1].first_tile; i++) {
        const cof_tile *tile = &page->tiles[i];
        if (!figure->is_gallery && i > figure->first_tile &&
            (i - figure->first_tile) % figure->columns == 0)
            cof_put(out, "<hr>");
        cof_put(out, "<svg viewBox=\"0 0 %f %f\" style=\"--width:%fpx\">", tile->width,
                tile->height, tile->width);
        put_tile(out, page, i);
        cof_put(out, "</svg>\n");
    }
    cof_put(out, "</div>");
    put_part(out, &page->extra, figure->extra_start, figure[1].extra_start);
    cof_put(out, "</section>\n");
}

static void compose_page(cof_page *page, cof_page_file *file)
{
    cof_markup *head = &file->head, *tail = &file->tail;
    cof_put(head, "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                  "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                  "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                  "img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
                  "<link rel=\"icon\" href=\"data:,\">\n<title>");
    cof_put_title(head, page->folder);
    cof_put(head, "</title>\n<style>");
    cof_put_raw(head, STYLE, sizeof STYLE - 1);
    cof_put(head, "</style>\n<svg id=\"pictures\" aria-hidden=\"true\">");
    open_definitions(head);
    cof_put(tail, "</defs></svg>\n<header><h1>");
    cof_put_title(tail, page->folder);
    cof_put(tail, "</h1><p>");
    put_part(tail, &page->lead, 0, page->lead.length);
    cof_put_alert(tail, page->folder);
    cof_put(tail, "</p></header>\n<nav>");
    put_part(tail, &page->choices, 0, page->choices.length);
    cof_put(tail, "</nav>\n<main>\n");
    for (int i = 0; i < page->figure_count; i++)
        put_section(tail, page, &page->figures[i]);
    cof_put_closing(tail, page->folder);
    cof_put(tail, "</main>\n<div id=\"tip\" hidden></div>\n<script>(");
    cof_put_raw(tail, SCRIPT, sizeof SCRIPT - 1);
    cof_put(tail, ")()</script>\n</html>\n");
}

cof_status cof_page_files(cof_page *page, const cof_page_file **files, cof_error *error)
{
    cof_page_file *file =
        COF_NEW(&page->pool, cof_page_file, page->picture_count + page->figure_count + 2);
    if (!(*files = file) || page->pool.failed || !encode_pictures(page))
        return COF_FAIL_MEMORY(error);
    /* One more figure marks where the last one ends. */
    cof_page_figure(page, (cof_figure){0});
    page->figure_count--;
    cof_markup empty = {.pool = &page->pool};
    for (int i = 0; i < page->picture_count; i++)
        if (page->pictures[i].file)
            *file++ =
                (cof_page_file){page->pictures[i].file, page, .head = page->pictures[i].encoded};
    for (int i = 0; i < page->figure_count; i++)
        if (page->figures[i].file) {
            *file = (cof_page_file){page->figures[i].file, page, empty, empty, 1U << i};
            compose_figure(page, &page->figures[i], file++);
        }
    *file = (cof_page_file){COF_PAGE_FILE, page, empty, empty, COF_WHOLE_PAGE};
    compose_page(page, file);
    return page->pool.failed ? COF_FAIL_MEMORY(error) : COF_OK;
}

static bool write_markup(FILE *stream, const cof_markup *markup)
{
    return markup->length == 0 || fwrite(markup->text, markup->length, 1, stream) == 1;
}

cof_status cof_page_file_write(const cof_page_file *file, const char *path, cof_error *error)
{
    FILE *stream = fopen(path, "we");
    bool written = stream && write_markup(stream, &file->head);
    for (int i = 0; written && i < file->page->picture_count; i++)
        if (file->page->pictures[i].figures & file->figures)
            written = write_markup(stream, &file->page->pictures[i].encoded);
    written = written && write_markup(stream, &file->tail);
    if (stream)
        written &= fclose(stream) == 0;
    return written ? COF_OK : COF_FAIL(error, COF_IO_ERROR, "%s", strerror(errno));
}
