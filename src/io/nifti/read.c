/* Opens NIfTI-1, NIfTI-2 and Analyze 7.5, as one file or a pair. */
#include "io/nifti/format.h"
#include "io/nifti/spm.h"
#include "util/names.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* More than any file holds, and safe to add to an offset. */
#define MAX_VOXEL_BYTES 0x1p60

typedef struct nifti_reading {
    vh_reading *request;
    vh_nifti_file file;
    vh_stored_voxels stored;
    bool is_scaled;
    vh_metadata *metadata; /* until the image takes it */
    int64_t end;           /* of the voxels, in their file */
} nifti_reading;

static vh_status refuse_type(vh_context *context, const char *path, int code) {
    if (code == DT_COMPLEX64 || code == DT_COMPLEX128 || code == DT_COMPLEX256)
        return vh_fail_file(context, path,
                            "complex voxels (%s) are not supported; save the magnitude or one part "
                            "as a real image",
                            nifti_datatype_string(code));
    return vh_fail_file(context, path,
                        "voxels of datatype %d (%s) are not supported; save them as integers or "
                        "floats",
                        code, code == DT_BINARY ? "one bit each" : "unknown");
}

static vh_status describe_voxels(nifti_reading *nifti, const char *path) {
    vh_context *context = nifti->request->context;
    const nifti_2_header *header = &nifti->file.header;
    const vh_datatype *type = vh_datatype_of(header->datatype);
    if (!type)
        return refuse_type(context, path, header->datatype);
    for (int axis = 4; axis < 7; axis++)
        if (vh_nifti_size(header, axis) > 1)
            return vh_fail_file(context, path,
                                "vector voxels (dim[%d] is %" PRId64
                                ") in a series of volumes are not supported; save each component "
                                "as a 4D image of its own",
                                axis + 1, vh_nifti_size(header, axis));

    if (header->bitpix != 8 * type->bytes)
        nifti->file.anomaly = "bitpix does not suit the datatype";
    nifti->stored =
        (vh_stored_voxels){.type = type, .slope = 1, .labels = nifti->request->options.labels};
    const double slope = header->scl_slope, intercept = header->scl_inter;
    /* NaN is how some writers say that a field is not set. */
    if (slope == 0 || !isfinite(slope) || type->is_colour || (slope == 1 && isnan(intercept)))
        return VH_OK;
    if (!isfinite(intercept))
        return vh_fail_file(
            context, path,
            "scl_slope is %g but scl_inter is %g, so the values are unknown; export "
            "the image again, or set it with `nifti_tool -mod_hdr -mod_field "
            "scl_inter 0`",
            slope, intercept);
    nifti->stored.slope = slope;
    nifti->stored.intercept = intercept;
    nifti->is_scaled = slope != 1 || intercept != 0;
    return VH_OK;
}

/* As a double, since a damaged header's product can overflow any integer. */
static double claimed_bytes(const nifti_reading *nifti) {
    double bytes = nifti->stored.type->bytes;
    for (int axis = 0; axis < 4; axis++)
        bytes *= (double)vh_nifti_size(&nifti->file.header, axis);
    return bytes;
}

static vh_status check_length(const nifti_reading *nifti, const vh_input *input) {
    const double room = (double)input->file_bytes * (input->gzip ? VH_MAX_DEFLATE_RATIO : 1);
    const double needed = (double)nifti->file.header.vox_offset + claimed_bytes(nifti);
    if (needed > room || needed > MAX_VOXEL_BYTES)
        return vh_fail_file(input->context, input->path,
                            "the header claims %.0f bytes, but the %sfile has %" PRId64
                            ": it is truncated or damaged; copy or download it again",
                            needed, input->gzip ? "gzipped " : "", input->file_bytes);
    if (input->gzip && nifti->file.header.vox_offset > VH_MAX_UNUSED_BYTES)
        return vh_fail_file(input->context, input->path,
                            "vox_offset puts over %d MiB of gzip data before the voxels; export "
                            "the image again, or gunzip it",
                            VH_MAX_UNUSED_BYTES >> 20);
    return VH_OK;
}

static void describe_source(const nifti_reading *nifti, bool gzipped, vh_image *image) {
    static const char *const formats[] = {"Analyze 7.5", "NIfTI-1", "NIfTI-2"};
    const vh_nifti_file *file = &nifti->file;
    const bool big_endian = file->swapped != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
    snprintf(image->format, sizeof image->format, "%s%s%s%s, %s%s", formats[file->version],
             file->paired && file->version > 0 ? " pair" : "", gzipped ? ", gzip" : "",
             big_endian ? ", big-endian" : "", nifti->stored.type->name,
             nifti->is_scaled ? ", scaled" : "");
}

