/* A pass streams host arrays through the GPU one slab at a time. While one slab is processed, the
 * next is uploaded and the previous one is downloaded. */
#ifndef VH_GPU_SLABS_PASS_H
#define VH_GPU_SLABS_PASS_H

#include "kernels/backend.h"

/* An array is a volume or a bit mask. It is absent if `data` is NULL. */
typedef struct vh_array {
    void *data;
    vh_type type;
    bool is_bits;
    int64_t size[3];
} vh_array;

/* A pointwise function has at most this many inputs after its first. */
enum { VH_MORE_INPUTS = VH_MAX_MAP_INPUTS - 1 };

/* A slab is the part of a pass's arrays that is on the GPU. `in` and `out` include the halo, except
 * beyond the edges of the whole array. `other` and `more` have no halo. */
typedef struct vh_slab {
    vh_array in, other, out, more[VH_MORE_INPUTS];
    const int64_t *whole; /* the size of what the slabs cover */
    int64_t start[3];     /* where in that the slab lies, without its halo */
    int64_t inset[3];     /* and where in `in` */
    bool is_first;        /* reset any totals; a pass restarts if memory runs out */
} vh_slab;

/* The slabs cover the first of `out`, `other` and `in` that is present. */
typedef struct vh_pass {
    vh_array in, other, out;       /* `out` may be one of the others if there is no halo */
    vh_array more[VH_MORE_INPUTS]; /* further inputs, of the covered size */
    int64_t halo[3];
    int64_t origin[3];  /* where in `in` the covered array begins */
    int whole_axes;     /* this many axes, from x, are never cut; arrays may differ along them */
    size_t fixed_bytes; /* GPU memory that `run` needs for any slab, for the error message */
    /* Processes one slab. Its scratch memory is released afterwards. */
    vh_status (*run)(vh_context *context, const vh_slab *slab, void *shared);
    void *shared;
} vh_pass;

vh_status vh_pass_run(vh_context *context, const vh_pass *pass);

static inline vh_array vh_array_of_volume(const vh_volume *volume) {
    return (vh_array){volume->data, volume->type, false, {volume->nx, volume->ny, volume->nz}};
}

static inline vh_array vh_array_of_bits(const vh_bits *bits) {
    if (!bits)
        return (vh_array){0};
    return (vh_array){bits->words, VH_UINT8, true, {bits->nx, bits->ny, bits->nz}};
}

static inline vh_volume vh_volume_in(const vh_array *array) {
    return (vh_volume){array->data, array->type, array->size[0], array->size[1], array->size[2]};
}

static inline vh_bits vh_bits_in(const vh_array *array) {
    return (vh_bits){array->data, array->size[0], array->size[1], array->size[2],
                     vh_divide_up(array->size[0], 64)};
}

/* These convert an array to an argument that lasts for the enclosing block. Absent bits are
 * NULL. */
#define VH_AS_VOLUME(array) ((const vh_volume[]){vh_volume_in(&(array))})
#define VH_AS_BITS(array) ((array).data ? (const vh_bits[]){vh_bits_in(&(array))} : NULL)

#endif
