/* Counts the steps across plateaus by a breadth-first search. Threads share each large level. */
#include "cpu/kernels.h"

enum { TASK_VOXELS = 2048 };

typedef struct search {
    vh_plateaus plateaus;
    uint32_t *queue;         /* each voxel enters it once */
    int64_t first, end, top; /* the level is from `first` to `end`, and the next goes on to `top` */
    int steps;               /* of the level */
} search;

static inline bool take_alone(const vh_plateaus *plateaus, uint32_t voxel) {
    uint64_t *word = &plateaus->waiting.words[voxel / 64];
    const uint64_t bit = (uint64_t)1 << voxel % 64, before = *word;
    *word = before & ~bit;
    return before & bit;
}

VH_INLINE void advance(search *work, int64_t task, bool is_alone) {
    const vh_plateaus plateaus = work->plateaus;
    const int64_t first = work->first + task * TASK_VOXELS;
    const int64_t end = vh_min(first + TASK_VOXELS, work->end);
    const uint16_t steps = (uint16_t)work->steps;
    uint32_t found[VH_NEIGHBOURS * TASK_VOXELS];
    int64_t count = 0;
    for (int64_t at = first; at < end; at++) {
        const uint32_t voxel = work->queue[at];
        plateaus.steps[voxel] = steps;
        VH_UNROLLED
        for (int side = 0; side < VH_NEIGHBOURS; side++) {
            const uint32_t other = voxel + vh_side_offset(plateaus.strides, side);
            found[count] = other;
            count += is_alone ? take_alone(&plateaus, other) : vh_take_waiting(&plateaus, other);
        }
    }
    memcpy(work->queue + VH_ATOMIC_ADD(&work->top, count), found, count * sizeof *found);
}

static void advance_alone(void *shared, int64_t task, int worker) {
    advance(shared, task, true);
}

static void advance_together(void *shared, int64_t task, int worker) {
    advance(shared, task, false);
}

vh_status VH_CPU(count_steps)(vh_context *context, const vh_plateaus *plateaus) {
    search work = {.plateaus = *plateaus};
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, plateaus->voxels * sizeof *work.queue, &work.queue));
    for (int64_t word = 0; word < vh_bits_word_count(&plateaus->front); word++)
        for (uint64_t set = plateaus->front.words[word]; set; set &= set - 1)
            work.queue[work.top++] = (uint32_t)(64 * word + VH_LOWEST_BIT(set));
    for (work.steps = 1; work.steps <= VH_MOST_STEPS && work.end < work.top; work.steps++) {
        work.first = work.end;
        work.end = work.top;
        const int64_t tasks = vh_divide_up(work.end - work.first, TASK_VOXELS);
        const double all = (double)plateaus->voxels;
        VH_TRY(vh_parallel_part(context, (double)work.first / all, (double)work.end / all, tasks,
                                vh_workers(context, tasks) > 1 ? advance_together : advance_alone,
                                &work));
    }
    return VH_OK;
}
