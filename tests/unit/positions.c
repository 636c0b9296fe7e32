#include "positions.h"

#include "core/voxel.h"

void position_of(const int64_t size[3], int64_t index, int64_t at[3]) {
    at[0] = index % size[0];
    at[1] = index / size[0] % size[1];
    at[2] = index / size[0] / size[1];
}

int64_t index_of(const int64_t size[3], const int64_t at[3]) {
    for (int axis = 0; axis < 3; axis++)
        if (at[axis] < 0 || at[axis] >= size[axis])
            return -1;
    return (at[2] * size[1] + at[1]) * size[0] + at[0];
}

static void to_world(const vh_image *image, const int64_t at[3], double world[3]) {
    for (int row = 0; row < 3; row++) {
        const double *affine = image->geometry.affine[row];
        world[row] = affine[3];
        for (int axis = 0; axis < 3; axis++)
            world[row] += affine[axis] * (double)at[axis];
    }
}

/* The determinant of the affine's directions, with that axis replaced by `column`. */
static double determinant_with(const double affine[3][4], int axis, const double column[3]) {
    const int next = (axis + 1) % 3, last = (axis + 2) % 3;
    double sum = 0;
    for (int row = 0; row < 3; row++) {
        const double *below = affine[(row + 1) % 3], *above = affine[(row + 2) % 3];
        sum += column[row] * (below[next] * above[last] - above[next] * below[last]);
    }
    return sum;
}

/* By Cramer's rule. */
void map_position(const vh_image *from, const int64_t at[3], const vh_image *to, int64_t found[3]) {
    const double(*affine)[4] = to->geometry.affine;
    const double determinant =
        determinant_with(affine, 0, (double[]){affine[0][0], affine[1][0], affine[2][0]});
    double offset[3];
    to_world(from, at, offset);
    for (int row = 0; row < 3; row++)
        offset[row] -= affine[row][3];
    for (int axis = 0; axis < 3; axis++) {
        const double exact = determinant_with(affine, axis, offset) / determinant;
        found[axis] = llround(exact);
        if (!(fabs(exact - (double)found[axis]) < 1e-6))
            ck_abort_msg("a voxel lies off the lattice, at %.9g along axis %d", exact, axis);
    }
}

extent extent_of_both(const vh_image *grid, const vh_image *other) {
    const int64_t *size = other->size;
    int64_t first[3], last[3];
    map_position(other, (int64_t[]){0, 0, 0}, grid, first);
    map_position(other, (int64_t[]){size[0] - 1, size[1] - 1, size[2] - 1}, grid, last);
    extent both;
    for (int axis = 0; axis < 3; axis++) {
        both.first[axis] = vh_min(0, vh_min(first[axis], last[axis]));
        both.size[axis] =
            vh_max(grid->size[axis] - 1, vh_max(first[axis], last[axis])) + 1 - both.first[axis];
    }
    return both;
}

/* How far a box ends inside one face of the image. It is negative beyond that face. */
static int64_t draw_inset(int64_t size, bool must_cover, uint64_t *random) {
    if (must_cover || random_below(random, 3) == 0)
        return -(int64_t)random_below(random, 3);
    return random_below(random, (uint32_t)(size + 2) / 3);
}

extent draw_extent(const vh_image *image, bool must_cover, uint64_t *random) {
    extent box;
    do {
        for (int axis = 0; axis < 3; axis++) {
            const int64_t size = image->size[axis];
            box.first[axis] = draw_inset(size, must_cover, random);
            box.size[axis] = size - box.first[axis] - draw_inset(size, must_cover, random);
        }
    } while (box.size[0] * box.size[1] * box.size[2] == vh_voxels_per_volume(image));
    return box;
}

static vh_image *create_on(const vh_image *image, const int64_t size[3], const double *affine) {
    vh_image *made = NULL;
    ASSERT_OK(vh_image_create(context, image->type, 4,
                              (int64_t[]){size[0], size[1], size[2], image->size[3]},
                              VH_MEMORY_HOST, &made));
    ASSERT_OK(vh_image_set_affine(context, made, affine));
    made->content = image->content;
    return made;
}

static vh_image *fill_from(vh_image *to, const vh_image *from, bool repeats) {
    const size_t bytes = vh_type_size(from->type);
    const int64_t to_count = vh_voxels_per_volume(to), from_count = vh_voxels_per_volume(from);
    memset(to->data, 0, vh_image_bytes(to));
    for (int64_t index = 0; index < to_count; index++) {
        int64_t at[3], found[3];
        position_of(to->size, index, at);
        map_position(to, at, from, found);
        for (int axis = 0; repeats && axis < 3; axis++)
            found[axis] = (found[axis] % from->size[axis] + from->size[axis]) % from->size[axis];
        const int64_t source = index_of(from->size, found);
        for (int64_t volume = 0; source >= 0 && volume < to->size[3]; volume++)
            memcpy((char *)to->data + (volume * to_count + index) * bytes,
                   (char *)from->data + (volume * from_count + source) * bytes, bytes);
    }
    return to;
}

/* The orientation 0 is the image's own. */
static vh_image *copy_oriented(const vh_image *image, const extent *box, bool repeats,
                               uint32_t orientation) {
    const uint32_t first = orientation / 16, second = (first + 1 + orientation / 8 % 2) % 3;
    const uint32_t from[3] = {first, second, 3 - first - second};
    int64_t corner[3] = {0}, size[3];
    double affine[3][4], origin[3];
    for (int axis = 0; axis < 3; axis++) {
        const bool flipped = orientation >> axis & 1;
        size[axis] = box->size[from[axis]];
        corner[from[axis]] = box->first[from[axis]] + (flipped ? size[axis] - 1 : 0);
        for (int row = 0; row < 3; row++)
            affine[row][axis] = image->geometry.affine[row][from[axis]] * (flipped ? -1 : 1);
    }
    to_world(image, corner, origin);
    for (int row = 0; row < 3; row++)
        affine[row][3] = origin[row];
    return fill_from(create_on(image, size, (const double *)affine), image, repeats);
}

vh_image *copy_extent(const vh_image *image, const extent *box, bool repeats) {
    return copy_oriented(image, box, repeats, 0);
}

vh_image *copy_extent_reoriented(const vh_image *image, const extent *box, bool repeats,
                                 uint64_t *random) {
    const uint32_t orientation = random_below(random, 64);
    return copy_oriented(image, box, repeats, orientation < 48 ? orientation : 0);
}

vh_image *copy_by_position(const vh_image *image, const vh_image *grid) {
    return fill_from(create_on(image, grid->size, (const double *)grid->geometry.affine), image,
                     false);
}
