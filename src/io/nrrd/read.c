/* Reads the lines of a NRRD header, the fields on how its voxels are stored, and its segments. */
#include "io/nrrd/format.h"

#include <stdlib.h>
#include <string.h>

static const char *const field_names[VH_NRRD_FIELDS + 1] = {
    [VH_NRRD_TYPE] = "type",
    [VH_NRRD_DIMENSION] = "dimension",
    [VH_NRRD_SIZES] = "sizes",
    [VH_NRRD_ENCODING] = "encoding",
    [VH_NRRD_ENDIAN] = "endian",
    [VH_NRRD_DATA_FILE] = "data file",
    [VH_NRRD_LINE_SKIP] = "line skip",
    [VH_NRRD_BYTE_SKIP] = "byte skip",
    [VH_NRRD_SPACE] = "space",
    [VH_NRRD_SPACE_DIMENSION] = "space dimension",
    [VH_NRRD_SPACE_DIRECTIONS] = "space directions",
    [VH_NRRD_SPACE_ORIGIN] = "space origin",
    [VH_NRRD_SPACE_UNITS] = "space units",
    [VH_NRRD_KINDS] = "kinds",
    [VH_NRRD_SPACINGS] = "spacings",
    [VH_NRRD_AXIS_MINS] = "axis mins",
    [VH_NRRD_AXIS_MAXS] = "axis maxs",
    [VH_NRRD_CENTERS] = "centers|centerings",
    [VH_NRRD_UNITS] = "units",
    /* These change neither a voxel nor its place. */
    [VH_NRRD_FIELDS] =
        ("content|number|block size|min|max|old min|old max|sample units|thicknesses|"
         "labels|measurement frame")};

static const char *const encodings[] = {[VH_DATA_RAW] = "raw",
                                        [VH_DATA_DEFLATE] = "gzip|gz",
                                        [VH_DATA_BZIP2] = "bzip2|bz2",
                                        [VH_DATA_TEXT] = "text|txt|ascii",
                                        [VH_DATA_HEX] = "hex"};

/* Returns the field that a line gives, VH_NRRD_FIELDS for one that does not matter, or -1. */
static int split_field(vh_span line, vh_span *value) {
    const char *colon = memchr(line.text, ':', line.length);
    if (!colon || colon[1] == '=')
        return -1;
    const vh_span name = {line.text, colon - line.text};
    *value = vh_span_trim((vh_span){colon + 1, line.length - name.length - 1});
    return vh_span_index(vh_span_trim(name), field_names, VH_COUNT(field_names));
}

static bool starts(const char *path, const uint8_t *start) {
    return memcmp(start, "NRRD", strlen("NRRD")) == 0;
}

static bool is_last_line(vh_span line) {
    return line.length == 0;
}

static vh_span data_name(const char *header) {
    for (vh_span line, value; vh_next_line(&header, &line);)
        if (split_field(line, &value) == VH_NRRD_DATA_FILE)
            return value;
    return (vh_span){"", 0};
}

const vh_header_syntax vh_nrrd_syntax = {starts, is_last_line, data_name};

/* Reads a line like key:=value. Of these, only ours and those of segments are used. */
static bool read_pair(vh_span line, vh_layout *layout, bool *has_segments) {
    const char *sign = memmem(line.text, line.length, ":=", 2);
    if (!sign)
        return false;
    const vh_span key = {line.text, sign - line.text};
    if (vh_span_is(key, VH_OWN_KEY))
        layout->marks = vh_parse_marks((vh_span){sign + 2, line.length - key.length - 2});
    *has_segments |= vh_span_is(key, "Segment0_ID|Segment0_Name|Segmentation_MasterRepresentation|"
                                     "Segmentation_SourceRepresentation");
    return true;
}

static vh_status read_lines(const char *text, vh_nrrd_header *header, vh_layout *layout) {
    const vh_reading *reading = header->reading;
    vh_span line = {"", 0}, value;
    vh_next_line(&text, &line);
    if (!vh_span_is(line, "NRRD0001|NRRD0002|NRRD0003|NRRD0004|NRRD0005|NRRD00.01"))
        return vh_fail_file(reading->context, reading->path,
                            "its version of NRRD is unknown; export it as NRRD0001 to NRRD0005");
    bool has_segments = false;
    for (size_t number = 2; vh_next_line(&text, &line); number++) {
        if (vh_span_trim(line).length == 0 || line.text[0] == '#')
            continue;
        const int field = split_field(line, &value);
        if (field == VH_NRRD_FIELDS || (field < 0 && read_pair(line, layout, &has_segments)))
            continue;
        if (field < 0 || header->fields[field].text)
            return vh_fail_file(reading->context, reading->path,
                                "line %zu of the header %s; correct it, or export the image again",
                                number, field < 0 ? "is no field of NRRD" : "repeats a field");
        header->fields[field] = value;
        if (field == VH_NRRD_DATA_FILE && vh_span_is(vh_next_word(&value), "LIST"))
            break; /* The names of files follow. */
    }
    if (has_segments && !(layout->marks & (VH_MARK_VALUES | VH_MARK_MASK)))
        layout->marks |= VH_MARK_LABELS;
    return VH_OK;
}

