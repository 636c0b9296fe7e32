#include "engine/job.h"

#include "core/memory.h"

static int64_t volume_of(const vh_job *job, const vh_image *image) {
    return image->size[3] == 1 ? 0 : job->volume;
}

vh_volume vh_job_volume(const vh_job *job, const vh_image *image) {
    return vh_image_volume(image, volume_of(job, image));
}

vh_status vh_job_value(const vh_job *job, const vh_image *image, const int64_t voxel[3],
                       double *value) {
    const int64_t index[4] = {voxel[0], voxel[1], voxel[2], volume_of(job, image)};
    return vh_image_value(job->context, image, index, value);
}

vh_status vh_job_bits(const vh_job *job, vh_bits *bits) {
    return vh_scratch_bits(job->context, job->backend->memory, &job->in, bits);
}

vh_status vh_job_bits_like(const vh_job *job, const vh_bits *like, vh_bits *bits) {
    const vh_volume shape = {.nx = like->nx, .ny = like->ny, .nz = like->nz};
    return vh_scratch_bits(job->context, job->backend->memory, &shape, bits);
}

vh_status vh_job_empty_bits(const vh_job *job, const vh_volume *like, vh_bits *bits) {
    VH_TRY(vh_scratch_bits(job->context, job->backend->memory, like, bits));
    return job->backend->logic(job->context, &(vh_logic){.kind = VH_LOGIC_EMPTY}, bits);
}

vh_status vh_job_counters(const vh_job *job, int64_t count, uint64_t **counters) {
    vh_bits zeros;
    VH_TRY(vh_job_empty_bits(job, &(vh_volume){.nx = 64 * count, .ny = 1, .nz = 1}, &zeros));
    *counters = zeros.words;
    return VH_OK;
}

vh_status vh_job_select(const vh_job *job, vh_interval interval, const vh_bits *within,
                        vh_bits *bits) {
    VH_TRY(vh_job_bits(job, bits));
    return job->backend->select(job->context, &job->in, vh_selection_of(job->in.type, interval),
                                within, bits);
}

vh_status vh_job_non_zero(const vh_job *job, const vh_volume *volume, vh_bits *bits) {
    VH_TRY(vh_job_bits(job, bits));
    return job->backend->select_non_zero(job->context, volume, bits, NULL);
}

vh_status vh_job_combine(const vh_job *job, const vh_bits *bits, vh_logic_kind kind,
                         const vh_bits *other) {
    const vh_logic logic = {.kind = kind, .a = *bits, .b = other ? *other : *bits};
    return job->backend->logic(job->context, &logic, bits);
}

vh_status vh_job_combined(const vh_job *job, vh_bits *bits, vh_logic_kind kind,
                          const vh_bits *other) {
    const vh_logic logic = {.kind = kind, .a = *bits, .b = other ? *other : *bits};
    VH_TRY(vh_job_bits_like(job, bits, bits));
    return job->backend->logic(job->context, &logic, bits);
}

vh_status vh_job_copy_bits(const vh_job *job, const vh_bits *bits, const vh_bits *out) {
    const vh_logic itself = {.kind = VH_LOGIC_OR, .a = *bits, .b = *bits};
    return job->backend->logic(job->context, &itself, out);
}

vh_status vh_job_crop_bits(const vh_job *job, const vh_bits *bits, const int64_t origin[3],
                           const vh_bits *out) {
    const vh_logic crop = {
        .kind = VH_LOGIC_CROP, .a = *bits, .origin = {origin[0], origin[1], origin[2]}};
    return job->backend->logic(job->context, &crop, out);
}

vh_status vh_job_move_voxels(const vh_job *job) {
    if (job->out.data == job->in.data)
        return VH_OK;
    return job->backend->reindex(job->context, &job->in, &job->plan->grid.map, 0, &job->out);
}

vh_status vh_job_report_non_zero(const vh_job *job) {
    vh_bits set;
    int64_t count;
    VH_TRY(vh_job_bits(job, &set));
    VH_TRY(job->backend->select(job->context, &job->out,
                                vh_selection_of(job->out.type, vh_interval_above(0)), NULL, &set));
    VH_TRY(job->backend->count(job->context, &set, &count));
    vh_report_add(job->context, "voxels", (double)count);
    return VH_OK;
}

/* A result of one volume takes over the memory of the bits, which saves a copy. */
static vh_status pack_result(const vh_job *job, const vh_bits *bits) {
    vh_image *result = job->packed_result;
    if (job->volumes == 1 && vh_scratch_exchange(job->context, bits->words, result->block)) {
        result->data = bits->words;
        return VH_OK;
    }
    const vh_bits packed = vh_packed_bits(&job->out);
    return vh_job_copy_bits(job, bits, &packed);
}

vh_status vh_job_write_mask(const vh_job *job, const vh_bits *bits) {
    int64_t count;
    if (job->packed_result) {
        VH_TRY(pack_result(job, bits));
        VH_TRY(job->backend->count(job->context, bits, &count));
    } else {
        VH_TRY(job->backend->expand(job->context, bits, &job->out, &count));
    }
    vh_report_add(job->context, "voxels", (double)count);
    return VH_OK;
}

bool vh_job_is_empty(const vh_job *job) {
    return job->context->results[0].values[job->volume] == 0;
}

vh_status vh_job_loses_digits(const vh_job *job, const vh_bits *within, bool *loses) {
    *loses = false;
    if (job->in.type != VH_INT32 || job->out.type != VH_FLOAT32)
        return VH_OK;
    vh_value_range range;
    VH_TRY(job->backend->value_range(job->context, &job->in, within, &range));
    *loses =
        range.finite_count > 0 && vh_max(-(int64_t)range.least, range.greatest) > VH_WHOLE_FLOATS;
    return VH_OK;
}

void vh_note_lost_digits(vh_context *context) {
    vh_note_step(context, "the result is float32, which loses digits of values beyond %d",
                 VH_WHOLE_FLOATS);
}

vh_status vh_job_note_lost_digits(const vh_job *job) {
    bool loses = false;
    if (job->context->note)
        VH_TRY(vh_job_loses_digits(job, NULL, &loses));
    if (loses)
        vh_note_lost_digits(job->context);
    return VH_OK;
}

vh_status vh_job_check_outside(const vh_job *job, const vh_bits *within, double outside) {
    bool loses;
    VH_TRY(vh_job_loses_digits(job, within, &loses));
    if (loses)
        return vh_fail(job->context, VH_ERROR_DATA,
                       "--outside %g makes the result float32, which would change the values "
                       "beyond %d; give a whole number that int32 holds",
                       outside, VH_WHOLE_FLOATS);
    return VH_OK;
}

vh_status vh_job_bounding_box(const vh_job *job, const vh_image *mask, vh_box *box) {
    *box = (vh_box)VH_EMPTY_BOX;
    vh_job one = *job;
    for (one.volume = 0; one.volume < (mask ? mask : job->image)->size[3]; one.volume++) {
        const vh_block *mark = job->context->scratch;
        one.in = vh_job_volume(&one, job->image);
        vh_bits storage;
        const vh_bits *bits = &storage;
        VH_TRY(mask ? vh_job_mask(&one, mask, &storage, &bits)
                    : vh_job_non_zero(&one, &one.in, &storage));
        vh_box found;
        VH_TRY(job->backend->bounding_box(job->context, bits, &found));
        *box = vh_box_join(*box, found);
        vh_scratch_release(job->context, mark);
    }
    return VH_OK;
}
