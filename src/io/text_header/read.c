/* Makes an image of a layout, and finds its voxels. */
#include "io/text_header/layout.h"

#include "core/parallel.h"
#include "io/text_header/data_file.h"
#include "io/text_header/strided.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct sizes {
    int64_t image[4];   /* with all volumes */
    int64_t strides[3]; /* in the file, in voxels */
    int64_t count;
    bool is_interleaved;
} sizes;

static bool is_text(const vh_layout *layout) {
    return layout->encoding == VH_DATA_TEXT || layout->encoding == VH_DATA_HEX;
}

static bool is_compressed(const vh_layout *layout) {
    return layout->encoding == VH_DATA_DEFLATE || layout->encoding == VH_DATA_BZIP2;
}

static vh_status find_sizes(const vh_reading *reading, const vh_layout *layout, sizes *found) {
    *found = (sizes){.image = {1, 1, 1, 1}, .count = 1};
    int in_space = 0, of_volumes = 0;
    for (const vh_file_axis *axis = layout->axes; axis < layout->axes + layout->rank; axis++) {
        if (axis->size > VH_MAX_VOXELS / found->count)
            return vh_fail_file(reading->context, reading->path,
                                "the header claims over 2^48 voxels: it is damaged; export the "
                                "image again");
        if (axis->is_volumes) {
            found->image[3] *= axis->size;
            of_volumes += axis->size > 1;
        } else if (in_space < 3) {
            found->is_interleaved |= of_volumes > 0 && axis->size > 1;
            found->strides[in_space] = found->count;
            found->image[in_space++] = axis->size;
        } else if (axis->size > 1) {
            return vh_fail_file(reading->context, reading->path,
                                "more than three axes have a direction in space; export each "
                                "volume as an image of its own");
        }
        found->count *= axis->size;
    }
    if (of_volumes > 1)
        vh_note(reading->context,
                "%s: its %d axes that are not in space are read as one of %" PRId64
                " volumes, with the first varying fastest",
                reading->path, of_volumes, found->image[3]);
    return VH_OK;
}

static vh_status make_grid(vh_reading *reading, const vh_layout *layout, const sizes *all) {
    static const char *const encodings[] = {[VH_DATA_RAW] = "",
                                            [VH_DATA_DEFLATE] = ", compressed",
                                            [VH_DATA_BZIP2] = ", bzip2",
                                            [VH_DATA_TEXT] = ", text",
                                            [VH_DATA_HEX] = ", hex"};
    const vh_stored_voxels *stored = &layout->stored;
    VH_TRY(vh_check_volume(reading, all->image[3]));
    VH_TRY(vh_image_create_grid(reading->context, stored->type->working,
                                reading->options.volume == VH_ALL_VOLUMES ? 4 : 3, all->image,
                                &reading->image));
    snprintf(reading->image->format, sizeof reading->image->format, "%s%s%s%s, %s%s",
             layout->format, layout->data_name.length ? ", detached" : "",
             encodings[layout->encoding], layout->is_big_endian ? ", big-endian" : "",
             stored->type->name, stored->slope != 1 || stored->intercept != 0 ? ", scaled" : "");
    return vh_place_layout(reading, layout);
}

static vh_status open_data(vh_reading *reading, const vh_layout *layout, vh_voxel_file *file) {
    if (layout->data_name.length == 0) {
        file->input = vh_input_take(reading->input);
        return VH_OK;
    }
    VH_TRY(vh_find_data_file(reading->context, reading->path, layout->data_name, file->path));
    vh_input opened;
    VH_TRY(vh_input_open_plain(reading->context, file->path, &opened));
    file->input = opened;
    return vh_input_check_current(reading->input);
}