static vh_status make_grid(const nifti_reading *nifti) {
    vh_reading *request = nifti->request;
    nifti_2_header header = nifti->file.header;
    VH_TRY(vh_check_volume(request, vh_nifti_size(&header, 3)));
    if (request->options.volume != VH_ALL_VOLUMES && header.dim[0] > 3) {
        if (request->options.volume > 0 && nifti->file.stated_dim[4] > 1)
            header.toffset += (double)request->options.volume * header.pixdim[4];
        header.dim[0] = 3;
        header.dim[4] = 1;
    }
    int64_t size[4];
    for (int axis = 0; axis < 4; axis++)
        size[axis] = vh_nifti_size(&header, axis);
    VH_TRY(vh_image_create_grid(request->context, nifti->stored.type->working, 4, size,
                                &request->image));
    vh_nifti_read_geometry(request->context, request->path, &header, &request->image->geometry);
    return VH_OK;
}

/* Hands the open file to the request, for whoever reads the voxels. */
static vh_status open_voxels(nifti_reading *nifti, vh_input *input) {
    VH_TRY(make_grid(nifti));
    nifti->request->image->metadata = nifti->metadata;
    nifti->metadata = NULL;
    vh_reading *request = nifti->request;
    VH_TRY(vh_nifti_take_names(request->context, request->image->metadata, request->path,
                               request->image));
    describe_source(nifti, input->gzip || request->input->gzip, request->image);
    vh_voxel_file *file = request->voxels = malloc(sizeof *file);
    if (!file)
        return vh_fail_memory(request->context);
    const nifti_2_header *header = &nifti->file.header;
    const vh_datatype *type = nifti->stored.type;
    const int64_t bytes = vh_image_voxel_count(request->image) * type->bytes;
    *file = (vh_voxel_file){
        .input = vh_input_take(input),
        .name = request->path,
        .stored = nifti->stored,
        .converts = !type->is_working || nifti->is_scaled,
        .swaps = nifti->file.swapped && type->bytes > 1 && !type->is_colour,
        .says_labels = header->intent_code == NIFTI_INTENT_LABEL,
        .says_mask = memcmp(header->intent_name, VH_MASK_INTENT, sizeof VH_MASK_INTENT) == 0,
        .start = header->vox_offset + vh_max(request->options.volume, 0) * bytes,
        .bytes = bytes,
        .end = nifti->end,
        .slice_bytes = request->image->size[0] * request->image->size[1] * type->bytes,
        .anomaly = nifti->file.anomaly};
    snprintf(file->path, sizeof file->path, "%s", input->path);
    file->input.path = file->path;
    request->image->content = vh_voxel_file_content(file, request->image);
    return VH_OK;
}

static vh_status read_pair(nifti_reading *nifti, vh_input *header_input) {
    vh_context *context = header_input->context;
    const char *path = nifti->request->path;
    char found[PATH_MAX];
    if (path == header_input->path) {
        if (!vh_name_has_format(path, ".hdr"))
            return vh_fail_file(context, path,
                                "the header is that of a .hdr and .img pair, or is damaged; name "
                                "it .hdr, beside its .img");
        if (!vh_find_other_half(path, found))
            return vh_fail_file(context, path,
                                "its voxel file %s is missing; keep both halves of a pair together",
                                found);
        path = found;
    }
    VH_TRY(vh_input_finish(header_input));
    if (nifti->file.version == 0)
        VH_TRY(vh_spm_place_by_matrix(context, header_input->path, &nifti->file.header));
    vh_input input;
    VH_TRY(vh_input_open(context, path, nifti->end, &input));
    vh_status status = vh_input_check_current(header_input);
    if (status == VH_OK)
        status = check_length(nifti, &input);
    if (status == VH_OK)
        status = open_voxels(nifti, &input);
    vh_input_close(&input);
    return status;
}

static vh_status open_nifti(nifti_reading *nifti) {
    const vh_reading *reading = nifti->request;
    vh_input *input = reading->input;
    VH_TRY(vh_nifti_read_header(input, reading->start, &nifti->file));
    VH_TRY(describe_voxels(nifti, input->path));
    nifti->end =
        nifti->file.header.vox_offset + (int64_t)fmin(claimed_bytes(nifti), MAX_VOXEL_BYTES);
    if (!nifti->file.paired && input->path != reading->path)
        return vh_fail_file(reading->context, reading->path,
                            "%s is a whole image, not this file's header; name that one instead",
                            input->path);
    if (!nifti->file.paired)
        VH_TRY(check_length(nifti, input));
    VH_TRY(vh_nifti_read_metadata(input, &nifti->file, &nifti->metadata));
    return nifti->file.paired ? read_pair(nifti, input) : open_voxels(nifti, input);
}

vh_status vh_nifti_read(vh_reading *reading) {
    nifti_reading nifti = {.request = reading};
    const vh_status status = open_nifti(&nifti);
    vh_metadata_free(nifti.metadata);
    return status;
}
