/* PNG files with a table of colours. The chunks are written here, because a page holds dozens of
 * noisy images, and libpng takes 2.5 times as long for one as libdeflate does. */
#ifndef COF_REPORT_PNG_H
#define COF_REPORT_PNG_H

#include "base/pool.h"
#include "report/canvas.h"

/** Serves one thread. All zero at first. */
typedef struct cof_png_encoder {
    struct libdeflate_compressor *compressor;
    cof_pool pool;
    uint8_t *room;
    size_t room_size;
} cof_png_encoder;

/** The bytes, valid until the next call, or NULL without memory. There is one IDAT chunk, whose
 *  rows have the filter None or Up: the page's script relies on that. */
const uint8_t *cof_png_encode(cof_png_encoder *encoder, const cof_canvas *canvas,
                              const cof_colours *colours, size_t *size);

void cof_png_encoder_free(cof_png_encoder *encoder);

#endif
