#include "report/palette.h"

#include "base/numbers.h"
#include "base/random.h"

#include <math.h>

/* Okabe and Ito's seven colours come first. Each later one is the furthest, in Oklab, from white,
 * light grey and all before it, for normal vision, deuteranopia and protanopia alike. */
static const uint32_t COLOURS[] = {
    0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7, 0x56b4e9, 0xd55e00, 0xf0e442, 0x5a0000,
    0x1e0087, 0x2d5a1e, 0xa52d69, 0x00e196, 0x692da5, 0x8778f0, 0x003c4b, 0x96b478,
    0x87694b, 0xb4c3ff, 0xa50f00, 0x780f69, 0x695a87, 0xa5f0a5, 0xd2a5b4, 0x3c0f5a,
    0x5a5ad2, 0xb4d20f, 0xf05a69, 0x003c87, 0xf087e1, 0x78873c, 0xa5d2c3, 0x783c4b,
    0x966987, 0x00a5b4, 0xd2c378, 0x78002d, 0x5a87c3, 0xb49600, 0xa54ba5, 0x78c34b,
    0xb487ff, 0x006969, 0x96e1ff, 0xb44b0f, 0x3cc396, 0xf0c3e1, 0x5a2d00, 0xb48787,
    0x3c4b87, 0xffd278, 0xc369d2, 0x4b0f2d, 0xff965a, 0x964b3c, 0x2d5ab4, 0x5ac3c3,
    0xc3965a, 0x96a5d2, 0xf0c3a5, 0x5af0c3, 0xb487d2, 0xd24b96, 0xa5875a, 0x0078e1};

/* Samples of viridis (van der Walt and Smith), and of two scales by Cynthia Brewer. */
static const uint32_t RAMPS[COF_RAMP_COUNT][COF_RAMP_STOPS] = {
    {0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725},
    {0x2166ac, 0x4393c3, 0x92c5de, 0xd1e5f0, 0xf7f7f7, 0xfddbc7, 0xf4a582, 0xd6604d, 0xb2182b},
    {0xf7fbff, 0xdeebf7, 0xc6dbef, 0x9ecae1, 0x6baed6, 0x4292c6, 0x2171b5, 0x08519c, 0x08306b},
    {0x041838, 0x08306b, 0x08519c, 0x2171b5, 0x4292c6, 0x6baed6, 0x9ecae1, 0xc6dbef, 0xdeebf7}};

uint32_t cof_segment_colour(int segment)
{
    if (segment < 0)
        return COF_BACKGROUND_COLOUR;
    segment %= COF_SEGMENT_COLOURS;
    return segment < COF_LENGTH(COLOURS) ? COLOURS[segment] : cof_mix(segment) & 0xdfdfdf;
}

uint32_t cof_ramp_colour(cof_ramp ramp, double position)
{
    if (isnan(position))
        return COF_BACKGROUND_COLOUR;
    double place = COF_MIN(COF_MAX(position, 0), 1) * (COF_RAMP_STOPS - 1);
    int stop = COF_MIN((int)place, COF_RAMP_STOPS - 2);
    uint32_t colour = 0;
    for (int shift = 0; shift < 24; shift += 8) {
        double from = RAMPS[ramp][stop] >> shift & 255, to = RAMPS[ramp][stop + 1] >> shift & 255;
        colour |= (uint32_t)lrint(from + (place - stop) * (to - from)) << shift;
    }
    return colour;
}

uint32_t cof_ink_on(uint32_t colour)
{
    uint32_t brightness = 3 * (colour >> 16) + 6 * (colour >> 8 & 255) + (colour & 255);
    return brightness > 1250 ? 0x000000 : 0xffffff;
}
