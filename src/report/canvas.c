#include "report/canvas.h"

#include "base/error.h"
#include "base/numbers.h"
#include "report/palette.h"

#include <errno.h>
#include <math.h>
#include <png.h>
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
            double cover = (width + 1) / 2 - hypot(px - along * dx, py - along * dy);
            int shade = (int)lrint(COF_MIN(cover, 1) * COF_INK);
            uint8_t *dot = canvas->dots + y * canvas->width + x;
            *dot = COF_MAX(*dot, shade);
        }
}

cof_status cof_canvas_write_png(const cof_canvas *canvas, const char *path, cof_error *error)
{
    uint8_t table[256][3];
    for (int i = 0; i < 256; i++) {
        uint32_t colour = i <= COF_INK          ? 0x010101U * (255 - 16 * i)
                          : i == COF_BACKGROUND ? 0xe0e0e0
                                                : cof_segment_colour(i - COF_FIRST_SEGMENT);
        for (int channel = 0; channel < 3; channel++)
            table[i][channel] = (uint8_t)(colour >> (16 - 8 * channel));
    }
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = canvas->width,
                       .height = canvas->height,
                       .format = PNG_FORMAT_RGB_COLORMAP,
                       .flags = PNG_IMAGE_FLAG_FAST,
                       .colormap_entries = 256};
    errno = 0;
    if (png_image_write_to_file(&image, path, 0, canvas->dots, 0, table))
        return COF_OK;
    return COF_FAIL(error, COF_IO_ERROR, "%s", errno ? strerror(errno) : image.message);
}
