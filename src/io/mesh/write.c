/* Checks the name of a mesh, and writes it in the format of that name. */
#include "core/memory.h"
#include "core/parallel.h"
#include "io/mesh/format.h"
#include "io/output/outputs.h"
#include "io/output/writer.h"
#include "util/names.h"

/* The threads encode a piece of the file together, which is then written. */
enum { TASK_RECORDS = 1 << 12, PIECE_RECORDS = 1 << 16 };

typedef struct records {
    const vh_surface *surface;
    void (*put)(const vh_surface *surface, int64_t first, int64_t end, char *out);
    int64_t count, bytes; /* `bytes` are those of one */
    int64_t first;        /* of the piece */
    char *piece;
} records;

const vh_mesh_format *vh_mesh_format_of(const char *path) {
    static const vh_mesh_format *const formats[] = {&vh_format_stl, &vh_format_ply};
    for (size_t index = 0; index < VH_COUNT(formats); index++)
        if (vh_name_ends(path, formats[index]->ending))
            return formats[index];
    return NULL;
}

vh_status vh_check_mesh_output(vh_context *context, const char *path) {
    VH_TRY(vh_check_path_length(context, path));
    if (!vh_mesh_format_of(path))
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "%s: the name gives no format of meshes; end it with .stl or .ply%s", path,
                       vh_format_of_name(path) ? ", or write the image with `save`" : "");
    if (strstr(path, VH_SLICE_FIELD))
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "%s: a mesh is not written slice by slice; drop {k}, or write {label} for a "
                       "mesh of each label",
                       path);
    const char *field = strstr(path, VH_LABEL_FIELD);
    if (!field && (strcasestr(path, VH_LABEL_FIELD) || strcasestr(path, "{label:")))
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "%s: write {label} just so, in small letters and without a format", path);
    if (field && field < vh_base_name(path))
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "%s: {label} belongs in the file's name, not a folder's, like "
                       "'out/{label}.stl'",
                       path);
    return field ? vh_check_series(context, path, NULL) : vh_check_file(context, path);
}

vh_status vh_outputs_expect_meshes(vh_context *context, vh_outputs *outputs, const char *path,
                                   const vh_series *labels) {
    VH_TRY(vh_check_series(context, path, labels));
    return vh_outputs_make_series_folder(context, outputs, path);
}

static void encode(void *shared, int64_t task, int worker) {
    const records *list = shared;
    const int64_t first = list->first + task * TASK_RECORDS;
    list->put(list->surface, first, vh_min(first + TASK_RECORDS, list->count),
              list->piece + task * TASK_RECORDS * list->bytes);
}

static vh_status write_records(vh_writer *writer, records list) {
    vh_context *context = writer->context;
    if (list.bytes == 0)
        return VH_OK;
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, vh_min(list.count, PIECE_RECORDS) * list.bytes,
                      &list.piece));
    for (; list.first < list.count; list.first += PIECE_RECORDS) {
        const int64_t count = vh_min(list.count - list.first, PIECE_RECORDS);
        VH_TRY(vh_parallel(context, vh_divide_up(count, TASK_RECORDS), encode, &list));
        VH_TRY(vh_writer_add(writer, (vh_bytes){list.piece, count * list.bytes}));
    }
    return VH_OK;
}

vh_status vh_outputs_add_mesh(vh_context *context, vh_outputs *outputs, const vh_surface *surface,
                              const char *path, const vh_series *labels, int32_t label) {
    const vh_mesh_format *format = vh_mesh_format_of(path);
    const records vertices = {surface, format->put_vertices, surface->vertex_count,
                              .bytes = format->vertex_bytes};
    const records triangles = {surface, format->put_triangles, surface->triangle_count,
                               .bytes = format->triangle_bytes};
    char text[VH_MESH_HEAD_BYTES] = {0};
    const vh_bytes head = {text, format->put_head(surface, text)};
    vh_writer writer;
    vh_status status = vh_writer_open_numbered(
        context, outputs, path, labels, label, head,
        vertices.count * vertices.bytes + triangles.count * triangles.bytes, &writer);
    if (status == VH_OK)
        status = write_records(&writer, vertices);
    if (status == VH_OK)
        status = write_records(&writer, triangles);
    vh_writer_free(&writer);
    return status;
}
