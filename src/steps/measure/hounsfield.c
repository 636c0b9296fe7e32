/* Air, fat and soft tissue have known values in every CT, and little lies between or below them. A
 * crop or a slice may lack any of them, so the rules look for what a CT cannot hold. */
#include "steps/measure/hounsfield.h"

#include "core/memory.h"
#include "steps/common/padding.h"

enum { SAMPLES = 8192 };

/* Where each kind of voxel begins, in Hounsfield units. Air includes lung, and between it and fat
 * lie only the edges of things. */
enum { AIR = VH_DARKEST_AIR, EDGES = -650, FAT = -180, FLUID = -30, SOFT = 12, DENSE = 130 };

/* A floor above this leaves the recipes no pure air to tell from lung. */
enum { PURE_AIR = -985 };

/* The finite values, less any padding. */
typedef struct sample {
    float values[2 * SAMPLES];
    int count;
    float least;
    int at_least; /* how many have that value, if it was kept */
    int left_out; /* and if it was not */
} sample;

/* Of the values with lower <= v < upper. */
static int band(const sample *voxels, float lower, float upper) {
    int count = 0;
    for (int at = 0; at < voxels->count; at++)
        count += (voxels->values[at] >= lower) & (voxels->values[at] < upper);
    return count;
}

/* With 1024 added, soft tissue is a peak where a CT has only the even spread of bone. Padding at
 * the value of air could then pass for air, but it has no noise. */
static bool has_offset(const sample *voxels, int air, int edges, int tissue) {
    const int flat = voxels->least < EDGES ? voxels->at_least : 0;
    if (air - flat > flat + 2 * edges)
        return false;
    const int peak = band(voxels, 850, 1150);
    const int64_t beside = vh_max(band(voxels, 550, 850), band(voxels, 1150, 1450));
    return (peak > beside && peak > tissue) ||
           (peak > 2 * beside && peak * (air ? 8 : 50) > tissue);
}

/* For a crop that has no air. An MRI or a windowed CT has a dark background, and no fat below 0. */
static const char *fault_without_air(const sample *voxels, int tissue) {
    const int count = voxels->count, soft = band(voxels, SOFT, DENSE);
    if (band(voxels, -SOFT, SOFT) > band(voxels, FLUID, -SOFT) + soft)
        return "it has no air near -1000, and more values near 0 than of soft tissue";
    if (band(voxels, -INFINITY, FLUID) * 500 >= count && tissue * 50 > count)
        return NULL;
    const bool clipped = voxels->least == 0 && voxels->at_least * 200 > count;
    const bool has_background = band(voxels, FLUID, 20) > band(voxels, 20, 50) + count / 20;
    if (clipped || has_background || soft * 3 < count * 2)
        return "it has no air near -1000 and no fat near -100, and is not all soft tissue";
    return NULL;
}

/* Why the values are not Hounsfield units, or NULL. */
static const char *find_fault(const sample *voxels) {
    const int count = voxels->count;
    if (count == 0)
        return voxels->least < AIR ? NULL : "it has no air near -1000, nor any tissue";
    const int below_air = band(voxels, -INFINITY, AIR), air = band(voxels, AIR, EDGES),
              edges = band(voxels, EDGES, FAT), tissue = band(voxels, FAT, DENSE);
    if (voxels->least > PURE_AIR && voxels->left_out * 50 > count)
        return "its dark values are all raised to one, as by a window, so air is lost";
    const int dense = count - below_air - air - edges - tissue;
    /* Blurred padding lies there too, but beside air and tissue in their places. */
    if (below_air * 20 > count && (air * 2 < below_air || tissue <= vh_max(edges, dense)))
        return "much of it is darker than air, which is -1000";
    if (edges > 2 * air + count / 6)
        return "much of it lies between air at -1000 and fat at -100";
    if (has_offset(voxels, air, edges, tissue))
        return "its soft tissue seems to lie near 1000, not near 0";
    return air * 100 >= count ? NULL : fault_without_air(voxels, tissue);
}

/* Noise spreads real tissue evenly over the values around 0. */
static bool is_padded_with_zero(const sample *voxels) {
    const int zeros = band(voxels, 0, FLT_TRUE_MIN), around = band(voxels, -SOFT, SOFT) - zeros;
    return zeros * 50 > voxels->count && around > 0 && zeros > around / 2;
}

/* Padding may have any value. Some scanners raise dark air to one value, and that one stays. */
static void keep_values(const vh_volume *taken, sample *voxels) {
    voxels->least = INFINITY;
    int finite = 0;
    for (int64_t at = 0; at < taken->ny; at++) {
        const float value = (float)vh_value_at(taken, at);
        if (isfinite(value)) {
            voxels->values[finite++] = value;
            VH_LOWER_TO(voxels->least, value);
        }
    }
    const float least = voxels->least;
    const bool stays = least > FLUID || (least >= -1024 && least <= -1000);
    voxels->count = voxels->at_least = 0;
    for (int at = 0; at < finite; at++) {
        const float value = voxels->values[voxels->count] = voxels->values[at];
        voxels->count += stays || value != least;
        voxels->at_least += stays && value == least;
    }
    voxels->left_out = finite - voxels->count;
}

static bool are_coprime(int64_t a, int64_t b) {
    while (b > 0) {
        const int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a == 1;
}

/* Every so many voxels, which are one column of the volume once it is folded into rows that long.
 * Their number shares no factor with a slice's size, so the sample keeps to no row or column. */
static vh_status take_sample(const vh_job *job, sample *voxels) {
    vh_context *context = job->context;
    const vh_memory memory = job->backend->memory;
    const vh_volume *volume = &job->in;
    const int64_t count = vh_voxel_count(volume);
    int64_t stride = vh_max(1, count / SAMPLES);
    while (!are_coprime(stride, volume->nx * volume->ny))
        stride++;
    const vh_volume folded = {volume->data, volume->type, stride, count / stride, 1};
    vh_volume column, taken = {NULL, volume->type, 1, folded.ny, 1};
    VH_TRY(vh_scratch_volume(context, memory, &taken, taken.type, &column));
    const vh_index_map middle = vh_shift_map((int64_t[]){stride / 2, 0, 0});
    VH_TRY(job->backend->reindex(context, &folded, &middle, 0, &column));
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, vh_volume_bytes(&taken), &taken.data));
    VH_TRY(vh_memory_copy(context, taken.data, VH_MEMORY_HOST, column.data, memory,
                          vh_volume_bytes(&taken)));
    keep_values(&taken, voxels);
    return VH_OK;
}

vh_status vh_find_hounsfield_fault(const vh_job *job, const char **fault, const char **remedy) {
    *remedy = "If this is a CT that is stored with an offset or a scale, put `rescale --offset "
              "-1024` or the like first";
    *fault = "its type holds no negative value, and air is -1000";
    if (job->in.type == VH_UINT8 || job->in.type == VH_UINT16)
        return VH_OK;
    sample *voxels;
    VH_TRY(vh_scratch(job->context, VH_MEMORY_HOST, sizeof *voxels, &voxels));
    VH_TRY(take_sample(job, voxels));
    *fault = find_fault(voxels);
    if (!*fault && is_padded_with_zero(voxels)) {
        *fault = "many voxels are exactly 0, which is water";
        *remedy = "If they are padding, put `threshold --lower 0 --upper 0 open --radius 1vox "
                  "invert as seen use input mask @seen --outside -1024` first";
    }
    return VH_OK;
}