static vh_status read_sizes(const vh_nrrd_header *header, vh_layout *layout) {
    int64_t rank, sizes[VH_MAX_RANK];
    if (!vh_span_integers(header->fields[VH_NRRD_DIMENSION], 1, 1, &rank) || rank > VH_MAX_RANK)
        return vh_refuse_field(header->reading, "dimension", "a number from 1 to 16");
    layout->rank = (int)rank;
    if (!vh_span_integers(header->fields[VH_NRRD_SIZES], layout->rank, 1, sizes))
        return vh_refuse_field(header->reading, "sizes", "a whole number from 1 for each axis");
    for (int axis = 0; axis < layout->rank; axis++)
        layout->axes[axis].size = sizes[axis];
    return VH_OK;
}

static vh_status read_storage(const vh_nrrd_header *header, vh_layout *layout) {
    const vh_reading *reading = header->reading;
    const vh_span *fields = header->fields;
    layout->stored.type = vh_type_named(fields[VH_NRRD_TYPE], vh_nrrd_types);
    if (!layout->stored.type)
        return vh_refuse_field(reading, "type", "a type of integer, `float` or `double`");
    const int encoding = vh_span_index(fields[VH_NRRD_ENCODING], encodings, VH_COUNT(encodings));
    if (encoding < 0)
        return vh_refuse_field(reading, "encoding", "raw, gzip, bzip2, text or hex");
    layout->encoding = (vh_data_encoding)encoding;
    layout->is_big_endian = vh_span_is(fields[VH_NRRD_ENDIAN], "big");
    if (layout->stored.type->bytes > 1 && encoding != VH_DATA_TEXT &&
        !vh_span_is(fields[VH_NRRD_ENDIAN], "big|little"))
        return vh_refuse_field(reading, "endian", "little or big");

    if (fields[VH_NRRD_LINE_SKIP].text &&
        !vh_span_integers(fields[VH_NRRD_LINE_SKIP], 1, 0, &layout->skipped_lines))
        return vh_refuse_field(reading, "line skip", "a whole number from 0");
    int64_t skip = 0;
    const int64_t least = encoding == VH_DATA_TEXT || encoding == VH_DATA_HEX ? 0 : -1;
    if (fields[VH_NRRD_BYTE_SKIP].text &&
        !vh_span_integers(fields[VH_NRRD_BYTE_SKIP], 1, least, &skip))
        return vh_refuse_field(reading, "byte skip",
                               "a whole number from 0, or -1 for binary voxels at the end");
    layout->is_at_end = skip < 0;
    layout->skipped_bytes = vh_max(skip, 0);
    return VH_OK;
}

static vh_status take_names(const vh_reading *reading, const char *text) {
    vh_context *context = reading->context;
    vh_name_list list = {.context = context};
    bool has_layers;
    vh_status status = vh_parse_segments(&list, text, reading->options.volume, &has_layers);
    status = vh_name_list_finish(&list, status, &reading->image->label_names);
    if (status != VH_ERROR_FILE)
        return status;
    char cause[VH_MESSAGE_SIZE];
    memcpy(cause, context->error, sizeof cause);
    context->error[0] = '\0';
    if (has_layers && reading->options.volume == VH_ALL_VOLUMES)
        vh_note(context,
                "%s: its segments lie in several layers, which are read as volumes without names; "
                "--volume N gives one layer with its names",
                reading->path);
    else
        vh_note(context, "%s: the names of its segments are ignored: %s", reading->path, cause);
    return VH_OK;
}

static vh_status read_image(vh_reading *reading, vh_header_text *text) {
    VH_TRY(vh_read_header_text(reading, &vh_nrrd_syntax, text));
    vh_layout layout = {.format = "NRRD", .stored.slope = 1, .data_name = data_name(text->text)};
    if (layout.data_name.length == 0 && !text->is_closed)
        return vh_fail_file(reading->context, reading->path,
                            "the header neither ends with a blank line nor names a data file, so "
                            "the file is truncated; copy or download it again");
    layout.data_start = layout.data_name.length ? 0 : text->bytes;
    vh_nrrd_header header = {.reading = reading};
    VH_TRY(read_lines(text->text, &header, &layout));
    VH_TRY(read_sizes(&header, &layout));
    VH_TRY(read_storage(&header, &layout));
    VH_TRY(vh_nrrd_read_axes(&header, &layout));
    VH_TRY(vh_read_layout(reading, &layout));
    return take_names(reading, text->text);
}

vh_status vh_nrrd_read(vh_reading *reading) {
    vh_header_text text = {.text = NULL};
    const vh_status status = read_image(reading, &text);
    free(text.text);
    return status;
}
