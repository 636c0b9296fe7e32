/* A flood fill takes time for the region's voxels alone, but far more for each than union-find. */
#include "core/memory.h"
#include "engine/options.h"
#include "steps/segment/region.h"

/* A fill that gives up has wasted a few percent of the time of union-find on 16 threads. */
enum { VOXELS_FOR_EACH_FILLED = 1 << 13, LEAST_FILLED = 16 };

typedef struct flood {
    const vh_region *region;
    vh_selection selection;
    int64_t (*voxels)[3]; /* those reached so far, which is also the queue */
    int64_t count, capacity;
} flood;

/* Returns false if the voxel belongs to the region and there is no room for it. */
static bool reach(flood *work, int64_t x, int64_t y, int64_t z) {
    const vh_bits *bits = &work->region->bits, *within = vh_region_within(work->region);
    if (x < 0 || x >= bits->nx || y < 0 || y >= bits->ny || z < 0 || z >= bits->nz)
        return true;
    const int64_t row = z * bits->ny + y, word = row * bits->row_words + x / 64;
    const uint64_t bit = UINT64_C(1) << x % 64;
    if (bits->words[word] & bit || (within && !(within->words[word] & bit)))
        return true;
    const int32_t key = vh_key_at(&work->region->job->in, row * bits->nx + x);
    if ((key >= work->selection.least && key <= work->selection.greatest) == work->selection.invert)
        return true;
    if (work->count == work->capacity)
        return false;
    bits->words[word] |= bit;
    memcpy(work->voxels[work->count++], (const int64_t[]){x, y, z}, sizeof *work->voxels);
    return true;
}

static bool reach_neighbours(flood *work, const int64_t at[3], int max_axes) {
    for (int z = -1; z <= 1; z++)
        for (int y = -1; y <= 1; y++)
            for (int x = -1; x <= 1; x++)
                if (x * x + y * y + z * z <= max_axes &&
                    !reach(work, at[0] + x, at[1] + y, at[2] + z))
                    return false;
    return true;
}

vh_status vh_region_flood(vh_region *region, vh_interval interval, bool *is_done) {
    const vh_job *job = region->job;
    const vh_grow_options *options = job->options;
    const vh_block *mark = job->context->scratch;
    flood work = {.region = region,
                  .selection = vh_selection_of(job->in.type, interval),
                  .capacity = LEAST_FILLED + vh_voxel_count(&job->in) / VOXELS_FOR_EACH_FILLED};
    VH_TRY(vh_scratch(job->context, VH_MEMORY_HOST, work.capacity * sizeof *work.voxels,
                      &work.voxels));
    const vh_backend *host = vh_backend_for(job->context, VH_MEMORY_HOST);
    VH_TRY(host->logic(job->context, &(vh_logic){.kind = VH_LOGIC_EMPTY}, &region->bits));
    bool fits = true;
    for (size_t seed = 0; fits && seed < options->seed_count; seed++) {
        const int64_t place = region->point_places[seed];
        const vh_word_place at = vh_place_of_word(&region->bits, place / 64);
        fits = reach(&work, at.x + place % 64, at.y, at.z);
    }
    const int max_axes = vh_connectivity_of(options->connectivity).max_axes;
    for (int64_t next = 0; fits && next < work.count; next++)
        fits = reach_neighbours(&work, work.voxels[next], max_axes);
    *is_done = fits;
    vh_scratch_release(job->context, mark);
    return VH_OK;
}
