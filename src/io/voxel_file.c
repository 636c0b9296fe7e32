#include "io/voxel_file.h"

#include <inttypes.h>
#include <nifti2_io.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

/* Scans deflate to a tenth at best. */
enum { SUSPECT_DEFLATE_RATIO = 100 };

static bool could_be_held(int64_t bytes) {
    void *probe = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return probe != MAP_FAILED && munmap(probe, bytes) == 0;
}

/* In pieces, a gzip bomb would fill memory or the disk for as long as it could, whereas whole it is
 * refused at once. The layout of float128 is told from all the values. */
bool vh_voxel_file_has_pieces(const vh_voxel_file *file) {
    const bool suspect = file->bytes / SUSPECT_DEFLATE_RATIO > file->input.file_bytes;
    return file->stored.type->code != DT_FLOAT128 && !vh_checks_colours(&file->stored) &&
           (!suspect || could_be_held(file->bytes));
}

static vh_status check_rest(vh_voxel_file *file) {
    vh_input *input = &file->input;
    VH_TRY(vh_input_skip_to(input, file->end));
    VH_TRY(vh_input_finish(input));
    file->surplus = input->position - file->end;
    if (file->surplus > 0 && file->anomaly)
        return vh_fail_file(input->context, file->name,
                            "the header is damaged (%s, and %" PRId64
                            " bytes are left over); export the image again",
                            file->anomaly, file->surplus);
    if (file->surplus <= 0 || file->surplus % file->slice_bytes != 0)
        return VH_OK;
    char other_way[128] = "";
    if (!input->is_declared)
        snprintf(other_way, sizeof other_way,
                 ", or if the header is right, cut them off with `truncate -s %" PRId64 "`%s",
                 file->end, input->gzip ? " after gunzip" : "");
    return vh_fail_file(input->context, input->path,
                        "%" PRId64 " bytes follow the voxels, as many as whole slices have, so "
                        "the header's sizes or datatype may be wrong; export the image again%s",
                        file->surplus, other_way);
}

vh_status vh_voxel_file_start_inflating(vh_voxel_file *file) {
    vh_input *input = &file->input;
    const vh_chunking chunking = vh_input_chunking(input, input->context->threads, file->end);
    return vh_input_inflate_in_parallel(input, &chunking);
}

static vh_status read_into(vh_voxel_file *file, void *to, int64_t bytes) {
    vh_input *input = &file->input;
    VH_TRY(vh_voxel_file_start_inflating(file));
    if (input->position < file->start)
        VH_TRY(vh_input_skip_to(input, file->start));
    VH_TRY(vh_input_read(input, to, bytes));
    return input->position < file->start + file->bytes ? VH_OK : check_rest(file);
}

vh_status vh_voxel_file_read(vh_voxel_file *file, int64_t bytes, vh_block **out) {
    vh_block *block;
    VH_TRY(vh_block_acquire(file->input.context, VH_MEMORY_HOST, bytes, &block));
    const vh_status status = read_into(file, block->data, bytes);
    if (status == VH_OK)
        *out = block;
    else
        vh_block_release(block);
    return status;
}

static bool is_zeros_and_ones(const vh_image *image) {
    const uint8_t *voxels = image->data;
    const int64_t count = vh_image_voxel_count(image);
    uint8_t bits = 0;
    for (int64_t at = 0; at < count; at++)
        bits |= voxels[at];
    return bits <= 1;
}

/* Other tools copy a header onto different voxels, so the intent alone is not believed. */
vh_content vh_voxel_file_content(const vh_voxel_file *file, const vh_image *image) {
    if (file->says_labels && image->type != VH_FLOAT32)
        return VH_CONTENT_LABELS;
    if (file->says_mask && image->type == VH_UINT8 && (!image->data || is_zeros_and_ones(image)))
        return VH_CONTENT_MASK;
    return VH_CONTENT_VALUES;
}

vh_status vh_voxel_file_decode(vh_context *context, vh_voxel_file *file, vh_block *stored,
                               vh_image *image) {
    const int64_t bytes = vh_image_voxel_count(image) * file->stored.type->bytes;
    file->decoded += bytes;
    if (file->decoded == file->bytes && file->surplus > 0)
        vh_note(context, "%s: %" PRId64 " bytes after the voxels are ignored", file->name,
                file->surplus);
    if (file->swaps)
        nifti_swap_Nbytes(vh_image_voxel_count(image), file->stored.type->bytes, stored->data);
    if (file->converts) {
        const vh_status status = vh_convert(context, file->name, &file->stored, stored, image);
        if (status == VH_ERROR_DATA)
            return bytes == file->bytes ? VH_ERROR_FILE : VH_RETRY_WHOLE;
        VH_TRY(status);
    } else {
        image->block = stored;
        image->data = stored->data;
    }
    image->content = vh_voxel_file_content(file, image);
    return VH_OK;
}

vh_status vh_voxel_file_read_all(vh_voxel_file *file, vh_image *image) {
    vh_block *stored;
    VH_TRY(vh_voxel_file_read(file, file->bytes, &stored));
    return vh_voxel_file_decode(file->input.context, file, stored, image);
}

void vh_voxel_file_close(vh_voxel_file *file) {
    if (file)
        vh_input_close(&file->input);
    free(file);
}
