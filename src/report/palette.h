/* Colours, as 0xRRGGBB, that readers with any kind of colour vision can tell apart. */
#ifndef COF_REPORT_PALETTE_H
#define COF_REPORT_PALETTE_H

#include <stdint.h>

enum {
    COF_SEGMENT_COLOURS = 240, /**< then they repeat */
    COF_BACKGROUND_COLOUR = 0xe0e0e0
};

/** Of a segment or class counted from 0, or of the background. The first 64 are chosen to differ.
 */
uint32_t cof_segment_colour(int segment);

typedef enum cof_ramp {
    COF_RAMP_AMOUNT,    /**< dark violet to yellow, rising in lightness */
    COF_RAMP_SIGNED,    /**< blue, white and red */
    COF_RAMP_SHARE,     /**< white to dark blue */
    COF_RAMP_CERTAINTY, /**< dark to pale blue */
    COF_RAMP_COUNT
} cof_ramp;

enum {
    COF_RAMP_STOPS = 9
};

/** `position` is clamped to [0, 1]; NaN gives the background's colour. */
uint32_t cof_ramp_colour(cof_ramp ramp, double position);

/** Black or white, whichever reads better on that colour. */
uint32_t cof_ink_on(uint32_t colour);

#endif
