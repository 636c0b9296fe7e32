/* Voxel spacing, orientation and world coordinates. */
#include "core/geometry.h"

#include "util/elementary.h"
#include "util/orientation.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

/* Scanners round directions to a few decimals. This much shear changes a length by under 0.1%. */
#define RIGHT_ANGLE_COSINE 1e-3
/* Spacings with a smaller relative difference are equal up to float32 rounding. */
#define SAME_SPACING 2e-7

void vh_voxel_to_world(const vh_geometry *geometry, const double voxel[3], double world[3]) {
    for (int row = 0; row < 3; row++) {
        const double *a = geometry->affine[row];
        world[row] = a[0] * voxel[0] + a[1] * voxel[1] + a[2] * voxel[2] + a[3];
    }
}

void vh_move_affine(double affine[3][4], const vh_index_map *map) {
    for (int row = 0; row < 3; row++) {
        const double before[3] = {affine[row][0], affine[row][1], affine[row][2]};
        double shift = 0;
        for (int axis = 0; axis < 3; axis++) {
            const double entry = before[map->from[axis]];
            affine[row][axis] = map->flipped[axis] ? 0 - entry : entry; /* never -0 */
            shift += entry * (double)map->start[axis];
        }
        affine[row][3] += shift;
    }
}

void vh_transform_affine(double affine[3][4], const double matrix[3][4]) {
    for (int row = 0; row < 3; row++) {
        const double a[4] = {affine[row][0], affine[row][1], affine[row][2], affine[row][3]};
        for (int column = 0; column < 4; column++)
            affine[row][column] = a[0] * matrix[0][column] + a[1] * matrix[1][column] +
                                  a[2] * matrix[2][column] + (column == 3 ? a[3] : 0);
    }
}

bool vh_world_to_voxel(const vh_geometry *geometry, const double world[3], double voxel[3]) {
    const double(*a)[4] = geometry->affine;
    for (int column = 0; column < 3; column++) {
        const int left = (column + 1) % 3;
        const int right = (column + 2) % 3;
        double determinant = 0;
        double sum = 0;
        for (int row = 0; row < 3; row++) {
            const double *up = a[(row + 1) % 3];
            const double *down = a[(row + 2) % 3];
            const double cofactor = up[left] * down[right] - up[right] * down[left];
            determinant += cofactor * a[row][column];
            sum += cofactor * (world[row] - a[row][3]);
        }
        voxel[column] = sum / determinant;
        if (!isfinite(voxel[column]))
            return false;
    }
    return true;
}

double vh_column_length(const vh_geometry *geometry, int axis) {
    const double(*a)[4] = geometry->affine;
    return vh_norm(a[0][axis], a[1][axis], a[2][axis]);
}

double vh_axis_cosine(const vh_geometry *geometry, int a, int b) {
    if (!geometry->placed || geometry->is_registration)
        return 0;
    const double lengths[2] = {vh_column_length(geometry, a), vh_column_length(geometry, b)};
    double cosine = 0;
    for (int row = 0; row < 3; row++)
        cosine += geometry->affine[row][a] / lengths[0] * (geometry->affine[row][b] / lengths[1]);
    return fabs(cosine) > RIGHT_ANGLE_COSINE ? cosine : 0;
}

bool vh_grid_is_sheared(const vh_image *grid) {
    for (int a = 0; a < 3; a++) {
        const int b = (a + 1) % 3;
        if (grid->size[a] > 1 && grid->size[b] > 1 && vh_axis_cosine(&grid->geometry, a, b) != 0)
            return true;
    }
    return false;
}

double vh_affine_volume(const vh_geometry *geometry) {
    const double(*a)[4] = geometry->affine;
    double determinant = 0;
    for (int row = 0; row < 3; row++) {
        const double *up = a[(row + 1) % 3], *down = a[(row + 2) % 3];
        determinant += a[row][0] * (up[1] * down[2] - up[2] * down[1]);
    }
    return fabs(determinant);
}

