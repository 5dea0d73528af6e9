#include "report/charts.h"

#include "base/numbers.h"

#include <math.h>

enum {
    NAME_LENGTH = 24,
    BAR_NAME_LENGTH = 20,
    KEY_STEP = 23,
    KEYS_PER_COLUMN = 22,
    MOST_KEYS = 3 * KEYS_PER_COLUMN,
    MOST_ROWS = 96,
    MOST_COLUMNS = 64,
    ROOMY_COLUMNS = 22 /* up to here, cells are wide enough for their values */
};

double cof_text_width(const char *text, int most)
{
    return 8.0 * COF_MIN(cof_text_length(text), most) + 4;
}

void cof_draw_heading(cof_markup *svg, int segment, const char *title)
{
    if (segment >= 0)
        cof_put(svg, "<rect y=\"2\" width=\"14\" height=\"14\" fill=\"%x\"/>",
                cof_segment_colour(segment));
    cof_put(svg, "<text x=\"%d\" y=\"14\" font-weight=\"bold\">%.*s</text>", segment < 0 ? 0 : 20,
            NAME_LENGTH, title);
}

void cof_draw_colour_bar(cof_markup *svg, cof_colour_scale scale, double left, double top,
                         double width)
{
    cof_put(svg,
            "<g transform=\"translate(%f %f)\" font-size=\"12\" fill=\"#555\">"
            "<rect width=\"%f\" height=\"9\" fill=\"url(#ramp%d)\"/><text y=\"23\">%.*g%s</text>"
            "<text x=\"%f\" y=\"23\" text-anchor=\"middle\">%s</text>"
            "<text x=\"%f\" y=\"23\" text-anchor=\"end\">%.*g%s</text></g>",
            left, top, width, (int)scale.ramp, 2, scale.low, scale.unit, width / 2, scale.label,
            width, 2, scale.high, scale.unit);
}

void cof_draw_bar(cof_markup *svg, cof_bar bar, double top, double largest)
{
    const double start = 126, room = COF_TILE_WIDTH - start - 48;
    /* Long names are set smaller, since ids often differ only at their ends. */
    double size = COF_MIN(12 * start / cof_text_width(bar.name, BAR_NAME_LENGTH) - 0.3, 12);
    double length = largest > 0 ? COF_MAX(room * COF_MIN(fabs(bar.value) / largest, 1), 1) : 1;
    cof_put(svg, "<g font-size=\"12\" data-tip=\"%s: %g%s\"", bar.name, bar.value, bar.note);
    if (bar.module > 0)
        cof_put(svg, " data-m=\"%d\"", bar.module);
    cof_put(svg,
            "><text y=\"%f\" font-size=\"%f\">%.*s</text><rect x=\"%f\" y=\"%f\" width=\"%f\" "
            "height=\"11\" "
            "fill=\"%x\"/><text x=\"%f\" y=\"%f\" fill=\"#555\">%.*g</text></g>",
            top + 12, size, BAR_NAME_LENGTH, bar.name, start, top + 2, length, bar.colour,
            start + length + 4, top + 12, 2, bar.value);
}

static void put_name(cof_markup *svg, cof_categories of, int number, int most)
{
    if (of.names)
        cof_put(svg, "%.*s", most, of.names[number]);
    else
        cof_put(svg, "%s %d", of.word, number + 1);
}

static void put_kind(cof_markup *svg, cof_categories of, int number)
{
    if (of.kind)
        cof_put(svg, " data-%c=\"%d\"", of.kind, number + 1);
}

static double widest_name(cof_categories of)
{
    double width = of.names ? 0 : cof_text_width(of.word, NAME_LENGTH) + (of.count > 9 ? 18 : 10);
    for (int i = 0; of.names && i < of.count; i++)
        width = COF_MAX(width, cof_text_width(of.names[i], NAME_LENGTH));
    return width;
}

void cof_draw_legend(cof_page *page, cof_categories keys, const int64_t *sizes, const char *others)
{
    cof_markup *svg = &page->svg;
    double total = 0;
    int used = 0;
    for (int i = 0; i <= keys.count; i++)
        total += (double)sizes[i], used += sizes[i] > 0;
    int shown = COF_MIN(used, MOST_KEYS), columns = (int)cof_divide_up(shown, KEYS_PER_COLUMN);
    int rows = (int)cof_divide_up(shown, COF_MAX(columns, 1));
    double width =
        COF_MAX(widest_name(keys), sizes[0] ? cof_text_width(others, NAME_LENGTH) : 0) + 90;
    if (shown < used)
        cof_put(&page->caption, " The legend lists the first %d of %d.", shown, used);
    cof_page_tile(page, columns * width, rows * KEY_STEP);
    for (int i = 0, drawn = 0; drawn < shown; i++) {
        int key = i < keys.count ? i : -1, column = drawn / rows;
        if (sizes[key + 1] == 0)
            continue;
        cof_put(svg, "<g transform=\"translate(%f %d)\" data-tip=\"%ld of %ld\"", column * width,
                drawn++ % rows * KEY_STEP, (long)sizes[key + 1], (long)total);
        if (key >= 0)
            put_kind(svg, keys, key);
        cof_put(svg,
                "><rect width=\"%f\" height=\"%d\" fill=\"#fff\"/>"
                "<rect y=\"2\" width=\"17\" height=\"17\" fill=\"%x\"/><text x=\"24\" y=\"15\">",
                width, KEY_STEP, cof_segment_colour(key));
        if (key >= 0)
            put_name(svg, keys, key, NAME_LENGTH);
        cof_put(
            svg,
            "%s</text><text x=\"%f\" y=\"15\" text-anchor=\"end\" fill=\"#555\">%.*g%%</text></g>",
            key < 0 ? others : "", width - 14, 2, 100 * (double)sizes[key + 1] / total);
    }
}