static vh_status skip_lines(vh_input *input, int64_t lines) {
    while (lines > 0) {
        char piece[4096];
        int64_t got, used = 0;
        VH_TRY(vh_input_read_some(input, piece, sizeof piece, &got));
        if (got == 0 || input->position > VH_MAX_UNUSED_BYTES)
            return vh_fail_file(input->context, input->path,
                                "it lacks the lines that the header skips: it is truncated or "
                                "damaged; copy or download it again");
        while (used < got && lines > 0)
            lines -= piece[used++] == '\n';
        input->position -= got - used;
    }
    return VH_OK;
}

/* Refuses absurd sizes before any memory is reserved for them. */
static vh_status check_length(const vh_input *input, const vh_layout *layout, int64_t count) {
    static const double bytes_per_byte[] = {[VH_DATA_RAW] = 1,
                                            [VH_DATA_DEFLATE] = VH_MAX_DEFLATE_RATIO,
                                            [VH_DATA_BZIP2] = VH_MAX_BZIP2_RATIO,
                                            [VH_DATA_TEXT] = 1,
                                            [VH_DATA_HEX] = 0.5};
    const int64_t left = vh_max(0, input->file_bytes - input->position);
    const int64_t each = layout->encoding == VH_DATA_TEXT ? 1 : layout->stored.type->bytes;
    if ((double)(layout->skipped_bytes + count * each) >
        (double)left * bytes_per_byte[layout->encoding])
        return vh_fail_file(input->context, input->path,
                            "the header claims %" PRId64
                            " voxels of %s, but there are only %" PRId64
                            " bytes of data: the file is truncated or damaged; copy or download "
                            "it again",
                            count, layout->stored.type->name, left);
    if (is_compressed(layout) && layout->skipped_bytes > VH_MAX_UNUSED_BYTES)
        return vh_fail_file(
            input->context, input->path,
            "the header skips over %d MiB of compressed data; export the image again",
            VH_MAX_UNUSED_BYTES >> 20);
    return VH_OK;
}

/* Sets the file's `start`, `bytes` and `end` to those of all volumes. Where compressed voxels are
 * the last bytes, they can only be found by decompressing everything once. */
static vh_status find_voxels(const vh_layout *layout, int64_t count, bool may_decompress,
                             vh_voxel_file *file) {
    vh_input *input = &file->input;
    VH_TRY(vh_input_skip_to(input, layout->data_start));
    VH_TRY(skip_lines(input, layout->skipped_lines));
    VH_TRY(check_length(input, layout, count));
    const int64_t stream = input->position;
    const vh_compression compression = layout->encoding == VH_DATA_BZIP2 ? VH_BZIP2 : VH_DEFLATE;
    if (is_compressed(layout))
        VH_TRY(vh_input_decompress_from(input, stream, compression));
    file->bytes = count * layout->stored.type->bytes;
    file->start = input->position + layout->skipped_bytes;
    if (layout->is_at_end && !is_compressed(layout)) {
        file->start = input->file_bytes - file->bytes;
    } else if (layout->is_at_end && may_decompress) {
        VH_TRY(vh_input_skip_to(input, file->bytes));
        VH_TRY(vh_input_finish(input));
        file->start = input->position - file->bytes;
        VH_TRY(vh_input_decompress_from(input, stream, compression));
    }
    file->end = file->start + file->bytes;
    return VH_OK;
}

static vh_status read_stored(const vh_layout *layout, int64_t count, vh_voxel_file *file,
                             vh_block **out) {
    if (!is_text(layout))
        return vh_voxel_file_read(file, file->bytes, out);
    VH_TRY(vh_input_skip_to(&file->input, file->start));
    VH_TRY(vh_block_acquire(file->input.context, VH_MEMORY_HOST, file->bytes, out));
    return vh_read_text_voxels(&file->input, layout, count, (*out)->data);
}

typedef struct gathering {
    const vh_layout *layout;
    const sizes *all;
    int64_t first_volume;
    const char *from;
    char *to;
} gathering;