double vh_image_voxel_mm3(const vh_image *image) {
    const vh_geometry *geometry = &image->geometry;
    bool sheared = false;
    for (int axis = 0; axis < 3; axis++) {
        if (vh_spacing_is_unreliable(geometry, axis))
            return NAN;
        sheared |= vh_axis_cosine(geometry, axis, (axis + 1) % 3) != 0;
    }
    const double *spacing = geometry->spacing;
    return sheared ? vh_affine_volume(geometry) : spacing[0] * spacing[1] * spacing[2];
}

void vh_image_spacing(const vh_image *image, double spacing[3]) {
    memcpy(spacing, image->geometry.spacing, sizeof image->geometry.spacing);
}

static void remember_grid(vh_geometry *geometry) {
    if (geometry->former.exists)
        return;
    geometry->former = (vh_former_grid){.exists = true, .placed = geometry->placed};
    memcpy(geometry->former.affine, geometry->affine, sizeof geometry->affine);
    memcpy(geometry->former.stated, geometry->affine, sizeof geometry->affine);
}

static void rescale_axis(vh_geometry *geometry, int axis, double spacing) {
    const bool differs = fabs(spacing / geometry->spacing[axis] - 1) > SAME_SPACING;
    geometry->new_spacing |= differs || vh_spacing_is_unreliable(geometry, axis);
    if (!differs || geometry->is_registration)
        return;
    remember_grid(geometry);
    const double length = vh_column_length(geometry, axis);
    for (int row = 0; row < 3; row++)
        geometry->affine[row][axis] = geometry->affine[row][axis] / length * spacing;
}

void vh_geometry_set_spacing(vh_geometry *geometry, const double spacing[3]) {
    for (int axis = 0; axis < 3; axis++) {
        if (!(spacing[axis] > 0))
            continue;
        if (vh_geometry_is_stated(geometry))
            rescale_axis(geometry, axis, spacing[axis]);
        else
            geometry->affine[vh_index_axis(geometry, axis)][axis] = spacing[axis];
        geometry->spacing[axis] = spacing[axis];
        geometry->spacing_state[axis] = VH_SPACING_KNOWN;
    }
}

vh_status vh_image_set_spacing(vh_context *context, vh_image *image, const double spacing[3]) {
    for (int axis = 0; axis < 3; axis++)
        if (!(spacing[axis] > 0) || !isfinite(spacing[axis]))
            return vh_fail(context, VH_ERROR_ARGUMENT, "a spacing must be above 0, not %g",
                           spacing[axis]);
    vh_geometry_set_spacing(&image->geometry, spacing);
    return VH_OK;
}

int vh_direction_of(char letter) {
    static const char letters[] = "RLAPSI";
    const char *found = letter ? strchr(letters, toupper((unsigned char)letter)) : NULL;
    return found ? (int)(found - letters) : -1;
}

vh_status vh_check_orientation(vh_context *context, const char *letters) {
    unsigned rows = 0;
    for (int index = 0; letters && index < 3 && vh_direction_of(letters[index]) >= 0; index++)
        rows |= 1U << vh_direction_of(letters[index]) / 2;
    if (rows == 7 && !letters[3])
        return VH_OK;
    return vh_fail(context, VH_ERROR_ARGUMENT,
                   "an orientation is three letters like LPS, one each of L or R, A or P, and I or "
                   "S; '%s' is none",
                   letters ? letters : "");
}

/* Permutes and flips the world axes to change the image's orientation from `from` to `to`. */
static void reorient_axes(vh_geometry *geometry, const char from[3], const char to[3]) {
    remember_grid(geometry);
    double before[3][4];
    memcpy(before, geometry->affine, sizeof before);
    for (int axis = 0; axis < 3; axis++) {
        const int source = vh_direction_of(from[axis]), target = vh_direction_of(to[axis]);
        for (int column = 0; column < 4; column++) {
            const double entry = before[source / 2][column];
            geometry->affine[target / 2][column] = source % 2 == target % 2 ? entry : 0 - entry;
        }
    }
    geometry->placed = geometry->new_orientation = true;
    geometry->is_registration = geometry->forms_differ = false;
}

