#include "engine/box.h"

vh_work_box vh_whole_work_box(const vh_job *job) {
    return (vh_work_box){
        .job = *job, .faces = VH_FACES(0) | VH_FACES(1) | VH_FACES(2), .is_whole = true};
}

vh_status vh_find_work_box(const vh_job *job, const vh_bits *bits, const int64_t margin[3],
                           vh_work_box *box) {
    const int64_t size[3] = {bits->nx, bits->ny, bits->nz};
    int64_t length[3] = {1, 1, 1};
    vh_box set;
    VH_TRY(job->backend->bounding_box(job->context, bits, &set));
    *box = (vh_work_box){.job = *job};
    for (int axis = 0; set.last[0] >= 0 && axis < 3; axis++) {
        const int64_t end = vh_min(set.last[axis] + margin[axis] + 1, size[axis]);
        box->first[axis] = vh_max(set.first[axis] - margin[axis], 0);
        length[axis] = end - box->first[axis];
        box->faces |= (box->first[axis] == 0 ? VH_FACE(axis, 0) : 0) |
                      (end == size[axis] ? VH_FACE(axis, 1) : 0);
    }
    box->job.in = (vh_volume){.nx = length[0], .ny = length[1], .nz = length[2]};
    if (vh_divide_up(length[0], 64) * length[1] * length[2] > vh_bits_word_count(bits) * 2 / 3)
        *box = vh_whole_work_box(job);
    return VH_OK;
}

vh_status vh_find_component_box(const vh_job *job, const vh_bits *bits, int64_t margin,
                                vh_work_box *box) {
    if (job->backend->memory == VH_MEMORY_HOST)
        return vh_find_work_box(job, bits, (const int64_t[]){margin, margin, margin}, box);
    *box = vh_whole_work_box(job);
    return VH_OK;
}

vh_status vh_enter_box(const vh_work_box *box, vh_bits *bits) {
    if (box->is_whole)
        return VH_OK;
    const vh_bits whole = *bits;
    VH_TRY(vh_job_bits(&box->job, bits));
    return vh_job_crop_bits(&box->job, &whole, box->first, bits);
}

vh_status vh_leave_box(const vh_job *job, const vh_work_box *box, vh_bits *bits) {
    if (box->is_whole)
        return VH_OK;
    const vh_bits part = *bits;
    VH_TRY(vh_job_bits(job, bits));
    return vh_paste_box(box, &part, bits);
}

vh_status vh_paste_box(const vh_work_box *box, const vh_bits *bits, const vh_bits *out) {
    const int64_t origin[3] = {-box->first[0], -box->first[1], -box->first[2]};
    return vh_job_crop_bits(&box->job, bits, origin, out);
}
