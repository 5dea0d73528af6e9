#include "report/lettering.h"

#include "base/numbers.h"

#include <math.h>

/* Strokes are separated by spaces. A point is two hexadecimal digits, x and y, with capitals
 * reaching from y = 0 to the baseline at 10. A point after '~' is the control of a curve. */
static const char *const GLYPHS[128] = {
    // clang-format off
    ['0'] = "30~0005~0a3a~6a65~6030", ['1'] = "12303a 1a5a", ['2'] = "02~1030~6063~64460a6a",
    ['3'] = "01~1030~6062~6535~6567~6a3a~1a09", ['4'] = "5a500767",
    ['5'] = "501004~2434~6467~6a3a~1a09", ['6'] = "5040~0007~0a3a~6a67~6434~0407",
    ['7'] = "00602a", ['8'] = "35~0402~0030~6062~6435~0507~0a3a~6a67~6535",
    ['9'] = "1a2a~6a63~6030~0003~0636~6663", ['A'] = "0a408a 1777",
    ['B'] = "0a0030~6062~653505 35~6567~6a3a0a", ['C'] = "71~6040~0005~0a4a~6a79",
    ['D'] = "0a0030~7075~7a3a0a", ['E'] = "60000a6a 0555", ['F'] = "60000a 0555",
    ['G'] = "71~6040~0005~0a4a~6a797545", ['H'] = "000a 707a 0575", ['I'] = "000a",
    ['J'] = "4047~4a1a0a", ['K'] = "000a 6006 246a", ['L'] = "000a6a", ['M'] = "0a0047808a",
    ['N'] = "0a007a70", ['O'] = "40~0005~0a4a~8a85~8040", ['P'] = "0a0030~6063~663606",
    ['Q'] = "40~0005~0a4a~8a85~8040 588b", ['R'] = "0a0030~6063~663606 366a",
    ['S'] = "61~5030~0002~0435~6668~6a3a~1a09", ['T'] = "0080 404a", ['U'] = "0006~0a3a4a~7a7670",
    ['V'] = "004a80", ['W'] = "002a528aa0", ['X'] = "007a 700a", ['Y'] = "004580 454a",
    ['Z'] = "00700a7a", ['a'] = "33~0306~0a3a~6a66~6333 636a",
    ['b'] = "33~0306~0a3a~6a66~6333 000a", ['c'] = "54~4333~0306~0a3a~4a59",
    ['d'] = "33~0306~0a3a~6a66~6333 606a", ['e'] = "0666~6333~0306~0a3a~5a69",
    ['f'] = "1a12~103040 0343", ['g'] = "33~0306~0a3a~6a66~6333 636a~6d3d~2d1c",
    ['h'] = "000a 06~0333~63666a", ['i'] = "030a 0000", ['j'] = "232b~2d0d 2020",
    ['k'] = "000a 5307 265a", ['l'] = "0008~0a2a", ['m'] = "030a 06~1333~53555a 56~6383~a3a5aa",
    ['n'] = "030a 06~0333~63666a", ['o'] = "33~0306~0a3a~6a66~6333",
    ['p'] = "33~0306~0a3a~6a66~6333 030d", ['q'] = "33~0306~0a3a~6a66~6333 636d",
    ['r'] = "030a 06~1343", ['s'] = "54~4323~0305~0626~5768~5a3a~1a09", ['t'] = "1118~1a3a4a 0343",
    ['u'] = "0307~0a3a~6a67 636a", ['v'] = "033a63", ['w'] = "032a446a83", ['x'] = "036a 630a",
    ['y'] = "033a 633a~2d0d", ['z'] = "03530a5a", [' '] = "", ['.'] = "0a09191a0a", [','] = "1a0c",
    [':'] = "0404 0a0a", ['-'] = "0646", ['_'] = "0b6b", ['+'] = "0666 3339", ['='] = "0464 0767",
    ['/'] = "0b40", ['('] = "30~063c", [')'] = "00~360c", ['#'] = "301a 604a 0373 0777",
    ['?'] = "01~1030~6062~64353637 3a3a",
    ['%'] = "2a80 20~0002~0424~4442~4020 86~6668~6a8a~aaa8~a686",
    // clang-format on
};

enum {
    CAPITAL_HEIGHT = 10,
    CURVE_PIECES = 6
};

typedef struct pen_state {
    cof_canvas *canvas;
    double origin[2], unit;
    int reach; /* the glyph's largest x */
} pen_state;

static const char *read_point(pen_state *pen, const char *code, double point[2])
{
    for (int axis = 0; axis < 2; axis++) {
        int value = code[axis] <= '9' ? code[axis] - '0' : code[axis] - 'a' + 10;
        point[axis] = pen->origin[axis] + pen->unit * value;
        if (axis == 0)
            pen->reach = COF_MAX(pen->reach, value);
    }
    return code + 2;
}

static void draw_curve(const pen_state *pen, const double from[2], const double control[2],
                       const double to[2], int pieces)
{
    double ends[2][2] = {{from[0], from[1]}};
    for (int piece = 1; pen->canvas && piece <= pieces; piece++) {
        double t = (double)piece / pieces;
        for (int axis = 0; axis < 2; axis++)
            ends[piece % 2][axis] =
                (1 - t) * ((1 - t) * from[axis] + 2 * t * control[axis]) + t * t * to[axis];
        cof_canvas_line(pen->canvas, ends[0], ends[1], 1.15 * pen->unit);
    }
}

static void draw_glyph(pen_state *pen, const char *code)
{
    pen->reach = *code ? 0 : 2;
    while (*code) {
        double from[2], control[2] = {0}, to[2];
        code = read_point(pen, code + (*code == ' '), from);
        while (*code && *code != ' ') {
            bool curved = *code == '~';
            if (curved)
                code = read_point(pen, code + 1, control);
            code = read_point(pen, code, to);
            draw_curve(pen, from, control, to, curved ? CURVE_PIECES : 1);
            from[0] = to[0], from[1] = to[1];
        }
    }
}

int cof_letter(cof_canvas *canvas, int left, int top, double size, const char *text)
{
    pen_state pen = {canvas, {left, top}, size / CAPITAL_HEIGHT, 0};
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        bool continues_character = (*c & 0xc0) == 0x80;
        if (continues_character)
            continue;
        draw_glyph(&pen, *c < COF_LENGTH(GLYPHS) && GLYPHS[*c] ? GLYPHS[*c] : GLYPHS['?']);
        pen.origin[0] += rint((pen.reach + 2.6) * pen.unit);
    }
    return (int)pen.origin[0] - left;
}
