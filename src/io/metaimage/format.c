/* MetaImage in the table of formats. */
#include "io/metaimage/format.h"
#include "io/text_header/data_file.h"

/* MET_LONG has 32 bits on every machine. */
const vh_type_names vh_metaimage_types = {
    [VH_STORED_INT8] = "MET_CHAR",          [VH_STORED_UINT8] = "MET_UCHAR",
    [VH_STORED_INT16] = "MET_SHORT",        [VH_STORED_UINT16] = "MET_USHORT",
    [VH_STORED_INT32] = "MET_INT|MET_LONG", [VH_STORED_UINT32] = "MET_UINT|MET_ULONG",
    [VH_STORED_INT64] = "MET_LONG_LONG",    [VH_STORED_UINT64] = "MET_ULONG_LONG",
    [VH_STORED_FLOAT32] = "MET_FLOAT",      [VH_STORED_FLOAT64] = "MET_DOUBLE"};

static bool probe(const vh_reading *reading) {
    return vh_metaimage_syntax.starts(reading->path, reading->start) &&
           reading->input->path == reading->path;
}

static int visit_data(const char *path, vh_file_fn visit, void *user) {
    return vh_visit_data_file(&vh_metaimage_syntax, path, visit, user);
}

static bool data_output(const char *path, char second[PATH_MAX]) {
    return vh_data_output(path, VH_METAIMAGE_DETACHED, second);
}

static vh_status check_data(vh_context *context, const char *path, const vh_image *grid) {
    return vh_check_data_output(context, path, VH_METAIMAGE_DETACHED);
}

static const char *const endings[] = {".mha", VH_METAIMAGE_DETACHED, NULL};

const vh_format vh_format_metaimage = {
    .info = {.name = "MetaImage", .endings = endings},
    .read_names = "MetaImage",
    .probe = probe,
    .read = vh_metaimage_read,
    .visit_companions = visit_data,
    .second_output = data_output,
    .check_grid = check_data,
    .begin = vh_metaimage_begin,
};
