/* A small alphabet of pen strokes, so that pictures need no font. */
#include "view/canvas.h"

#include <math.h>
#include <string.h>

/* A point is two digits: x from 0 to 6, then y from 0 at the top to 8. The pen draws from point to
 * point, curves towards a point that follows ~, and is lifted by a space. */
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
};

/* In pixels. A unit of the strokes' grid puts the outer strokes on whole pixels. */
enum { ADVANCE = 12, GAP = 3, CURVE_PIECES = 6 };
static const double unit_x = 8.0 / 6, unit_y = 12.0 / 8, pen_radius = 0.75;

typedef struct point {
    double x, y;
} point;

static point read_point(const char *digits) {
    return (point){(digits[0] - '0') * unit_x, (digits[1] - '0') * unit_y};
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

static double distance_to_strokes(point here, const char *path) {
    double least = INFINITY;
    point pen = read_point(path);
    for (path += 2; *path; path += 2) {
        if (*path == ' ') {
            path++;
        } else if (*path == '~') {
            const point towards = read_point(path + 1);
            path += 3;
            least = fmin(least, distance_to_curve(here, pen, towards, read_point(path)));
        } else {
            least = fmin(least, distance_to_line(here, pen, read_point(path)));
        }
        pen = read_point(path);
    }
    return least;
}

static void draw_letter(const vh_canvas *canvas, int left, int top, vh_rgb colour, char letter) {
    const char *path = strokes[letter >= 'a' && letter <= 'z' ? letter - 'a' + 'A' : letter & 127];
    for (int y = -1; path && y <= VH_TEXT_HEIGHT; y++) {
        for (int x = -1; x < ADVANCE - 1; x++) {
            const double ink = pen_radius + 0.5 - distance_to_strokes((point){x, y}, path);
            vh_canvas_blend(canvas, left + x, top + y, colour, fmin(fmax(ink, 0), 1));
        }
    }
}

void vh_canvas_text(const vh_canvas *canvas, int left, int top, vh_rgb colour, const char *text) {
    for (; *text && left < canvas->width; text++, left += ADVANCE)
        draw_letter(canvas, left, top, colour, *text);
}

int vh_text_width(const char *text) {
    return *text ? (int)strlen(text) * ADVANCE - GAP : 0;
}