bool vh_image_has_orientation(const vh_image *image) {
    return vh_has_orientation(&image->geometry);
}

vh_status vh_image_set_orientation(vh_context *context, vh_image *image, const char *letters) {
    VH_TRY(vh_check_orientation(context, letters));
    vh_geometry *geometry = &image->geometry;
    char in_memory[4] = "";
    for (int axis = 0; axis < 3; axis++)
        in_memory[axis] = letters[vh_index_axis(geometry, axis)];
    const vh_orientation own = vh_find_orientation((const double *)geometry->affine);
    const bool agrees = geometry->placed && strcasecmp(own.letters, in_memory) == 0;
    if (vh_has_orientation(geometry) && !agrees)
        return vh_fail(context, VH_ERROR_DATA,
                       "the image's own orientation is %s, not %s; leave out --orientation, which "
                       "is for images that have none",
                       own.letters, letters);
    /* Outputs would state the unknown spacing as a fact, through the new affine. */
    for (int axis = 0; axis < 3 && !agrees; axis++)
        if (vh_spacing_is_unreliable(geometry, axis))
            return vh_fail(context, VH_ERROR_DATA,
                           "the spacing along %c is unknown, so --orientation needs --spacing "
                           "X,Y,Z too",
                           'i' + axis);
    if (!agrees)
        reorient_axes(geometry, own.letters[0] ? own.letters : "RAS", in_memory);
    geometry->orientation_assumed = false;
    return VH_OK;
}

bool vh_image_affine(const vh_image *image, double affine[12]) {
    memcpy(affine, image->geometry.affine, sizeof image->geometry.affine);
    return image->geometry.placed;
}

vh_status vh_image_set_affine(vh_context *context, vh_image *image, const double affine[12]) {
    vh_geometry geometry = {.placed = true};
    memcpy(geometry.affine, affine, sizeof geometry.affine);
    double origin[3];
    if (!vh_world_to_voxel(&geometry, (const double[]){0, 0, 0}, origin))
        return vh_fail(context, VH_ERROR_ARGUMENT, "the affine must be finite and invertible");
    for (int axis = 0; axis < 3; axis++) {
        geometry.spacing[axis] = vh_column_length(&geometry, axis);
        geometry.spacing_state[axis] = VH_SPACING_KNOWN;
    }
    image->geometry = geometry;
    return VH_OK;
}

vh_status vh_image_set_index_order(vh_context *context, vh_image *image, const int order[3]) {
    if (image->geometry.has_header)
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "an image with a header keeps its own i, j and k");
    vh_geometry geometry = {.placed = false};
    unsigned seen = 0;
    for (int axis = 0; axis < 3; axis++) {
        if (order[axis] < 0 || order[axis] > 2 || seen >> order[axis] & 1)
            return vh_fail(context, VH_ERROR_ARGUMENT, "an index order holds 0, 1 and 2 once each");
        seen |= 1U << order[axis];
        geometry.index_shift[axis] = order[axis] - axis;
        geometry.spacing[axis] = geometry.affine[order[axis]][axis] = image->geometry.spacing[axis];
        geometry.spacing_state[axis] = image->geometry.spacing_state[axis];
    }
    geometry.placed = image->geometry.placed;
    if (geometry.placed)
        memcpy(geometry.affine, image->geometry.affine, sizeof geometry.affine);
    image->geometry = geometry;
    return VH_OK;
}

void vh_image_index_order(const vh_image *image, int order[3]) {
    for (int axis = 0; axis < 3; axis++)
        order[axis] = vh_index_axis(&image->geometry, axis);
}

vh_status vh_image_copy_geometry(vh_context *context, vh_image *image, const vh_image *source) {
    if (memcmp(image->size, source->size, 3 * sizeof *image->size) != 0)
        return vh_fail(context, VH_ERROR_DATA, "images of different sizes cannot share a grid");
    image->geometry = source->geometry;
    return VH_OK;
}
