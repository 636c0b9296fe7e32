#include "io/dicom/values.h"

#include "core/parallel.h"
#include "core/unrounded.h"
#include "io/dicom/catalogue.h"
#include "io/dicom/decode.h"

#include <stdlib.h>

typedef struct assembly {
    vh_dicom_slice *slices;
    int64_t count, pixels; /* slices, and pixels in each */
    int bytes;             /* for each sample in `stored`, which has room for the widest type */
    bool has_slopes;       /* some slope of the stack is not 0 */
    vh_block *stored;
    vh_image *image;
    int64_t slices_per_task;
    vh_dicom_decoder *decoders;
    atomic_bool has_failed;
} assembly;

static void *samples_of(const assembly *work, int64_t slice) {
    return (char *)work->stored->data + slice * work->pixels * work->bytes;
}

/* PET gives an empty slice a slope of 0. If all have that, it was only not filled in. */
static vh_stored_values values_of(const assembly *work, int64_t slice) {
    const vh_dicom_frame *frame = work->slices[slice].frame;
    return (vh_stored_values){samples_of(work, slice), vh_dicom_sample_type(frame->file), 0,
                              work->has_slopes ? frame->slope : 1, frame->intercept};
}

static bool is_whole(double number) {
    return number == trunc(number) && fabs(number) <= INT32_MAX;
}

static bool is_16_bits_with_whole_scaling(const vh_dicom_frame *frame) {
    return vh_dicom_sample_bytes(frame->file) == 2 && is_whole(frame->slope) &&
           is_whole(frame->intercept);
}

vh_type vh_dicom_likely_type(const vh_dicom_stack *stack) {
    vh_type type = vh_datatype_storing(vh_dicom_sample_type(stack->frames[0]->file))->working;
    for (int64_t at = 0; at < stack->frame_count && type != VH_FLOAT32; at++) {
        const vh_dicom_frame *frame = stack->frames[at];
        if (frame->slope != 1 || frame->intercept != 0)
            type = is_16_bits_with_whole_scaling(frame) ? VH_INT16 : VH_FLOAT32;
    }
    return type;
}

static void find_range(const uint16_t *samples, int64_t count, vh_dicom_slice *slice) {
    const int bias = vh_dicom_sample_type(slice->frame->file) == VH_STORED_UINT16 ? 32768 : 0;
    int16_t least = INT16_MAX, greatest = INT16_MIN;
    for (int64_t at = 0; at < count; at++) {
        const int16_t sample = (int16_t)(samples[at] - bias);
        least = (int16_t)(sample < least ? sample : least);
        greatest = (int16_t)(sample > greatest ? sample : greatest);
    }
    slice->least = least + bias;
    slice->greatest = greatest + bias;
}

static void decode_slices(void *shared, int64_t task, int worker) {
    assembly *work = shared;
    const int64_t end = vh_min(work->count, (task + 1) * work->slices_per_task);
    for (int64_t at = task * work->slices_per_task; at < end && !work->has_failed; at++) {
        vh_dicom_slice *slice = &work->slices[at];
        if (!vh_dicom_decode(&work->decoders[worker], slice->frame, slice->channel,
                             samples_of(work, at)))
            work->has_failed = true;
        else if (is_16_bits_with_whole_scaling(slice->frame))
            find_range(samples_of(work, at), work->pixels, slice);
    }
}

/* A deflated file is inflated whole, so one thread takes all its frames. */
static vh_status decode_all(vh_context *context, assembly *work) {
    const vh_dicom_file *file = work->slices[0].frame->file;
    work->slices_per_task = file->pixels.codec == VH_DICOM_DEFLATED ? file->frame_count : 1;
    const int64_t tasks = vh_divide_up(work->count, work->slices_per_task);
    const int workers = vh_workers(context, tasks);
    work->decoders = calloc(workers, sizeof *work->decoders);
    if (!work->decoders)
        return vh_fail_memory(context);
    vh_status status = vh_parallel(context, tasks, decode_slices, work);
    for (vh_dicom_decoder *decoder = work->decoders; decoder < work->decoders + workers;
         decoder++) {
        if (status == VH_OK && decoder->failure.path)
            status = vh_dicom_refuse_file(context, &decoder->failure);
        vh_dicom_decoder_free(decoder);
    }
    free(work->decoders);
    return status;
}

