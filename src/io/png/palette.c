#include "io/png/palette.h"

#include "core/voxel.h"

#include <stdlib.h>

/* A photograph has many colours, and many single pixels that differ faintly from the one before.
 * Labels come in patches, whose colours are chosen to differ. */
enum { MANY_COLOURS = 64, MANY_PIXELS = 1000, FAINT = 96, LEAST_FAINT_SHARE = 3 };

bool vh_palette_is_coloured(const vh_palette *palette) {
    for (const vh_colour *one = palette->colours; one < palette->colours + palette->count; one++)
        if (one->red != one->green || one->green != one->blue)
            return true;
    return false;
}

static int contrast(vh_colour a, vh_colour b) {
    return abs(a.red - b.red) + abs(a.green - b.green) + abs(a.blue - b.blue);
}

void vh_palette_examine(vh_palette *palette, const vh_image *image, int64_t k) {
    const int64_t count = image->size[0] * image->size[1];
    int64_t changes = 0, faint_pixels = 0;
    VH_FOR_TYPE(image->type, T, {
        const T *indices = (const T *)image->data + k * count;
        palette->is_used[(uint8_t)indices[0]] = true;
        for (int64_t at = 1; at < count; at++) {
            const uint8_t index = (uint8_t)indices[at], before = (uint8_t)indices[at - 1];
            if (index == before)
                continue;
            palette->is_used[index] = true;
            changes++;
            faint_pixels += at + 1 < count && indices[at + 1] != indices[at] &&
                            contrast(palette->colours[index], palette->colours[before]) < FAINT;
        }
    });
    int used = 0;
    for (int index = 0; index < palette->count; index++)
        used += palette->is_used[index];
    palette->is_photograph = used > MANY_COLOURS && faint_pixels >= MANY_PIXELS &&
                             LEAST_FAINT_SHARE * faint_pixels > changes;
}

void vh_palette_to_luma(const vh_palette *palette, vh_image *image, int64_t k) {
    const int64_t count = image->size[0] * image->size[1];
    VH_FOR_TYPE(image->type, T, {
        T *voxels = (T *)image->data + k * count;
        for (int64_t at = 0; at < count; at++) {
            const vh_colour colour = palette->colours[(uint8_t)voxels[at]];
            voxels[at] = (T)vh_luma(colour.red, colour.green, colour.blue);
        }
    });
}
