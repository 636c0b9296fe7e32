/* Carries what a NIfTI file says besides its voxels and geometry from the input to the output. */
#include "io/nifti/format.h"

#include <byteswap.h>
#include <stdlib.h>
#include <string.h>

/* Metadata starts like this, and the extensions follow. */
typedef struct metadata_start {
    nifti_2_header header;
    uint8_t extender[VH_NIFTI_EXTENDER_BYTES];
} metadata_start;

/* The standard gives only the extender's first byte a meaning. We set its second byte to this if
 * the file's extensions were too large to keep. */
enum { TOO_LARGE = 'L' };

enum { PIECE_BYTES = 1 << 20 };
/* With more, a gzipped output could not be read again. */
enum { MAX_METADATA_BYTES = VH_MAX_UNUSED_BYTES };

typedef struct metadata_reader {
    vh_context *context;
    vh_input *input; /* or NULL, and then the source is `bytes` */
    const uint8_t *bytes;
    int64_t left; /* the most that the source has for extensions */
    vh_metadata *metadata;
    size_t room;
} metadata_reader;

static vh_status read_some(metadata_reader *work, void *to, int64_t bytes, int64_t *got) {
    *got = vh_min(bytes, work->left);
    work->left -= *got;
    if (work->input)
        return vh_input_read_some(work->input, to, *got, got);
    memcpy(to, work->bytes, *got);
    work->bytes += *got;
    return VH_OK;
}

static vh_status make_room(metadata_reader *work, size_t bytes) {
    const size_t size = work->metadata ? work->metadata->size : 0;
    if (size + bytes <= work->room)
        return VH_OK;
    const size_t room =
        vh_max((int64_t)(size + bytes), vh_min(2 * (int64_t)work->room, MAX_METADATA_BYTES));
    vh_metadata *larger = realloc(work->metadata, sizeof *larger + room);
    if (!larger)
        return vh_fail_memory(work->context);
    *larger = (vh_metadata){.references = 1, .size = size};
    work->metadata = larger;
    work->room = room;
    return VH_OK;
}

static vh_status append(metadata_reader *work, const void *from, size_t bytes) {
    VH_TRY(make_room(work, bytes));
    memcpy(work->metadata->bytes + work->metadata->size, from, bytes);
    work->metadata->size += bytes;
    return VH_OK;
}

/* Memory is taken only as the content arrives, and an extension that is cut short is dropped. */
static vh_status read_extension(metadata_reader *work, vh_extension_start start) {
    static const char zeros[VH_EXTENSION_MULTIPLE];
    const size_t size_before = work->metadata->size;
    const int padding = -start.size & (VH_EXTENSION_MULTIPLE - 1);
    VH_TRY(append(work, &(vh_extension_start){start.size + padding, start.code}, sizeof start));
    for (int64_t left = start.size - (int64_t)sizeof start, got; left > 0; left -= got) {
        const int64_t wanted = vh_min(left, PIECE_BYTES);
        VH_TRY(make_room(work, wanted));
        vh_metadata *metadata = work->metadata;
        VH_TRY(read_some(work, metadata->bytes + metadata->size, wanted, &got));
        metadata->size = got == wanted ? metadata->size + got : size_before;
        if (got < wanted)
            return VH_OK;
    }
    return append(work, zeros, padding);
}

static vh_status read_extensions(metadata_reader *work, bool swapped, bool *too_large) {
    for (;;) {
        const int64_t room = work->left;
        vh_extension_start start;
        int64_t got;
        VH_TRY(read_some(work, &start, sizeof start, &got));
        if (got < (int64_t)sizeof start)
            return VH_OK;
        if (swapped)
            start =
                (vh_extension_start){(int32_t)bswap_32(start.size), (int32_t)bswap_32(start.code)};
        if (start.size < (int64_t)sizeof start || start.size > room)
            return VH_OK;
        *too_large = work->metadata->size + start.size > MAX_METADATA_BYTES;
        if (*too_large)
            return VH_OK;
        VH_TRY(read_extension(work, start));
    }
}

static vh_status read_metadata(metadata_reader *work, vh_nifti_file *file) {
    metadata_start start = {.header = file->header};
    VH_TRY(append(work, &start, sizeof start));
    int64_t got;
    if (file->version > 0)
        VH_TRY(read_some(work, start.extender, sizeof start.extender, &got));
    if (start.extender[0] && work->left == 0 && !file->paired)
        file->anomaly = "vox_offset leaves no room for the extensions";
    bool too_large = !work->input && start.extender[1] == TOO_LARGE;
    if (start.extender[0] && !too_large)
        VH_TRY(read_extensions(work, file->swapped, &too_large));

    const size_t size = work->metadata->size = too_large ? sizeof start : work->metadata->size;
    start = (metadata_start){file->header, {size > sizeof start, too_large ? TOO_LARGE : 0}};
    memcpy(start.header.dim, file->stated_dim, sizeof start.header.dim);
    vh_nifti_complete_version_2(&start.header, false);
    start.header.vox_offset = (int64_t)size;
    memcpy(work->metadata->bytes, &start, sizeof start);
    return VH_OK;
}