/* Returns int16 or uint16 if the values are whole and fit, and otherwise float32. */
static vh_type find_16_bit_type(const assembly *work) {
    double least = INFINITY, greatest = -INFINITY;
    for (int64_t at = 0; at < work->count; at++) {
        const vh_dicom_slice *slice = &work->slices[at];
        if (!is_16_bits_with_whole_scaling(slice->frame))
            return VH_FLOAT32;
        const vh_stored_values values = values_of(work, at);
        const double one_end = slice->least * values.slope + values.intercept;
        const double other_end = slice->greatest * values.slope + values.intercept;
        least = fmin(least, fmin(one_end, other_end));
        greatest = fmax(greatest, fmax(one_end, other_end));
    }
    if (least >= INT16_MIN && greatest <= INT16_MAX)
        return VH_INT16;
    return least >= 0 && greatest <= UINT16_MAX ? VH_UINT16 : VH_FLOAT32;
}

/* The results fit 16 bits, so wrapping on the way does no harm. */
static void rescale_in_place(void *shared, int64_t slice, int worker) {
    const assembly *work = shared;
    const vh_stored_values values = values_of(work, slice);
    const uint32_t slope = (uint16_t)(int32_t)values.slope;
    const uint32_t intercept = (uint16_t)(int32_t)values.intercept;
    for (uint16_t *at = samples_of(work, slice), *end = at + work->pixels; at < end; at++)
        *at = (uint16_t)(*at * slope + intercept);
}

static void rescale_to_float(void *shared, int64_t slice, int worker) {
    const assembly *work = shared;
    const vh_stored_values stored = values_of(work, slice);
    float *to = (float *)work->image->data + slice * work->pixels;
    double values[VH_VALUE_BLOCK];
    for (int64_t first = 0; first < work->pixels; first += VH_VALUE_BLOCK) {
        const int count = (int)vh_min(VH_VALUE_BLOCK, work->pixels - first);
        vh_stored_load(&stored, first, count, values);
        for (int at = 0; at < count; at++)
            to[first + at] = vh_round_to_float(values[at]);
    }
}

static bool are_scaled_alike(const assembly *work) {
    const vh_stored_values first = values_of(work, 0);
    for (int64_t at = 1; at < work->count; at++) {
        const vh_stored_values other = values_of(work, at);
        if (other.type != first.type || other.slope != first.slope ||
            other.intercept != first.intercept)
            return false;
    }
    return true;
}

static vh_block *take_block(assembly *work) {
    vh_block *block = work->stored;
    work->stored = NULL;
    return block;
}

static vh_status use_in_place(assembly *work, vh_type type) {
    work->image->type = type;
    work->image->block = take_block(work);
    work->image->data = work->image->block->data;
    return VH_OK;
}

static vh_status rescale(const vh_reading *reading, assembly *work) {
    vh_context *context = reading->context;
    const vh_stored_values first = values_of(work, 0);
    vh_stored_voxels stored = {.type = vh_datatype_storing(first.type),
                               .slope = first.slope,
                               .intercept = first.intercept,
                               .labels = reading->options.labels};
    const bool are_alike = are_scaled_alike(work);
    if (are_alike && stored.type->is_working && !vh_stored_is_scaled(&first))
        return use_in_place(work, stored.type->working);
    const vh_type type = find_16_bit_type(work);
    if (type != VH_FLOAT32) {
        VH_TRY(vh_parallel(context, work->count, rescale_in_place, work));
        return use_in_place(work, type);
    }
    if (are_alike) {
        const vh_status status =
            vh_convert(context, reading->path, &stored, take_block(work), work->image);
        return status == VH_ERROR_DATA ? VH_ERROR_FILE : status;
    }
    work->image->type = VH_FLOAT32;
    VH_TRY(vh_image_allocate(context, work->image, VH_MEMORY_HOST));
    return vh_parallel(context, work->count, rescale_to_float, work);
}

vh_status vh_dicom_read_values(const vh_reading *reading, const vh_dicom_stack *stack,
                               vh_dicom_slice *slices, vh_image *image) {
    assembly work = {.slices = slices,
                     .count = image->size[2] * image->size[3],
                     .pixels = image->size[0] * image->size[1],
                     .image = image};
    for (int64_t at = 0; at < work.count; at++)
        work.bytes = (int)vh_max(work.bytes, vh_dicom_sample_bytes(slices[at].frame->file));
    for (int64_t at = 0; at < stack->frame_count; at++)
        work.has_slopes |= stack->frames[at]->slope != 0;
    /* A false size is damage, and must not pass for a lack of memory. */
    vh_dicom_decoder checker = {0};
    if (!vh_dicom_check_frame(&checker, slices[0].frame))
        return vh_dicom_refuse_file(reading->context, &checker.failure);
    VH_TRY(vh_block_acquire(reading->context, VH_MEMORY_HOST,
                            vh_image_voxel_count(image) * work.bytes, &work.stored));
    vh_status status = decode_all(reading->context, &work);
    if (status == VH_OK)
        status = rescale(reading, &work);
    if (work.stored)
        vh_block_release(work.stored);
    return status;
}
