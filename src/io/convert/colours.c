#include "io/convert/colours.h"

#include "core/voxel.h"

#include <stdlib.h>
#include <string.h>

/* A photograph has more values than this, and most of its runs are one pixel long. */
enum { FEW_VALUES = 32 };

struct vh_colours {
    atomic_bool has_transparent;
    atomic_bool hides_values;  /* a transparent pixel is not 0 */
    atomic_bool merges_alpha;  /* one value has two opacities */
    atomic_bool merges_colour; /* one value has two colours, or 0 is not black */
    _Atomic uint64_t first[];  /* by value: a colour that is not transparent, or 0 */
};

typedef struct texture {
    int64_t values;
    int64_t runs;
    int64_t long_runs;
} texture;

vh_status vh_colours_create(vh_context *context, vh_type type, vh_colours **out) {
    const size_t values = (size_t)1 << 8 * vh_type_size(type);
    *out = calloc(1, sizeof **out + values * sizeof(uint64_t));
    return *out ? VH_OK : vh_fail_memory(context);
}

/* Threads that only read a flag do not contend for it. */
static void set_if(atomic_bool *flag, bool condition) {
    if (condition && !*flag)
        *flag = true;
}

void vh_colours_add(vh_colours *colours, uint32_t value, vh_colour colour) {
    if (colour.alpha == 0) {
        set_if(&colours->has_transparent, true);
        set_if(&colours->hides_values, value != 0);
        return;
    }
    set_if(&colours->merges_colour, value == 0 && (colour.red | colour.green | colour.blue));
    uint64_t packed, first = colours->first[value];
    memcpy(&packed, &colour, sizeof packed);
    if (first == 0 && atomic_compare_exchange_strong(&colours->first[value], &first, packed))
        return;
    vh_colour other;
    memcpy(&other, &first, sizeof other);
    set_if(&colours->merges_alpha, other.alpha != colour.alpha);
    set_if(&colours->merges_colour,
           other.red != colour.red || other.green != colour.green || other.blue != colour.blue);
}

static texture texture_of(const vh_image *image) {
    uint64_t seen[(UINT16_MAX + 1) / 64] = {0};
    texture found = {0};
    const int64_t count = vh_image_voxel_count(image);
    VH_FOR_TYPE(image->type, T, {
        const T *voxels = image->data;
        for (int64_t at = 0; at < count; at++) {
            if (at > 0 && voxels[at] == voxels[at - 1])
                continue;
            const uint16_t value = (uint16_t)voxels[at];
            found.values += !(seen[value / 64] >> value % 64 & 1);
            seen[value / 64] |= UINT64_C(1) << value % 64;
            found.runs++;
            found.long_runs += at + 1 < count && voxels[at + 1] == voxels[at];
        }
    });
    return found;
}

vh_status vh_colours_check(vh_context *context, const char *path, const vh_colours *colours,
                           const vh_image *image, bool labels) {
    bool has_opaque = false;
    for (size_t value = 0; value < (size_t)1 << 8 * vh_type_size(image->type); value++)
        has_opaque |= colours->first[value] != 0;
    const bool alpha_varies = colours->merges_alpha || (colours->has_transparent && has_opaque);
    const bool loses_alpha = colours->merges_alpha || colours->hides_values ||
                             (colours->has_transparent && colours->first[0] != 0);
    if (labels ? !loses_alpha && !colours->merges_colour : !alpha_varies)
        return VH_OK;
    const texture found = texture_of(image);
    const bool is_photograph = found.values > FEW_VALUES && 2 * found.long_runs < found.runs;
    if (labels ? is_photograph : found.values > 1)
        return VH_OK;
    if (loses_alpha)
        return vh_fail(context, VH_ERROR_DATA,
                       "%s: its transparency marks regions that its grey values do not; save the "
                       "mask or labels as grey without alpha, as `magick IN -alpha extract OUT` "
                       "does with a mask in the alpha channel",
                       path);
    return vh_fail(context, VH_ERROR_DATA,
                   "%s: different colours have the same brightness, so as labels they would merge; "
                   "save the labels as grey or with a palette, or take the brightness with "
                   "`voxhalo run IN -o grey.nii`",
                   path);
}
