/* Writes a label map as a segmentation of 3D Slicer, with a layer for each volume. */
#include "io/nrrd/format.h"

#include "core/memory.h"
#include "core/unrounded.h"
#include "core/voxel.h"
#include "io/text_header/strided.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* With short names, the header then stays within what we read. */
enum { MAX_SEGMENTS = 32768, PIECE_VOXELS = 1 << 22 };

typedef struct segmentation {
    vh_context *context;
    const char *path;
    vh_image *labels; /* of an integer type */
    size_t count;
    int64_t segments[MAX_SEGMENTS]; /* each is its layer above its label; in ascending order */
} segmentation;

static vh_status refuse_values(const segmentation *work, const char *fault) {
    return vh_fail(work->context, VH_ERROR_DATA,
                   "%s: a segmentation holds whole numbers from 0, and this image has %s; "
                   "`threshold` makes a mask of it, or end the name with .nrrd alone",
                   work->path, fault);
}

/* Floats become int32 by the rule for labels. */
static vh_status round_labels(segmentation *work, const vh_image *image) {
    VH_TRY(vh_image_create_grid(work->context, VH_INT32, 4, image->size, &work->labels));
    VH_TRY(vh_image_allocate(work->context, work->labels, VH_MEMORY_HOST));
    int32_t *labels = work->labels->data;
    const int64_t all = vh_image_voxel_count(image);
    bool has_label = false, has_tiny = false;
    for (int64_t first = 0; first < all; first += VH_VALUE_BLOCK) {
        double values[VH_VALUE_BLOCK];
        const int count = (int)vh_min(VH_VALUE_BLOCK, all - first);
        vh_image_exact_values(image, first, count, values);
        for (int at = 0; at < count; at++) {
            const double label = vh_round_to_label(values[at]);
            if (label < 0 || label > INT32_MAX)
                return refuse_values(work, label < 0 ? "negative values" : "values beyond int32");
            if (fabs(values[at] - label) > VH_WHOLE_TOLERANCE)
                return refuse_values(work, "fractions");
            has_label |= label > 0;
            has_tiny |= label == 0 && fabs(values[at]) > 0;
            labels[first + at] = (int32_t)label;
        }
    }
    return has_tiny && !has_label ? refuse_values(work, "fractions") : VH_OK;
}

static vh_status add_segment(segmentation *work, int64_t layer, int32_t label) {
    if (label <= 0)
        return label < 0 ? refuse_values(work, "negative values") : VH_OK;
    const int64_t segment = layer << 32 | label;
    size_t low = 0;
    for (size_t high = work->count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (work->segments[middle] == segment)
            return VH_OK;
        if (work->segments[middle] < segment)
            low = middle + 1;
        else
            high = middle;
    }
    if (work->count == MAX_SEGMENTS || layer >= MAX_SEGMENTS)
        return vh_fail(work->context, VH_ERROR_DATA,
                       "%s: a segmentation holds at most %d segments or layers; end the name with "
                       ".nrrd alone",
                       work->path, MAX_SEGMENTS);
    memmove(work->segments + low + 1, work->segments + low, (work->count++ - low) * sizeof segment);
    work->segments[low] = segment;
    return VH_OK;
}

static vh_status find_segments(segmentation *work, const vh_label_names *names) {
    const vh_image *image = work->labels;
    const int64_t count = image->size[0] * image->size[1], slices = image->size[2] * image->size[3];
    for (int64_t slice = 0; slice < slices; slice++) {
        VH_TRY(vh_progress(work->context, 0));
        VH_FOR_TYPE(image->type, T, {
            const T *labels = (const T *)image->data + slice * count;
            for (int64_t at = 0; at < count; at++)
                if (at == 0 || labels[at] != labels[at - 1])
                    VH_TRY(add_segment(work, slice / image->size[2], (int32_t)labels[at]));
        });
    }
    /* A name without voxels is an empty segment, which would belong to none of several layers. */
    for (size_t at = 0; image->size[3] == 1 && at < vh_label_names_count(names); at++)
        VH_TRY(add_segment(work, 0, names->entries[at].label));
    return VH_OK;
}

/* Slicer would show them all in grey. Hues a golden angle apart keep neighbours distinct. */
static void make_up_colour(size_t index, uint8_t colour[3]) {
    for (int part = 0; part < 3; part++) {
        const int degrees = abs((int)((30 + index * 137 + 240 * (size_t)part) % 360) - 180);
        colour[part] = (uint8_t)(60 + 3 * (vh_min(vh_max(degrees, 60), 120) - 60));
    }
}