/* In voxels from the file's first. */
static int64_t volume_start(const vh_layout *layout, int64_t volume) {
    int64_t start = 0, stride = 1;
    for (const vh_file_axis *axis = layout->axes; axis < layout->axes + layout->rank; axis++) {
        if (axis->is_volumes) {
            start += volume % axis->size * stride;
            volume /= axis->size;
        }
        stride *= axis->size;
    }
    return start;
}

static void gather_slice(void *shared, int64_t slice, int worker) {
    const gathering *job = shared;
    const int64_t *size = job->all->image, *strides = job->all->strides;
    const int64_t start = volume_start(job->layout, job->first_volume + slice / size[2]) +
                          slice % size[2] * strides[2];
    const int bytes = job->layout->stored.type->bytes;
    for (int64_t j = 0; j < size[1]; j++)
        vh_copy_strided(job->to + (slice * size[1] + j) * size[0] * bytes, 1,
                        job->from + (start + j * strides[1]) * bytes, strides[0], size[0], bytes);
}

/* Replaces the file's voxels with those of the image, one volume after another. */
static vh_status gather(const vh_reading *reading, const vh_layout *layout, const sizes *all,
                        int64_t bytes, vh_block **voxels) {
    vh_block *stored = *voxels, *gathered;
    VH_TRY(vh_block_acquire(reading->context, VH_MEMORY_HOST, bytes, &gathered));
    *voxels = gathered;
    gathering job = {layout, all, vh_max(reading->options.volume, 0), stored->data, gathered->data};
    const vh_status status =
        vh_parallel(reading->context, all->image[2] * reading->image->size[3], gather_slice, &job);
    vh_block_release(stored);
    return status;
}

static vh_status read_whole(const vh_reading *reading, const vh_layout *layout, const sizes *all,
                            vh_voxel_file *file) {
    vh_block *voxels = NULL;
    vh_status status = read_stored(layout, all->count, file, &voxels);
    file->bytes = vh_image_voxel_count(reading->image) * layout->stored.type->bytes;
    if (status == VH_OK && all->image[3] > 1)
        status = gather(reading, layout, all, file->bytes, &voxels);
    if (status == VH_OK)
        return vh_voxel_file_decode(reading->context, file, voxels, reading->image);
    if (voxels)
        vh_block_release(voxels);
    return status;
}

vh_status vh_read_layout(vh_reading *reading, vh_layout *layout) {
    const vh_datatype *type = layout->stored.type;
    layout->stored.labels = reading->options.labels;
    layout->is_big_endian &= type->bytes > 1 && layout->encoding != VH_DATA_TEXT;
    sizes all;
    VH_TRY(find_sizes(reading, layout, &all));
    VH_TRY(make_grid(reading, layout, &all));
    vh_voxel_file *file = reading->voxels = malloc(sizeof *file);
    if (!file)
        return vh_fail_memory(reading->context);
    *file = (vh_voxel_file){
        .input = {.descriptor = -1},
        .name = reading->path,
        .stored = layout->stored,
        .converts = !type->is_working || layout->stored.slope != 1 || layout->stored.intercept != 0,
        .swaps = type->bytes > 1 && layout->encoding != VH_DATA_TEXT &&
                 layout->is_big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__),
        .says_labels = layout->marks & VH_MARK_LABELS,
        .says_mask = layout->marks & VH_MARK_MASK,
        .slice_bytes = all.image[0] * all.image[1] * type->bytes};
    reading->image->content = vh_voxel_file_content(file, reading->image);
    VH_TRY(open_data(reading, layout, file));
    VH_TRY(find_voxels(layout, all.count, !reading->grid_only, file));

    if (!all.is_interleaved && !is_text(layout) && !(layout->is_at_end && is_compressed(layout))) {
        file->bytes = vh_image_voxel_count(reading->image) * type->bytes;
        file->start += vh_max(reading->options.volume, 0) * file->bytes;
        return VH_OK;
    }
    const vh_status status = reading->grid_only ? VH_OK : read_whole(reading, layout, &all, file);
    vh_voxel_file_close(file);
    reading->voxels = NULL;
    return status;
}
