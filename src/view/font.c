/* A small alphabet of pen strokes, so that pictures need no font. */
#include "view/font.h"

#include <math.h>
#include <string.h>

/* A point is two digits: x from 0 to 6, then y from 0 at the top to 8 on the baseline, and on to
 * the characters after 9 below it. The pen draws from point to point, curves towards a point that
 * follows ~, and is lifted by a space. */
static const char *const strokes[128] = {
    ['A'] = "083068 1656",
    ['B'] = "080030~5052~5434 0434~6466~683808",
    ['C'] = "61~5030~0004~0838~5867",
    ['D'] = "000828~6864~602000",
    ['E'] = "60000868 0454",
    ['F'] = "600008 0454",
    ['G'] = "61~5030~0004~0838~68656434",
    ['H'] = "0008 6068 0464",
    ['I'] = "1050 3038 1858",
    ['J'] = "5056~5838~1816",
    ['K'] = "0008 6005 2368",
    ['L'] = "000868",
    ['M'] = "0800356068",
    ['N'] = "08006860",
    ['O'] = "30~0004~0838~6864~6030",
    ['P'] = "080030~6062~643404",
    ['Q'] = "30~0004~0838~6864~6030 3569",
    ['R'] = "080030~6062~643404 3468",
    ['S'] = "61~5030~0002~0434~6466~6838~1807",
    ['T'] = "0060 3038",
    ['U'] = "0005~0838~686560",
    ['V'] = "003860",
    ['W'] = "0018335860",
    ['X'] = "0068 6008",
    ['Y'] = "003460 3438",
    ['Z'] = "00600868",
    ['0'] = "30~1014~1838~5854~5030",
    ['1'] = "123038 1858",
    ['2'] = "02~0030~6062~64350868",
    ['3'] = "01~1030~6062~643424 34~6466~6838~1807",
    ['4'] = "48400666",
    ['5'] = "601004~1333~6365~6838~1807",
    ['6'] = "5040~0005~0838~6865~6333~0305",
    ['7'] = "006028",
    ['8'] = "34~0402~0030~6062~6434~0406~0838~6866~6434",
    ['9'] = "1828~6863~6030~0003~0535~6563",
    ['+'] = "1454 3236",
    ['-'] = "1454",
    ['.'] = "3837",
    [','] = "3729",
    ['='] = "0363 0666",
    ['a'] = "13~2232~5254 5458 5525~0506~0828~4857",
    ['b'] = "0008 03~2232~6265~6838~1807",
    ['c'] = "63~5232~0205~0838~5867",
    ['d'] = "6068 63~4232~0205~0838~5867",
    ['e'] = "0565~6232~0205~0838~5867",
    ['f'] = "6040~2022 2228 0353",
    ['g'] = "6268~6;3;~1;1: 63~4232~0205~0838~5867",
    ['h'] = "0008 04~1232~626568",
    ['i'] = "3031 133338 1858",
    ['j'] = "4041 234349~4;2;1;",
    ['k'] = "1018 5216 3568",
    ['l'] = "103036~3858",
    ['m'] = "0208 03~1222~323438 33~4252~626468",
    ['n'] = "0208 04~1232~626568",
    ['o'] = "32~0205~0838~6865~6232",
    ['p'] = "020; 03~2232~6265~6838~1807",
    ['q'] = "626; 63~4232~0205~0838~5867",
    ['r'] = "1218 15~2242~5263",
    ['s'] = "53~4232~0203~0435~6566~6838~1807",
    ['t'] = "2026~284858 0252",
    ['u'] = "0205~0838~5866 6268",
    ['v'] = "023862",
    ['w'] = "0218345862",
    ['x'] = "0268 6208",
    ['y'] = "0238 6238~2;0;",
    ['z'] = "02620868",
    ['!'] = "3035 3738",
    ['"'] = "2022 4042",
    ['#'] = "2018 5048 0363 0666",
    ['$'] = "51~4131~0103~0434~6465~6737~1706 3039",
    ['%'] = "0860 0020220200 4666684846",
    ['&'] = "6813~0020~5032~0406~0828~5864",
    ['\''] = "3032",
    ['('] = "40~2224~2749",
    [')'] = "20~4244~4729",
    ['*'] = "3236 1355 1553",
    ['/'] = "1950",
    [':'] = "3334 3738",
    [';'] = "3334 3729",
    ['<'] = "511457",
    ['>'] = "115417",
    ['?'] = "12~1030~5052~533435 3738",
    ['@'] = "58~0904~0030~60636636~2624~224262",
    ['['] = "40202949",
    ['\\'] = "1059",
    [']'] = "20404929",
    ['^'] = "133053",
    ['_'] = "0:6:",
    ['`'] = "2042",
    ['{'] = "50~3032~3414~3436~3959",
    ['|'] = "303:",
    ['}'] = "10~3032~3454~3436~3919",
    ['~'] = "05~1334~5563",
};