vh_status vh_nifti_read_metadata(vh_input *input, vh_nifti_file *file, vh_metadata **out) {
    const int64_t end = !file->paired ? file->header.vox_offset
                        : input->gzip ? VH_MAX_UNUSED_BYTES
                                      : input->file_bytes;
    metadata_reader work = {
        .context = input->context, .input = input, .left = end - input->position};
    const vh_status status = read_metadata(&work, file);
    *out = work.metadata;
    return status;
}

static metadata_start start_of(const vh_image *image) {
    metadata_start start = {.extender = {0}};
    if (image->metadata)
        memcpy(&start, image->metadata->bytes, sizeof start);
    return start;
}

/* An intent or an extension may speak of the components along dim[5], so they go back there. */
static void restore_components(const vh_image *image, const nifti_2_header *source,
                               nifti_2_header *header) {
    const int axis = vh_nifti_component_axis(source);
    if (axis == 0)
        return;
    if (image->size[3] != source->dim[axis + 1]) {
        if (source->intent_code != NIFTI_INTENT_LABEL)
            header->intent_code = NIFTI_INTENT_NONE;
    } else if (source->intent_code || image->metadata->size > sizeof(metadata_start)) {
        header->dim[0] = axis + 1;
        for (int later = 3; later < 7; later++)
            header->dim[later + 1] = later == axis ? image->size[3] : 1;
    }
}

void vh_nifti_describe_values(const vh_image *image, nifti_2_header *header) {
    const nifti_2_header source = start_of(image).header;
    header->cal_min = source.cal_min;
    header->cal_max = source.cal_max;
    header->intent_code = source.intent_code;
    header->intent_p1 = source.intent_p1;
    header->intent_p2 = source.intent_p2;
    header->intent_p3 = source.intent_p3;
    memcpy(header->intent_name, source.intent_name, sizeof source.intent_name);
    memcpy(header->descrip, source.descrip, sizeof source.descrip);
    memcpy(header->aux_file, source.aux_file, sizeof source.aux_file);
    restore_components(image, &source, header);

    /* The intent is corrected if the file would otherwise be read back with another content. */
    if (image->content == VH_CONTENT_LABELS)
        header->intent_code = NIFTI_INTENT_LABEL;
    else if (header->intent_code == NIFTI_INTENT_LABEL && image->type != VH_FLOAT32)
        header->intent_code = NIFTI_INTENT_NONE;
    const bool says_mask = memcmp(header->intent_name, VH_MASK_INTENT, sizeof VH_MASK_INTENT) == 0;
    if (image->content == VH_CONTENT_MASK && !says_mask)
        strncpy(header->intent_name, VH_MASK_INTENT, sizeof header->intent_name);
    else if (image->content == VH_CONTENT_VALUES && says_mask && image->type == VH_UINT8)
        memset(header->intent_name, 0, sizeof header->intent_name);
}

vh_bytes vh_nifti_stored_extensions(const vh_metadata *metadata) {
    if (!metadata)
        return (vh_bytes){NULL, 0};
    return (vh_bytes){metadata->bytes + sizeof(metadata_start),
                      (int64_t)(metadata->size - sizeof(metadata_start))};
}

vh_status vh_nifti_extensions(vh_context *context, const vh_image *image, const char *path,
                              vh_bytes *extensions, void **buffer) {
    *extensions = vh_nifti_stored_extensions(image->metadata);
    *buffer = NULL;
    if (start_of(image).extender[1] == TOO_LARGE)
        return vh_fail(context, VH_ERROR_DATA,
                       "%s: the input's extensions take over %d MiB, so a conversion would lose "
                       "them; use gzip or gunzip, or remove them with `nifti_tool -rm_ext ALL`",
                       path, MAX_METADATA_BYTES >> 20);
    return vh_nifti_put_names(context, image->label_names, path, extensions, buffer);
}

const void *vh_image_metadata(const vh_image *image, size_t *bytes) {
    if (bytes)
        *bytes = image->metadata ? image->metadata->size : 0;
    return image->metadata ? image->metadata->bytes : NULL;
}

vh_status vh_image_set_metadata(vh_context *context, vh_image *image, const void *metadata,
                                size_t bytes) {
    metadata_reader work = {.context = context};
    vh_status status = VH_OK;
    if (metadata) {
        vh_nifti_file file;
        VH_TRY(vh_nifti_parse_header(context, metadata, bytes, &file));
        const int header_bytes = vh_nifti_header_bytes(metadata);
        work.bytes = (const uint8_t *)metadata + header_bytes;
        work.left = (int64_t)bytes - header_bytes;
        status = read_metadata(&work, &file);
        if (status == VH_OK)
            status = vh_nifti_take_names(context, work.metadata, "the metadata", image);
    }
    vh_metadata_free(status == VH_OK ? image->metadata : work.metadata);
    if (status == VH_OK)
        image->metadata = work.metadata;
    return status;
}
