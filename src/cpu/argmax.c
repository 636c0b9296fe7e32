/* The index of the greatest volume. A chunk of voxels stays in the cache while the classes pass. */
#include "cpu/chunks.h"

typedef struct argmax_work {
    vh_stack in;
    vh_running_argmax running;
    vh_volume out;
} argmax_work;

static void keep_greater(const vh_stack *in, int64_t first, int count, int32_t label,
                         int32_t *restrict keys, int32_t *restrict labels) {
    VH_FOR_ENCODING(in, T, ENCODING, {
        const T *from = (const T *)in->first.data + first;
        for (int at = 0; at < count; at++) {
            const int32_t key = VH_SCORE_KEY(T, ENCODING, from[at]);
            labels[at] = key > keys[at] ? label : labels[at];
            keys[at] = key > keys[at] ? key : keys[at];
        }
    })
}

static void argmax_chunk(const argmax_work *work, int64_t first, int count) {
    const vh_running_argmax running = work->running;
    int32_t own_keys[VH_CHUNK], labels[VH_CHUNK];
    int32_t *keys = running.keys ? running.keys + first : own_keys;
    VH_FOR_TYPE(work->out.type, T, {
        T *out = (T *)work->out.data + first;
        for (int at = 0; at < count; at++) {
            labels[at] = running.first_class ? (int32_t)out[at] : 0;
            keys[at] = running.keys && running.first_class ? keys[at] : INT32_MIN;
        }
        for (int32_t volume = 0; volume < work->in.count; volume++)
            keep_greater(&work->in, volume * vh_voxel_count(&work->out) + first, count,
                         running.first_class + volume, keys, labels);
        for (int at = 0; at < count; at++)
            out[at] = (T)labels[at];
    });
}

static void argmax_chunks(void *shared, int64_t first, int64_t end, int worker) {
    const argmax_work *work = shared;
    for (int64_t at = first * VH_CHUNK; at < end * VH_CHUNK; at += VH_CHUNK)
        argmax_chunk(work, at, (int)vh_min(VH_CHUNK, vh_voxel_count(&work->out) - at));
}

vh_status VH_CPU(argmax)(vh_context *context, const vh_stack *in, vh_running_argmax running,
                         const vh_volume *out) {
    return VH_CPU(for_rows)(context, VH_CHUNK * in->count,
                            vh_divide_up(vh_voxel_count(out), VH_CHUNK), argmax_chunks,
                            &(argmax_work){*in, running, *out});
}
