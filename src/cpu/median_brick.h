/* A median task copies a tile and its halo into a brick, which is a packed array of keys, so that
 * the inner loops need not handle voxel types or borders. The including file defines `brick_key`,
 * an integer as wide as the voxels. */
#include "cpu/simd.h"
#include "cpu/tiles.h"

/* uint16 moves down by 32768 to fit a signed key. */
#define BIAS(T) (sizeof(T) == 2 && (T)-1 > 0 ? 32768 : 0)
#define TO_KEY(T, value) ((brick_key)(VH_KEY(T, value) - BIAS(T)))
#define FOR_OWN_TYPE(type, T, ...) \
    VH_FOR_TYPE(                   \
        type, T, if (sizeof(T) == sizeof(brick_key)) { __VA_ARGS__; })

typedef struct median_job {
    const vh_volume *in;
    const vh_volume *out;
    const int64_t *radius;
    vh_border border;
} median_job;

/* This is a strided array of keys that is contiguous along x. */
typedef struct key_grid {
    brick_key *keys;
    int64_t pitch[3];
} key_grid;

static vh_tile with_halo(const median_job *job, vh_tile box) {
    for (int axis = 0; axis < 3; axis++) {
        box.start[axis] -= job->radius[axis];
        box.length[axis] += 2 * job->radius[axis];
    }
    return box;
}

/* The box may reach past the volume. */
static void fill_brick(const median_job *job, const vh_tile *box, key_grid brick) {
    const vh_volume *in = job->in;
    const int64_t nx = in->nx, first = box->start[0], count = box->length[0];
    const vh_border border = job->border;
    for (int64_t k = 0; k < box->length[2]; k++) {
        const int64_t z = vh_border_index(box->start[2] + k, in->nz, border);
        for (int64_t j = 0; j < box->length[1]; j++) {
            const int64_t y = vh_border_index(box->start[1] + j, in->ny, border);
            brick_key *restrict to = brick.keys + k * brick.pitch[2] + j * brick.pitch[1];
            FOR_OWN_TYPE(in->type, T, {
                if (y < 0 || z < 0) {
                    for (int64_t i = 0; i < count; i++)
                        to[i] = TO_KEY(T, 0);
                    continue;
                }
                const T *row = (const T *)in->data + (z * in->ny + y) * nx;
                VH_LOAD_ROW(T, TO_KEY, to, row, nx, first, count, border);
            });
        }
    }
}

static void store_medians(const median_job *job, const vh_tile *box, key_grid medians) {
    const vh_volume *out = job->out;
    const int64_t width = box->length[0];
    for (int64_t k = 0; k < box->length[2]; k++)
        for (int64_t j = 0; j < box->length[1]; j++) {
            const brick_key *from = medians.keys + k * medians.pitch[2] + j * medians.pitch[1];
            const int64_t row = (box->start[2] + k) * out->ny + box->start[1] + j;
            FOR_OWN_TYPE(out->type, T, {
                T *restrict to = (T *)out->data + row * out->nx + box->start[0];
                for (int64_t i = 0; i < width; i++)
                    to[i] = VH_FROM_KEY(T, from[i] + BIAS(T));
            });
        }
}
