/* NRRD in the table of formats. A segmentation has an entry of its own, because its header depends
 * on the voxels, so that it cannot be written slab by slab. */
#include "io/nrrd/format.h"
#include "io/text_header/data_file.h"

const vh_type_names vh_nrrd_types = {
    [VH_STORED_INT8] = "int8|int8_t|signed char",
    [VH_STORED_UINT8] = "unsigned char|uchar|uint8|uint8_t",
    [VH_STORED_INT16] = "short|short int|signed short|signed short int|int16|int16_t",
    [VH_STORED_UINT16] = "unsigned short|unsigned short int|ushort|uint16|uint16_t",
    [VH_STORED_INT32] = "int|signed int|int32|int32_t",
    [VH_STORED_UINT32] = "unsigned int|uint|uint32|uint32_t",
    [VH_STORED_INT64] =
        "int64|int64_t|long long|long long int|signed long long|signed long long int",
    [VH_STORED_UINT64] = "uint64|uint64_t|ulonglong|unsigned long long|unsigned long long int",
    [VH_STORED_FLOAT32] = "float|float32|single",
    [VH_STORED_FLOAT64] = "double|float64"};

static bool probe(const vh_reading *reading) {
    return reading->input->path == reading->path &&
           vh_nrrd_syntax.starts(reading->path, reading->start);
}

static int visit_companions(const char *path, vh_file_fn visit, void *user) {
    return vh_visit_data_file(&vh_nrrd_syntax, path, visit, user);
}

static bool second_output(const char *path, char second[PATH_MAX]) {
    return vh_data_output(path, VH_NRRD_DETACHED, second);
}

static vh_status check_grid(vh_context *context, const char *path, const vh_image *grid) {
    return vh_check_data_output(context, path, VH_NRRD_DETACHED);
}

static const char *const endings[] = {".nrrd", VH_NRRD_DETACHED, NULL};

const vh_format vh_format_nrrd = {
    .info = {.name = "NRRD", .endings = endings},
    .read_names = "NRRD",
    .probe = probe,
    .read = vh_nrrd_read,
    .visit_companions = visit_companions,
    .second_output = second_output,
    .check_grid = check_grid,
    .begin = vh_nrrd_begin,
};

static const char *const segmentation_endings[] = {".seg.nrrd", NULL};

const vh_format vh_format_segmentation = {
    .info = {.name = "NRRD", .endings = segmentation_endings},
    .probe = probe,
    .read = vh_nrrd_read,
    .write = vh_nrrd_write_segmentation,
};