enum { CURVE_PIECES = 6 };

/* In pixels. A unit of the strokes' grid puts the outer strokes on whole pixels. */
typedef struct font_size {
    int advance, gap;
    double unit_x, unit_y, pen_radius;
} font_size;

static const font_size sizes[] = {
    [VH_FONT_LARGE] = {12, 3, 8.0 / 6, 12.0 / 8, 0.75}, [VH_FONT_SMALL] = {9, 2, 1, 10.0 / 8, 0.6}};

typedef struct point {
    double x, y;
} point;

static point read_point(const font_size *size, const char *digits) {
    return (point){(digits[0] - '0') * size->unit_x, (digits[1] - '0') * size->unit_y};
}

static point between(point from, point to, double fraction) {
    return (point){from.x + (to.x - from.x) * fraction, from.y + (to.y - from.y) * fraction};
}

static double distance_to_line(point here, point from, point to) {
    const point along = {to.x - from.x, to.y - from.y};
    const double fraction = ((here.x - from.x) * along.x + (here.y - from.y) * along.y) /
                            (along.x * along.x + along.y * along.y);
    const point nearest = between(from, to, fmin(fmax(fraction, 0), 1));
    const point apart = {here.x - nearest.x, here.y - nearest.y};
    return sqrt(apart.x * apart.x + apart.y * apart.y);
}

static double distance_to_curve(point here, point from, point towards, point to) {
    double least = INFINITY;
    point last = from;
    for (int piece = 1; piece <= CURVE_PIECES; piece++) {
        const double fraction = (double)piece / CURVE_PIECES;
        const point next =
            between(between(from, towards, fraction), between(towards, to, fraction), fraction);
        least = fmin(least, distance_to_line(here, last, next));
        last = next;
    }
    return least;
}

static double distance_to_strokes(const font_size *size, point here, const char *path) {
    double least = INFINITY;
    point pen = read_point(size, path);
    for (path += 2; *path; path += 2) {
        if (*path == ' ') {
            path++;
        } else if (*path == '~') {
            const point towards = read_point(size, path + 1);
            path += 3;
            least = fmin(least, distance_to_curve(here, pen, towards, read_point(size, path)));
        } else {
            least = fmin(least, distance_to_line(here, pen, read_point(size, path)));
        }
        pen = read_point(size, path);
    }
    return least;
}

/* A glyph begins one pixel above and to the left of its letter. */
static const vh_glyph *glyph_of(const vh_canvas *canvas, vh_font font, int letter) {
    vh_glyph *glyph = &canvas->glyphs->of[font][letter];
    const font_size *size = &sizes[font];
    for (int y = 0; !glyph->is_ready && strokes[letter] && y < VH_GLYPH_HEIGHT; y++) {
        for (int x = 0; x < size->advance; x++) {
            const double distance =
                distance_to_strokes(size, (point){x - 1, y - 1}, strokes[letter]);
            const double ink = fmin(fmax(size->pen_radius + 0.5 - distance, 0), 1);
            glyph->ink[y][x] = (uint8_t)lround(UINT8_MAX * ink);
        }
    }
    glyph->is_ready = true;
    return glyph;
}

static void draw_glyph(const vh_canvas *canvas, int left, int top, vh_rgb colour,
                       const vh_glyph *glyph) {
    for (int y = 0; y < VH_GLYPH_HEIGHT; y++)
        for (int x = 0; x < VH_GLYPH_WIDTH; x++)
            if (glyph->ink[y][x] > 0)
                vh_canvas_blend(canvas, left + x - 1, top + y - 1, colour,
                                glyph->ink[y][x] / (double)UINT8_MAX);
}

int vh_draw_text(const vh_canvas *canvas, vh_font font, int left, int top, vh_rgb colour,
                 const char *text) {
    for (int at = 0; canvas->pixels && text[at]; at++)
        draw_glyph(canvas, left + at * sizes[font].advance, top, colour,
                   glyph_of(canvas, font, text[at] & 127));
    return left + vh_text_width(font, text);
}

int vh_text_width(vh_font font, const char *text) {
    return *text ? (int)strlen(text) * sizes[font].advance - sizes[font].gap : 0;
}
