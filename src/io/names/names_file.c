#include "io/names/names_file.h"

#include "core/image.h"
#include "io/files.h"
#include "io/input.h"
#include "io/names/parsers.h"
#include "util/decoding.h"
#include "util/text.h"
#include "voxhalo/formats.h"

#include <errno.h>
#include <stdio.h>

enum { MAX_MIB = 16, MAX_BYTES = MAX_MIB << 20, BLOCK_BYTES = 64 << 10 };

#define FORMS                                                                                   \
    "Names are read from ITK-SNAP label descriptions, 3D Slicer colour tables (.ctbl, .txt or " \
    ".csv), FreeSurfer LUTs, lines like `5 liver`, nnU-Net's dataset.json, .seg.nrrd headers, " \
    "and NIfTI files with a label table"

typedef struct names_file {
    vh_context *context;
    const char *path;
    char *bytes;
    size_t size;
} names_file;

/* Adds the place and the forms to the cause, which is the context's error. */
static vh_status explain(const names_file *file, size_t line) {
    char cause[VH_MESSAGE_SIZE], place[32] = "";
    snprintf(cause, sizeof cause, "%s", file->context->error);
    if (line > 0)
        snprintf(place, sizeof place, ", line %zu", line);
    return vh_fail(file->context, VH_ERROR_FILE, "%s%s: %s. " FORMS, file->path, place, cause);
}

#define refuse(file, line, ...) (vh_set_error((file)->context, __VA_ARGS__), explain(file, line))

static bool is_nrrd(const char *bytes, size_t size) {
    return size >= strlen("NRRD000") && memcmp(bytes, "NRRD000", strlen("NRRD000")) == 0;
}

/* Drops a NRRD's voxels, which follow the first blank line. Returns whether it has found that. */
static bool cut_to_header(names_file *file) {
    if (!is_nrrd(file->bytes, file->size))
        return false;
    const char *ends[] = {memmem(file->bytes, file->size, "\n\n", 2),
                          memmem(file->bytes, file->size, "\n\r\n", 3)};
    const char *end = ends[0] && (!ends[1] || ends[0] < ends[1]) ? ends[0] : ends[1];
    if (end)
        file->size = end + 1 - file->bytes;
    return end != NULL;
}

/* A pipe will do, so the size is not asked for. */
static vh_status read_bytes(names_file *file, FILE *stream) {
    for (size_t room = BLOCK_BYTES;; room = vh_min(2 * (int64_t)room, MAX_BYTES + 1)) {
        char *larger = realloc(file->bytes, room);
        if (!larger)
            return vh_fail_memory(file->context);
        file->bytes = larger;
        file->size += fread(file->bytes + file->size, 1, room - file->size, stream);
        if (ferror(stream))
            return vh_fail_file(file->context, file->path, "cannot be read: %s", strerror(errno));
        if (cut_to_header(file) || file->size < room)
            return VH_OK;
        if (file->size > MAX_BYTES)
            return refuse(file, 0, "a names file may have at most %d MiB", MAX_MIB);
    }
}

static vh_status parse(const names_file *file, const char *text, vh_label_names **out) {
    vh_name_list list = {.context = file->context};
    const char first = text[strspn(text, " \t\r\n")];
    vh_status status = is_nrrd(text, strlen(text))
                           ? vh_parse_segments(&list, text, VH_ALL_VOLUMES, &(bool){false})
                       : first == '{' || first == '[' ? vh_parse_dataset(&list, text)
                       : vh_is_names_csv(text)        ? vh_parse_names_csv(&list, text)
                                                      : vh_parse_colour_table(&list, text);
    status = vh_name_list_finish(&list, status, out);
    if (status != VH_OK)
        return status == VH_ERROR_FILE ? explain(file, list.line) : status;
    return *out ? VH_OK : refuse(file, 0, "it names no label from 1 up");
}

static vh_status decode_and_parse(const names_file *file, vh_label_names **out) {
    bool is_text;
    char *text = vh_decode(file->bytes, file->size, &is_text);
    if (!text)
        return vh_fail_memory(file->context);
    const vh_status status =
        is_text ? parse(file, vh_skip_byte_order_mark(text), out)
                : refuse(file, vh_count_lines(text), "this is not UTF-8 text; save it as UTF-8");
    free(text);
    return status;
}

static vh_status read_from_image(const names_file *file, vh_label_names **out) {
    vh_image *grid;
    VH_TRY(vh_read_grid(file->context, file->path, NULL, &grid));
    *out = vh_label_names_retain(grid->label_names);
    vh_image_free(grid);
    return *out ? VH_OK : refuse(file, 0, "the image has no label names");
}

vh_status vh_read_names_file(vh_context *context, const char *path, vh_label_names **out) {
    names_file file = {.context = context, .path = path};
    *out = NULL;
    /* A NRRD's names need only its header, and are refused where an image would drop them. */
    char start[16] = "";
    if (vh_format_of_name(path) &&
        !(vh_input_peek(path, start, sizeof start) && is_nrrd(start, sizeof start)))
        return read_from_image(&file, out);
    FILE *stream = fopen(path, "re");
    if (!stream && errno == ENOMEM)
        return vh_fail_memory(context);
    if (!stream)
        return vh_fail_file(context, path, "cannot be opened: %s", strerror(errno));
    vh_status status = read_bytes(&file, stream);
    fclose(stream);
    if (status == VH_OK)
        status = decode_and_parse(&file, out);
    free(file.bytes);
    return status;
}

vh_status vh_image_read_label_names(vh_context *context, vh_image *image, const char *path) {
    if (!image || !path)
        return vh_fail(context, VH_ERROR_ARGUMENT, "the image and the path must not be NULL");
    vh_label_names *names;
    VH_TRY(vh_read_names_file(context, path, &names));
    vh_label_names_free(image->label_names);
    image->label_names = names;
    return VH_OK;
}
