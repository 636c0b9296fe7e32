#include "steps/common/seeds.h"

#include "core/geometry.h"
#include "core/grid.h"
#include "core/memory.h"
#include "engine/space.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct phrase {
    char text[160];
} phrase;

static phrase as_typed(const vh_point *seed) {
    static const char *const options[] = {"--seed", "--seed-ras", "--seed-lps"};
    const double *at = seed->position;
    phrase typed;
    snprintf(typed.text, sizeof typed.text,
             isnan(at[2]) ? "%s %.10g,%.10g" : "%s %.10g,%.10g,%.10g", options[seed->space], at[0],
             at[1], at[2]);
    return typed;
}

vh_status vh_check_seed(vh_context *context, const vh_point *seed) {
    if ((unsigned)seed->space > VH_SPACE_LPS)
        return vh_fail(context, VH_ERROR_ARGUMENT, "a seed has the unknown space %d", seed->space);
    const bool is_voxel = seed->space == VH_SPACE_VOXEL;
    /* A voxel seed typed as i,j has NaN for k. */
    for (int axis = 0; axis < (is_voxel && isnan(seed->position[2]) ? 2 : 3); axis++) {
        const double at = seed->position[axis];
        if (!isfinite(at))
            return vh_fail(context, VH_ERROR_ARGUMENT, "%s needs three finite numbers",
                           as_typed(seed).text);
        if (is_voxel && at != floor(at))
            return vh_fail(context, VH_ERROR_ARGUMENT,
                           "%s: voxel indices are whole numbers; for millimetres use --seed-ras "
                           "or --seed-lps",
                           as_typed(seed).text);
    }
    return VH_OK;
}

/* Finds the nearest voxel, even outside the grid. Returns false if the affine has no inverse. */
static bool nearest_voxel(const vh_image *grid, const vh_point *seed, double voxel[3]) {
    const double *at = seed->position;
    const double sign = seed->space == VH_SPACE_LPS ? -1 : 1;
    const double position[3] = {sign * at[0], sign * at[1], isnan(at[2]) ? 0 : at[2]};
    if (seed->space == VH_SPACE_VOXEL)
        memcpy(voxel, position, sizeof position);
    else if (!vh_world_to_voxel(&grid->geometry, position, voxel))
        return false;
    for (int axis = 0; axis < 3; axis++)
        voxel[axis] = floor(voxel[axis] + 0.5);
    return true;
}

/* `voxel` is in memory order, while seeds and messages use the caller's index order. */
static bool find_voxel(const vh_image *grid, const vh_point *seed, int64_t voxel[3]) {
    const vh_image indexed = vh_grid_as_indexed(grid);
    double nearest[3];
    if (!nearest_voxel(&indexed, seed, nearest))
        return false;
    for (int index = 0; index < 3; index++) {
        if (nearest[index] < 0 || nearest[index] >= (double)indexed.size[index])
            return false;
        voxel[vh_memory_axis(&grid->geometry, index)] = (int64_t)nearest[index];
    }
    return true;
}

/* Reinterprets a seed for the usual mistakes: array order for file order, or LPS for RAS. */
static vh_point reinterpret_seed(const vh_image *grid, const vh_point *seed, const char **mistake) {
    vh_point other = *seed;
    if (seed->space != VH_SPACE_VOXEL) {
        other.space = seed->space == VH_SPACE_RAS ? VH_SPACE_LPS : VH_SPACE_RAS;
        *mistake = other.space == VH_SPACE_LPS ? "is LPS" : "is RAS";
        return other;
    }
    const bool flat =
        isnan(seed->position[2]) || (vh_takes_two_indices(grid) && seed->position[2] == 0);
    const int last = flat ? 1 : 2;
    other.position[0] = seed->position[last];
    other.position[last] = seed->position[0];
    const bool as_in_file = vh_index_axis(&grid->geometry, 0) == 0;
    *mistake = !as_in_file ? "was typed in reverse"
               : flat      ? "was typed as row,column"
                           : "was typed as k,j,i";
    return other;
}

/* A given orientation says where the axes point, but not where the origin is. */
static vh_status require_position(vh_context *context, const vh_image *grid, const vh_point *seed) {
    const vh_geometry *geometry = &grid->geometry;
    if (!geometry->placed || (geometry->former.exists && !geometry->former.placed))
        return vh_fail(context, VH_ERROR_DATA,
                       "%s means no voxel, since the image has no position in the patient; use "
                       "--seed i,j,k",
                       as_typed(seed).text);
    if (geometry->orientation_assumed)
        return vh_fail(context, VH_ERROR_DATA,
                       "%s is ambiguous, since programs differ on where this file's axes point; "
                       "use --seed i,j,k, or say where they point with --orientation",
                       as_typed(seed).text);
    return vh_require_lengths(context, grid);
}

