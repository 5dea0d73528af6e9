#ifndef COF_REPORT_PALETTE_H
#define COF_REPORT_PALETTE_H

#include <stdint.h>

/** The colour, as 0xRRGGBB, of a segment counted from 0. The first 64 are chosen to differ. */
uint32_t cof_segment_colour(int segment);

#endif
