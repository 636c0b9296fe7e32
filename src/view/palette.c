/* After the basic colours, each one is the candidate that is furthest from those before it, and
 * above all from the last few, since neighbours such as ribs have consecutive labels. */
#include "view/palette.h"

#include <math.h>
#include <string.h>

const vh_rgb vh_basic_colours[VH_BASIC] = {
    [VH_ORANGE] = {230, 159, 0},  [VH_SKY_BLUE] = {86, 180, 233}, [VH_GREEN] = {0, 158, 115},
    [VH_YELLOW] = {240, 228, 66}, [VH_VERMILION] = {213, 94, 0},  [VH_PURPLE] = {204, 121, 167},
    [VH_BLUE] = {0, 114, 178}};

enum { LEVELS = 11, CANDIDATES = LEVELS * LEVELS * LEVELS, RECENT = 3 };

/* In thousandths of Oklab's units. Dark or grey colours would be lost on a scan. */
enum { LEAST_LIGHTNESS = 500, LEAST_CHROMA = 70, FAR_ENOUGH = 200 };

/* Whole numbers keep the choice the same on every machine. */
typedef struct oklab {
    int lightness, a, b;
} oklab;

typedef struct candidate {
    vh_rgb colour;
    oklab place;
    int nearest; /* the squared distance to the nearest chosen colour */
} candidate;

/* A gamma of 2 is near enough to sRGB's. */
static double linear(uint8_t value) {
    return value * value / (255.0 * 255.0);
}

static oklab oklab_of(vh_rgb colour) {
    const double r = linear(colour.red), g = linear(colour.green), b = linear(colour.blue);
    const double l = cbrt(0.4122 * r + 0.5363 * g + 0.0514 * b);
    const double m = cbrt(0.2119 * r + 0.6807 * g + 0.1074 * b);
    const double s = cbrt(0.0883 * r + 0.2817 * g + 0.6300 * b);
    return (oklab){(int)lround(210.5 * l + 793.6 * m - 4.1 * s),
                   (int)lround(1978.0 * l - 2428.6 * m + 450.6 * s),
                   (int)lround(25.9 * l + 782.8 * m - 808.7 * s)};
}

static int squared_distance(oklab from, oklab to) {
    const int lightness = from.lightness - to.lightness, a = from.a - to.a, b = from.b - to.b;
    return lightness * lightness + a * a + b * b;
}

static uint8_t level(int step) {
    return (uint8_t)(step % LEVELS * UINT8_MAX / (LEVELS - 1));
}

static int list_candidates(candidate candidates[CANDIDATES]) {
    int count = 0;
    for (int at = 0; at < CANDIDATES; at++) {
        const vh_rgb colour = {level(at), level(at / LEVELS), level(at / LEVELS / LEVELS)};
        const oklab place = oklab_of(colour);
        if (place.lightness >= LEAST_LIGHTNESS &&
            place.a * place.a + place.b * place.b >= LEAST_CHROMA * LEAST_CHROMA)
            candidates[count++] = (candidate){colour, place, INT32_MAX};
    }
    return count;
}

static const candidate *best_candidate(const candidate *candidates, int count,
                                       const oklab recent[RECENT]) {
    const candidate *best = candidates;
    int64_t best_score = -1;
    for (const candidate *one = candidates; one < candidates + count; one++) {
        int64_t apart = (int64_t)FAR_ENOUGH * FAR_ENOUGH;
        for (int at = 0; at < RECENT; at++)
            apart = vh_min(apart, squared_distance(one->place, recent[at]));
        if (apart * one->nearest > best_score) {
            best_score = apart * one->nearest;
            best = one;
        }
    }
    return best;
}

void vh_make_palette(int count, vh_rgb palette[VH_PALETTE_SIZE]) {
    memcpy(palette, vh_basic_colours, sizeof vh_basic_colours);
    if (count <= VH_BASIC)
        return;
    candidate candidates[CANDIDATES];
    const int candidate_count = list_candidates(candidates);
    oklab recent[RECENT] = {{0}};
    for (int index = 0; index < count; index++) {
        if (index >= VH_BASIC)
            palette[index] = best_candidate(candidates, candidate_count, recent)->colour;
        const oklab chosen = recent[index % RECENT] = oklab_of(palette[index]);
        for (candidate *one = candidates; one < candidates + candidate_count; one++)
            one->nearest = (int)vh_min(one->nearest, squared_distance(one->place, chosen));
    }
}