static void print_segment(vh_printer *out, const segmentation *work, const vh_label_names *names,
                          size_t index) {
    const int32_t label = (int32_t)(work->segments[index] & INT32_MAX);
    const vh_label_name *own = vh_label_names_find(names, label);
    char made_up[32];
    snprintf(made_up, sizeof made_up, VH_MADE_UP_NAME, label);
    vh_label_name name = own ? *own : (vh_label_name){.label = label, .name = made_up};
    const bool lacks_colour = !name.has_colour;
    if (lacks_colour)
        make_up_colour(index, name.colour);
    name.has_colour = true;
    vh_print(out, "Segment%zu_ID:=Segment_%zu\n", index, index + 1);
    vh_nrrd_print_name(out, index, &name, work->segments[index] >> 32);
    vh_print(out, "Segment%zu_NameAutoGenerated:=%d\nSegment%zu_ColorAutoGenerated:=%d\n", index,
             !own, index, lacks_colour);
    /* Slicer crops a whole layer to the extent of its first segment. */
    const int64_t *size = work->labels->size;
    vh_print(out, "Segment%zu_Extent:=0 %" PRId64 " 0 %" PRId64 " 0 %" PRId64 "\n", index,
             size[0] - 1, size[1] - 1, size[2] - 1);
}

/* Slicer stores the layers of each voxel together. */
static vh_status add_layers(const vh_image *labels, vh_writer *voxels) {
    const int64_t all = vh_voxels_per_volume(labels), layers = labels->size[3];
    if (layers == 1)
        return vh_writer_add_voxels(voxels, labels);
    const int bytes = (int)vh_type_size(labels->type);
    const int64_t most = vh_min(all, vh_divide_up(PIECE_VOXELS, layers));
    vh_block *piece;
    VH_TRY(vh_block_acquire(voxels->context, VH_MEMORY_HOST, most * layers * bytes, &piece));
    vh_status status = VH_OK;
    for (int64_t first = 0; first < all && status == VH_OK; first += most) {
        const int64_t count = vh_min(most, all - first);
        for (int64_t layer = 0; layer < layers; layer++)
            vh_copy_strided((char *)piece->data + layer * bytes, layers,
                            (const char *)labels->data + (layer * all + first) * bytes, 1, count,
                            bytes);
        status = vh_writer_add(voxels, (vh_bytes){piece->data, count * layers * bytes});
    }
    vh_block_release(piece);
    return status;
}

static vh_status write_file(segmentation *work, vh_outputs *outputs, const vh_image *image,
                            vh_writer *voxels) {
    if (image->type == VH_FLOAT32)
        VH_TRY(round_labels(work, image));
    else
        work->labels = vh_image_retain(image);
    VH_TRY(find_segments(work, image->label_names));

    vh_description described = vh_describe(image);
    described.type = vh_datatype_of(vh_nifti_code(work->labels->type));
    described.space_rank = 3;
    described.marks |= image->content == VH_CONTENT_MASK ? 0 : VH_MARK_LABELS;
    vh_header_output output = {.path = work->path, .wrapper = VH_WRAP_GZIP};
    vh_nrrd_print_fields(&output.header, &described, true, true);
    for (size_t index = 0; index < work->count; index++)
        print_segment(&output.header, work, image->label_names, index);
    vh_print(&output.header, "Segmentation_ContainedRepresentationNames:=Binary labelmap|\n"
                             "Segmentation_MasterRepresentation:=Binary labelmap\n"
                             "Segmentation_ReferenceImageExtentOffset:=0 0 0\n\n");
    VH_TRY(vh_begin_with_header(work->context, outputs, &output, &described, voxels));
    return add_layers(work->labels, voxels);
}

vh_status vh_nrrd_write_segmentation(vh_context *context, vh_outputs *outputs,
                                     const vh_image *image, const char *path) {
    segmentation *work = calloc(1, sizeof *work);
    if (!work)
        return vh_fail_memory(context);
    work->context = context;
    work->path = path;
    vh_writer voxels = {0};
    const vh_status status = write_file(work, outputs, image, &voxels);
    vh_writer_free(&voxels);
    vh_image_free(work->labels);
    free(work);
    return status;
}
