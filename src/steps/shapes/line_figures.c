#include "steps/shapes/line_figures.h"

#include "core/geometry.h"
#include "core/memory.h"
#include "engine/options.h"

static void set_products(const vh_geometry *geometry, const double spacing[3], double unit,
                         vh_line_measures *work) {
    for (int a = 0; a < 3; a++)
        for (int b = 0; b < 3; b++)
            work->products[vh_index_axis(geometry, a)][vh_index_axis(geometry, b)] =
                spacing[a] / unit * (spacing[b] / unit) *
                (a == b ? 1 : vh_axis_cosine(geometry, a, b));
}

static void set_ways(const vh_geometry *geometry, vh_line_measures *work) {
    const vh_bits *bits = &work->skeleton;
    const int64_t size[3] = {bits->nx, bits->ny, bits->nz};
    const int64_t strides[3] = {1, 64 * bits->row_words, 64 * bits->row_words * bits->ny};
    for (int number = 0; number < VH_CUBE; number++) {
        vh_way *way = &work->ways[number];
        bool is_open = number != VH_CUBE_CENTRE;
        double offset[3];
        for (int axis = 0; axis < 3; axis++) {
            const int by = vh_cube_offset(number, axis), index = vh_index_axis(geometry, axis);
            is_open &= by == 0 || size[axis] > 1;
            way->step += by * strides[axis];
            way->offset[index] = (int8_t)by;
            offset[index] = by;
        }
        way->step = is_open ? way->step : 0;
        way->length = (int32_t)vh_line_length(work, offset);
        work->shortest = is_open && way->length < work->shortest ? way->length : work->shortest;
        work->open |= (uint32_t)is_open << number;
    }
}

vh_status vh_measure_lines(const vh_job *job, const vh_bits *skeleton, const double spacing[3],
                           vh_line_figures *figures) {
    vh_context *context = job->context;
    const vh_memory memory = job->backend->memory;
    const vh_volume shape = {.nx = skeleton->nx, .ny = skeleton->ny, .nz = skeleton->nz};
    const double unit = fmax(spacing[0], fmax(spacing[1], spacing[2])) / VH_LINE_UNITS;
    vh_line_measures work = {.skeleton = *skeleton, .shortest = INT32_MAX};
    set_products(&job->image->geometry, spacing, unit, &work);
    set_ways(&job->image->geometry, &work);
    VH_TRY(vh_scratch_bits(context, memory, &shape, &work.lines));
    VH_TRY(vh_job_counters(job, VH_LINE_TOTALS, &work.totals));
    VH_TRY(VH_FOR_ITEMS(job, find_lines, &work, vh_bits_word_count(skeleton)));
    VH_TRY(VH_FOR_ITEMS(job, measure_lines, &work, vh_bits_word_count(skeleton)));
    uint64_t totals[VH_LINE_TOTALS];
    VH_TRY(vh_memory_copy(context, totals, VH_MEMORY_HOST, work.totals, memory, sizeof totals));
    figures->length_mm = (double)totals[VH_LINE_LENGTH] * unit;
    figures->ends = (int64_t)totals[VH_LINE_ENDS];

    vh_components branches;
    VH_TRY(job->backend->find_components(context, &work.lines, vh_connectivity_of(26), &branches));
    return job->backend->number_components(context, &branches, &figures->branches);
}