vh_status vh_locate_seed(vh_context *context, const vh_image *grid, const vh_point *seed,
                         int64_t voxel[3]) {
    if (seed->space != VH_SPACE_VOXEL)
        VH_TRY(require_position(context, grid, seed));
    if (isnan(seed->position[2]) && !vh_takes_two_indices(grid))
        return vh_fail(context, VH_ERROR_ARGUMENT, "%s has two indices but the image is 3D",
                       as_typed(seed).text);
    if (find_voxel(grid, seed, voxel) || grid->is_provisional)
        return VH_OK;
    const vh_image indexed = vh_grid_as_indexed(grid);
    double nearest[3];
    if (!nearest_voxel(&indexed, seed, nearest))
        return vh_fail(context, VH_ERROR_DATA,
                       "the image's affine has no inverse, so %s means no voxel; use --seed i,j,k",
                       as_typed(seed).text);

    char where[96] = "", hint[256] = "";
    if (seed->space != VH_SPACE_VOXEL)
        snprintf(where, sizeof where, " (voxel %.10g,%.10g,%.10g)", nearest[0], nearest[1],
                 nearest[2]);
    const char *mistake;
    const vh_point other = reinterpret_seed(grid, seed, &mistake);
    if (find_voxel(grid, &other, voxel))
        snprintf(hint, sizeof hint, "; if it %s, %s would be inside", mistake,
                 as_typed(&other).text);
    return vh_fail(context, VH_ERROR_DATA,
                   "%s%s is outside the image, whose voxels run from 0,0,0 to %" PRId64 ",%" PRId64
                   ",%" PRId64 "%s",
                   as_typed(seed).text, where, indexed.size[0] - 1, indexed.size[1] - 1,
                   indexed.size[2] - 1, hint);
}

static bool holds(const vh_job *job, vh_interval interval, double value) {
    const vh_interval rounded = vh_round_interval(job->in.type, interval);
    return value >= rounded.lower && value <= rounded.upper;
}

static vh_status refuse_value(const vh_job *job, const vh_point *seed, double value,
                              vh_interval interval) {
    if (isnan(value))
        return vh_fail(job->context, VH_ERROR_DATA,
                       "%s has the value NaN, which is in no interval; move the seed",
                       as_typed(seed).text);
    if (isinf(value))
        return vh_fail(job->context, VH_ERROR_DATA, "%s has an infinite value; move the seed",
                       as_typed(seed).text);
    char hint[320] = "move the seed or widen the interval";
    const char *mistake;
    const vh_point other = reinterpret_seed(job->image, seed, &mistake);
    int64_t voxel[3];
    double other_value = NAN;
    if (find_voxel(job->image, &other, voxel))
        VH_TRY(vh_job_value(job, job->image, voxel, &other_value));
    if (holds(job, interval, other_value))
        snprintf(hint, sizeof hint, "if it %s, %s would fit, with the value %.10g", mistake,
                 as_typed(&other).text, other_value);
    return vh_fail(job->context, VH_ERROR_DATA,
                   "%s has the value %.10g, outside the interval %.10g to %.10g; %s",
                   as_typed(seed).text, value, interval.lower, interval.upper, hint);
}

vh_status vh_accept_seed(const vh_job *job, const vh_point *seed, vh_interval interval,
                         const vh_bits *within, int64_t voxel[3], double *value) {
    VH_TRY(vh_locate_seed(job->context, job->image, seed, voxel));
    VH_TRY(vh_job_value(job, job->image, voxel, value));
    if (!holds(job, interval, *value))
        return refuse_value(job, seed, *value, interval);
    if (!within)
        return VH_OK;
    const int64_t index = (voxel[2] * within->ny + voxel[1]) * within->row_words + voxel[0] / 64;
    uint64_t word;
    VH_TRY(vh_memory_copy(job->context, &word, VH_MEMORY_HOST, within->words + index,
                          job->backend->memory, sizeof word));
    if (!(word >> voxel[0] % 64 & 1))
        return vh_fail(job->context, VH_ERROR_DATA,
                       "%s is outside the --within mask; move the seed into it",
                       as_typed(seed).text);
    return VH_OK;
}

void vh_note_world_seeds(const vh_job *job, const vh_point *seeds, size_t count) {
    bool in_world = false;
    for (size_t index = 0; index < count; index++)
        in_world |= seeds[index].space != VH_SPACE_VOXEL;
    if (in_world && job->volume == 0 && job->image->geometry.forms_differ)
        vh_note(job->context, "the file's qform and sform differ; world seeds follow the sform");
}
