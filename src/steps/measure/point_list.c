#include "steps/measure/point_list.h"

#include "core/memory.h"

vh_status vh_list_voxels(const vh_job *job, const vh_bits *bits, vh_point_list *list) {
    vh_context *context = job->context;
    uint64_t *words = bits->words;
    if (job->backend->memory != VH_MEMORY_HOST) {
        VH_TRY(vh_scratch(context, VH_MEMORY_HOST, vh_bits_bytes(bits), &words));
        VH_TRY(vh_memory_copy(context, words, VH_MEMORY_HOST, bits->words, job->backend->memory,
                              vh_bits_bytes(bits)));
    }
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, list->count * sizeof *list->points, &list->points));
    vh_position *next = list->points;
    for (int64_t index = 0, count = vh_bits_word_count(bits); index < count; index++) {
        for (uint64_t left = words[index]; left; left &= left - 1) {
            const int64_t x = index % bits->row_words * 64 + VH_LOWEST_BIT(left);
            const int64_t y = index / bits->row_words % bits->ny,
                          z = index / bits->row_words / bits->ny;
            *next++ = (vh_position){{(double)x, (double)y, (double)z}};
        }
    }
    return VH_OK;
}