static cof_colour_scale fit_scale(cof_colour_scale scale, const double *values, int64_t count)
{
    if (scale.low < scale.high)
        return scale;
    for (int64_t i = 0; i < count; i++)
        if (isfinite(values[i]))
            scale.low = COF_MIN(scale.low, values[i]), scale.high = COF_MAX(scale.high, values[i]);
    if (scale.ramp == COF_RAMP_SIGNED)
        scale.high = COF_MAX(scale.high, -scale.low), scale.low = -scale.high;
    if (scale.ramp == COF_RAMP_SIGNED || scale.high > 0)
        scale.low = scale.ramp == COF_RAMP_SIGNED ? scale.low : 0;
    return scale;
}

static void draw_column_heads(cof_markup *svg, cof_categories columns, int shown, double left,
                              double cell)
{
    cof_put(svg, "<text x=\"%f\" y=\"13\">%s</text>", left, columns.word);
    for (int j = 0; j < shown; j++) {
        uint32_t colour = columns.kind == 's' ? cof_segment_colour(j) : 0xe8ebef;
        cof_put(svg, "<g");
        put_kind(svg, columns, j);
        cof_put(svg,
                "><rect x=\"%f\" y=\"20\" width=\"%f\" height=\"19\" fill=\"%x\"/><text x=\"%f\" "
                "y=\"34\" text-anchor=\"middle\" fill=\"%x\">%d</text></g>",
                left + j * cell, cell - 1, colour, left + (j + 0.5) * cell, cof_ink_on(colour),
                j + 1);
    }
}

void cof_draw_heat_map(cof_page *page, cof_categories rows, cof_categories columns,
                       const double *values, cof_colour_scale scale)
{
    cof_markup *svg = &page->svg;
    scale = fit_scale(scale, values, (int64_t)rows.count * columns.count);
    int height = COF_MIN(rows.count, MOST_ROWS), width = COF_MIN(columns.count, MOST_COLUMNS);
    if (height < rows.count || width < columns.count)
        cof_put(&page->caption, " The first %d of %d rows and %d of %d columns are shown.", height,
                rows.count, width, columns.count);
    double span = scale.high - scale.low, left = widest_name(rows) + 6, top = 43, step = 23;
    int decimals = span > 20 ? 0 : span > 2 ? 1 : 2;
    bool roomy = width <= ROOMY_COLUMNS && span > 0.05 && span < 1e4;
    double cell = width <= ROOMY_COLUMNS ? 41 : 22, bar = 200;
    cof_page_tile(page, left + COF_MAX(width * cell, bar),
                  top + height * step + 10 + COF_COLOUR_BAR_HEIGHT);
    draw_column_heads(svg, columns, width, left, cell);
    for (int i = 0; i < height; i++) {
        cof_put(svg, "<g transform=\"translate(0 %f)\"", top + i * step);
        put_kind(svg, rows, i);
        cof_put(svg, "><text x=\"%f\" y=\"16\" text-anchor=\"end\">", left - 6);
        put_name(svg, rows, i, NAME_LENGTH);
        cof_put(svg, "</text><g font-size=\"11\" text-anchor=\"middle\">");
        for (int j = 0; j < width; j++) {
            double value = values[(int64_t)i * columns.count + j];
            uint32_t colour =
                cof_ramp_colour(scale.ramp, span > 0 ? (value - scale.low) / span : 0.5);
            cof_put(svg, "<g data-tip=\"");
            put_name(svg, rows, i, 4 * NAME_LENGTH);
            cof_put(svg, " · %s %d: %g%s\"", columns.word, j + 1, value, scale.unit);
            put_kind(svg, columns, j);
            cof_put(svg, "><rect x=\"%f\" width=\"%f\" height=\"%f\" fill=\"%x\"/>",
                    left + j * cell, cell - 1, step - 1, colour);
            if (roomy && fabs(value) < 1e4)
                cof_put(svg, "<text x=\"%f\" y=\"15\" fill=\"%x\">%.*f</text>",
                        left + (j + 0.5) * cell, cof_ink_on(colour), decimals, value);
            cof_put(svg, "</g>");
        }
        cof_put(svg, "</g></g>");
    }
    cof_draw_colour_bar(svg, scale, left, top + height * step + 10, bar);
}
