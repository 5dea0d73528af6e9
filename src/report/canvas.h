/* An image of one byte per dot, each a position in a table of colours. */
#ifndef COF_REPORT_CANVAS_H
#define COF_REPORT_CANVAS_H

#include "cofactor/base.h"
#include "report/palette.h"

enum {
    COF_PAPER = 0, /**< shades of grey lead from here to the ink */
    COF_INK = 14,
    COF_BACKGROUND, /**< light grey */
    COF_FIRST_SEGMENT
};

typedef struct cof_canvas {
    int width, height;
    uint8_t *dots;
} cof_canvas;

#define COF_CLEAR 0xffffffffU

typedef struct cof_colours {
    int count;
    uint32_t of[256]; /**< 0xRRGGBB, or COF_CLEAR */
} cof_colours;

/** A negative label is background. */
static inline uint8_t cof_canvas_colour(int32_t label)
{
    return label < 0 ? COF_BACKGROUND : COF_FIRST_SEGMENT + label % COF_SEGMENT_COLOURS;
}

/** Clipped to the canvas. */
void cof_canvas_fill(cof_canvas *canvas, int left, int top, int width, int height, uint8_t colour);

/** An antialiased line of ink, for use on paper only. */
void cof_canvas_line(cof_canvas *canvas, const double from[2], const double to[2], double width);

/** What the dots of a canvas with lettering and segments stand for. */
cof_colours cof_canvas_colours(void);

#endif
