#include "io/voxel_file.h"

#include <nifti2_io.h>
#include <stdlib.h>

static vh_status read_into(vh_voxel_file *file, void *to, int64_t bytes) {
    vh_input *input = &file->input;
    if (input->position < file->start)
        VH_TRY(vh_input_skip_to(input, file->start));
    VH_TRY(vh_input_read(input, to, bytes));
    if (input->position < file->start + file->bytes)
        return VH_OK;
    VH_TRY(vh_input_skip_to(input, file->end));
    return vh_input_finish(input);
}

vh_status vh_voxel_file_read(vh_voxel_file *file, int64_t bytes, vh_block **out) {
    vh_block *block;
    VH_TRY(vh_block_take(file->input.context, VH_MEMORY_HOST, bytes, &block));
    const vh_status status = read_into(file, block->data, bytes);
    if (status == VH_OK)
        *out = block;
    else
        vh_block_give_back(block);
    return status;
}

static bool is_zeros_and_ones(const vh_image *image) {
    const uint8_t *voxels = image->data;
    const int64_t count = vh_image_count(image);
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
    if (file->swaps)
        nifti_swap_Nbytes(vh_image_count(image), file->stored.type->bytes, stored->data);
    if (file->converts) {
        file->stored.data = stored->data;
        const vh_status status = vh_convert(context, file->name, &file->stored, image);
        vh_block_give_back(stored);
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
