#include "report/canvas.h"

#include "base/numbers.h"

#include <math.h>
#include <string.h>

void cof_canvas_fill(cof_canvas *canvas, int left, int top, int width, int height, uint8_t colour)
{
    int right = COF_MIN(left + width, canvas->width),
        bottom = COF_MIN(top + height, canvas->height);
    left = COF_MAX(left, 0);
    for (int64_t y = COF_MAX(top, 0); y < bottom && left < right; y++)
        memset(canvas->dots + y * canvas->width + left, colour, right - left);
}

void cof_canvas_line(cof_canvas *canvas, const double from[2], const double to[2], double width)
{
    int low[2], high[2], size[2] = {canvas->width, canvas->height};
    for (int axis = 0; axis < 2; axis++) {
        low[axis] = (int)COF_MAX(COF_MIN(from[axis], to[axis]) - width, 0);
        high[axis] = (int)COF_MIN(COF_MAX(from[axis], to[axis]) + width + 1, size[axis] - 1);
    }
    double dx = to[0] - from[0], dy = to[1] - from[1], squared_length = dx * dx + dy * dy + 1e-12;
    for (int64_t y = low[1]; y <= high[1]; y++)
        for (int x = low[0]; x <= high[0]; x++) {
            double px = x - from[0], py = (double)y - from[1];
            double along = COF_MIN(COF_MAX((px * dx + py * dy) / squared_length, 0), 1);
            double off[2] = {px - along * dx, py - along * dy};
            double cover = (width + 1) / 2 - sqrt(off[0] * off[0] + off[1] * off[1]);
            int shade = (int)lrint(COF_MIN(cover, 1) * COF_INK);
            uint8_t *dot = canvas->dots + y * canvas->width + x;
            *dot = COF_MAX(*dot, shade);
        }
}

cof_colours cof_canvas_colours(void)
{
    cof_colours colours = {.count = 256};
    for (int i = 0; i < colours.count; i++)
        colours.of[i] =
            i <= COF_INK ? 0x010101U * (255 - 16 * i) : cof_segment_colour(i - COF_FIRST_SEGMENT);
    return colours;
}
