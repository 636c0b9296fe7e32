#include "cpu/chunks.h"

#include "kernels/runs.h"

/* A run is copied as a whole word of voxels, which takes no branch, and the next run overwrites the
 * excess. Compilers expand copies of this many bytes in place. */
enum { BURST = 64 };

enum { PREFETCH_ROWS = 4 };

typedef struct walk {
    const vh_volume *in;
    const vh_bits *within;
    vh_chunk_fn visit;
    void *shared;
} walk;

/* Without a mask the shape does not matter, so each "row" is one chunk. */
static void walk_all(void *shared, int64_t first, int64_t end, int worker) {
    const walk *work = shared;
    const int64_t size = (int64_t)vh_type_size(work->in->type), count = vh_voxel_count(work->in);
    for (int64_t at = first * VH_CHUNK; at < end * VH_CHUNK; at += VH_CHUNK)
        work->visit(work->shared, (const char *)work->in->data + at * size,
                    (int)vh_min(VH_CHUNK, count - at), worker);
}

VH_INLINE char *copy_runs(char *to, const char *voxels, int64_t size, uint64_t set,
                          bool may_overrun) {
    for (uint64_t run; set; set ^= run) {
        run = vh_lowest_run(set);
        const char *from = voxels + VH_LOWEST_BIT(run) * size;
        const int64_t bytes = VH_POPCOUNT(run) * size;
        if (may_overrun)
            for (int64_t at = 0; at < 64 * size; at += BURST)
                memcpy(to + at, from + at, BURST);
        else
            memcpy(to, from, bytes);
        to += bytes;
    }
    return to;
}

VH_INLINE void gather_rows(const walk *work, int64_t size, int64_t first, int64_t end, int worker) {
    const vh_bits bits = *work->within;
    const char *voxels = work->in->data;
    const int64_t last_safe = vh_voxel_count(work->in) - 128;
    _Alignas(64) char gathered[(VH_CHUNK + 64) * sizeof(int32_t)];
    char *next = gathered;
    for (int64_t row = first; row < end; row++) {
        for (int64_t word = 0; word < bits.row_words; word++) {
            const int64_t index = row * bits.nx + word * 64;
            const int64_t later = row + PREFETCH_ROWS;
            if (later < end && bits.words[later * bits.row_words + word])
                for (int64_t at = 0; at < 64 * size; at += 64)
                    __builtin_prefetch(voxels + (index + PREFETCH_ROWS * bits.nx) * size + at);
            next = copy_runs(next, voxels + index * size, size,
                             bits.words[row * bits.row_words + word], index <= last_safe);
            if (next - gathered > (VH_CHUNK - 64) * size) {
                work->visit(work->shared, gathered, (int)((next - gathered) / size), worker);
                next = gathered;
            }
        }
    }
    if (next > gathered)
        work->visit(work->shared, gathered, (int)((next - gathered) / size), worker);
}

static void walk_within(void *shared, int64_t first, int64_t end, int worker) {
    const walk *work = shared;
    VH_FOR_TYPE(work->in->type, T, gather_rows(work, sizeof(T), first, end, worker));
}

vh_status VH_CPU(for_chunks)(vh_context *context, const vh_volume *in, const vh_bits *within,
                             vh_chunk_fn visit, void *shared) {
    walk work = {in, within, visit, shared};
    if (within)
        return VH_CPU(for_rows)(context, in->nx, in->ny * in->nz, walk_within, &work);
    return VH_CPU(for_rows)(context, VH_CHUNK, vh_divide_up(vh_voxel_count(in), VH_CHUNK), walk_all,
                            &work);
}

int VH_CPU(chunk_workers)(const vh_context *context, const vh_volume *in, const vh_bits *within) {
    if (within)
        return VH_CPU(row_workers)(context, in->nx, in->ny * in->nz);
    return VH_CPU(row_workers)(context, VH_CHUNK, vh_divide_up(vh_voxel_count(in), VH_CHUNK));
}
