/* Reads a MetaImage header. Where its keys contradict each other, the one that ITK takes wins. */
#include "io/metaimage/format.h"
#include "io/text_header/layout.h"
#include "util/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef enum key {
    OBJECT_TYPE,
    RANK,
    SIZES,
    CHANNELS,
    TYPE,
    IS_BINARY,
    IS_BIG_ENDIAN,
    IS_COMPRESSED,
    HEADER_SIZE,
    SLOPE,
    INTERCEPT,
    SPACING,
    ORIGIN,
    MATRIX,
    LETTERS,
    UNITS,
    MARKS,
    DATA_FILE,
    KEYS
} key;

enum { MOST_SYNONYMS = 4 };

/* The first synonym that a header has counts. */
static const char *const synonyms[KEYS][MOST_SYNONYMS] = {
    [OBJECT_TYPE] = {"ObjectType"},
    [RANK] = {"NDims"},
    [SIZES] = {"DimSize"},
    [CHANNELS] = {"ElementNumberOfChannels"},
    [TYPE] = {"ElementType"},
    [IS_BINARY] = {"BinaryData"},
    [IS_BIG_ENDIAN] = {"BinaryDataByteOrderMSB", "ElementByteOrderMSB"},
    [IS_COMPRESSED] = {"CompressedData"},
    [HEADER_SIZE] = {"HeaderSize"},
    [SLOPE] = {"ElementToIntensityFunctionSlope"},
    [INTERCEPT] = {"ElementToIntensityFunctionOffset"},
    [SPACING] = {"ElementSpacing", "ElementSize"},
    [ORIGIN] = {"Origin", "Offset", "Position", "ImagePosition"},
    [MATRIX] = {"TransformMatrix", "Rotation", "Orientation"},
    [LETTERS] = {"AnatomicalOrientation"},
    [UNITS] = {"DistanceUnits"},
    [MARKS] = {VH_OWN_KEY},
    [DATA_FILE] = {"ElementDataFile"}};

typedef struct entry {
    key key; /* KEYS for a line that does not matter */
    const char *name;
    int priority; /* above 0 */
    vh_span value;
} entry;

typedef struct header {
    const vh_reading *reading;
    entry entries[KEYS]; /* the value's text is NULL for a missing one */
} header;

static entry split_line(vh_span line) {
    const size_t start = vh_min_size(vh_skip_byte_order_mark(line.text) - line.text, line.length);
    size_t sign = start;
    while (sign < line.length && line.text[sign] != '=' && line.text[sign] != ':')
        sign++;
    const vh_span name = vh_span_trim((vh_span){line.text + start, sign - start});
    for (key at = 0; at < KEYS && sign < line.length; at++) {
        const int index = vh_span_index(name, synonyms[at], MOST_SYNONYMS);
        if (index < 0)
            continue;
        /* To ITK, another letter case is a key of the user's, so that only serves as a stand-in. */
        const bool is_exact = strncmp(name.text, synonyms[at][index], name.length) == 0;
        return (entry){at, synonyms[at][index], (1 + is_exact) * MOST_SYNONYMS - index,
                       vh_span_trim((vh_span){line.text + sign + 1, line.length - sign - 1})};
    }
    return (entry){.key = KEYS};
}

/* There is no magic, and any remarks may come first. If they fill the start, the name decides. */
static bool starts(const char *path, const uint8_t *start) {
    char copy[VH_START_BYTES + 1] = "";
    const char *text = memcpy(copy, start, VH_START_BYTES);
    const bool is_all_text = strlen(text) == VH_START_BYTES;
    for (vh_span line; vh_next_line(&text, &line);) {
        const key found = split_line(line).key;
        if (found == OBJECT_TYPE || found == RANK || found == SIZES || found == TYPE)
            return true;
    }
    const vh_format *named = vh_format_by_ending(path);
    return is_all_text && named && named->read == vh_metaimage_read;
}

static bool is_last_line(vh_span line) {
    return split_line(line).key == DATA_FILE;
}

static bool is_attached(vh_span name) {
    return name.length == strlen("LOCAL") && vh_span_is(name, "LOCAL");
}

static vh_span data_name(const char *text) {
    for (vh_span line; vh_next_line(&text, &line);) {
        const entry found = split_line(line);
        if (found.key == DATA_FILE)
            return is_attached(found.value) ? (vh_span){"", 0} : found.value;
    }
    return (vh_span){"", 0};
}

const vh_header_syntax vh_metaimage_syntax = {starts, is_last_line, data_name};

static vh_span value_of(const header *keys, key wanted) {
    return keys->entries[wanted].value;
}

static vh_status refuse(const header *keys, key wrong, const char *expected) {
    const char *name = keys->entries[wrong].name;
    return vh_refuse_field(keys->reading, name ? name : synonyms[wrong][0], expected);
}

/* These leave the value as it is if the key is missing. */
static vh_status read_flag(const header *keys, key wanted, bool *flag) {
    const vh_span value = value_of(keys, wanted);
    if (!value.text)
        return VH_OK;
    *flag = vh_span_is(value, "true|t|1");
    return *flag || vh_span_is(value, "false|f|0") ? VH_OK : refuse(keys, wanted, "True or False");
}

static vh_status read_reals(const header *keys, key wanted, int count, double *values,
                            const char *expected) {
    const vh_span value = value_of(keys, wanted);
    return !value.text || vh_span_reals(value, count, values) ? VH_OK
                                                              : refuse(keys, wanted, expected);
}

/* The channels of a voxel are stored together, so they are the first axis. */
static vh_status read_sizes(const header *keys, vh_layout *layout) {
    int64_t rank, sizes[VH_MAX_RANK + 1] = {1};
    if (!vh_span_integers(value_of(keys, RANK), 1, 1, &rank) || rank > VH_MAX_RANK)
        return refuse(keys, RANK, "a number from 1 to 16");
    if (!vh_span_integers(value_of(keys, SIZES), (int)rank, 1, sizes + 1))
        return refuse(keys, SIZES, "a whole number from 1 for each axis");
    if (value_of(keys, CHANNELS).text && !vh_span_integers(value_of(keys, CHANNELS), 1, 1, sizes))
        return refuse(keys, CHANNELS, "a whole number from 1");
    layout->space_rank = (int)rank;
    layout->rank = layout->space_rank + 1;
    for (int axis = 0; axis < layout->rank; axis++)
        layout->axes[axis] = (vh_file_axis){.size = sizes[axis], .is_volumes = axis == 0};
    return VH_OK;
}

static vh_status read_type(const header *keys, vh_stored_voxels *stored) {
    vh_span name = value_of(keys, TYPE);
    const size_t suffix = strlen("_ARRAY");
    if (name.length > suffix &&
        vh_span_is((vh_span){name.text + name.length - suffix, suffix}, "ARRAY"))
        name.length -= suffix;
    stored->type = vh_type_named(name, vh_metaimage_types);
    if (!stored->type)
        return refuse(keys, TYPE, "a type of number, like MET_SHORT");
    VH_TRY(read_reals(keys, SLOPE, 1, &stored->slope, "a number"));
    VH_TRY(read_reals(keys, INTERCEPT, 1, &stored->intercept, "a number"));
    if (stored->slope == 0 || !isfinite(stored->slope))
        return refuse(keys, SLOPE, "finite and not 0");
    return isfinite(stored->intercept) ? VH_OK : refuse(keys, INTERCEPT, "finite");
}

/* CompressedDataSize is not needed, since the stream tells its own end. */
static vh_status read_storage(const header *keys, vh_layout *layout) {
    bool is_binary = true, is_compressed = false;
    VH_TRY(read_flag(keys, IS_BINARY, &is_binary));
    VH_TRY(read_flag(keys, IS_COMPRESSED, &is_compressed));
    VH_TRY(read_flag(keys, IS_BIG_ENDIAN, &layout->is_big_endian));
    layout->encoding = is_compressed ? VH_DATA_DEFLATE : is_binary ? VH_DATA_RAW : VH_DATA_TEXT;
    int64_t skip = 0;
    if (value_of(keys, HEADER_SIZE).text &&
        (!vh_span_integers(value_of(keys, HEADER_SIZE), 1, -1, &skip) ||
         (skip > 0 && skip < layout->data_start)))
        return refuse(keys, HEADER_SIZE, "the bytes before the voxels in their file, or -1");
    layout->is_at_end = skip < 0 && layout->encoding == VH_DATA_RAW;
    layout->data_start = vh_max(skip, layout->data_start);
    return VH_OK;
}

/* ITK ignores the letters, and programs disagree on whether they say where an axis starts or ends.
 * So they only confirm ITK's axes, which MetaImage calls RAI. */
static void weigh_letters(const header *keys, vh_layout *layout) {
    const vh_span letters = value_of(keys, LETTERS);
    layout->states_directions = vh_span_is(letters, "RAI");
    if (!layout->states_directions && letters.length > 0 && letters.text[0] != '?')
        vh_note(keys->reading->context,
                "%s: AnatomicalOrientation without a TransformMatrix is ambiguous, and is ignored "
                "as in ITK; give --orientation where it matters",
                keys->reading->path);
}

static vh_status read_geometry(const header *keys, vh_layout *layout) {
    const int rank = layout->space_rank;
    double spacing[VH_MAX_RANK], origin[VH_MAX_RANK] = {0}, matrix[VH_MAX_RANK * VH_MAX_RANK] = {0};
    for (int axis = 0; axis < rank; axis++)
        spacing[axis] = matrix[axis * rank + axis] = 1;
    VH_TRY(read_reals(keys, SPACING, rank, spacing, "a number for each axis"));
    VH_TRY(read_reals(keys, ORIGIN, rank, origin, "a number for each axis"));
    VH_TRY(read_reals(keys, MATRIX, rank * rank, matrix, "NDims numbers for each axis"));
    const double stated_unit = vh_unit_millimetres(value_of(keys, UNITS));
    const double unit = stated_unit == 0 ? 1 : stated_unit;
    for (int index = 0; index < rank; index++) {
        vh_file_axis *axis = &layout->axes[index + 1];
        const bool is_known = isfinite(spacing[index]) && spacing[index] != 0;
        axis->lacks_spacing = !is_known || stated_unit == 0;
        vh_set_step(axis, matrix + index * rank, rank);
        for (int row = 0; row < 3; row++)
            axis->step[row] *= is_known ? spacing[index] * unit : 1;
    }
    for (int row = 0; row < 3; row++)
        layout->origin[row] = origin[row] * unit;
    layout->states_spacing = value_of(keys, SPACING).text != NULL;
    layout->states_origin = value_of(keys, ORIGIN).text != NULL;
    layout->states_directions = value_of(keys, MATRIX).text != NULL;
    if (!layout->states_directions)
        weigh_letters(keys, layout);
    return VH_OK;
}

static vh_status read_image(vh_reading *reading, vh_header_text *loaded) {
    VH_TRY(vh_read_header_text(reading, &vh_metaimage_syntax, loaded));
    header keys = {.reading = reading};
    const char *text = loaded->text;
    for (vh_span line; vh_next_line(&text, &line);) {
        const entry found = split_line(line);
        if (found.key != KEYS && found.priority >= keys.entries[found.key].priority)
            keys.entries[found.key] = found;
    }
    if (value_of(&keys, DATA_FILE).length == 0)
        return vh_fail_file(reading->context, reading->path,
                            "the header does not end with ElementDataFile, so the file is "
                            "truncated or no image; copy or download it again");
    if (value_of(&keys, OBJECT_TYPE).text && !vh_span_is(value_of(&keys, OBJECT_TYPE), "Image"))
        return refuse(&keys, OBJECT_TYPE, "Image");
    vh_layout layout = {.format = "MetaImage",
                        .marks = vh_parse_marks(value_of(&keys, MARKS)),
                        .stored.slope = 1,
                        .data_name = data_name(loaded->text)};
    layout.data_start = layout.data_name.length ? 0 : loaded->bytes;
    VH_TRY(read_sizes(&keys, &layout));
    VH_TRY(read_type(&keys, &layout.stored));
    VH_TRY(read_storage(&keys, &layout));
    VH_TRY(read_geometry(&keys, &layout));
    return vh_read_layout(reading, &layout);
}

vh_status vh_metaimage_read(vh_reading *reading) {
    vh_header_text loaded = {.text = NULL};
    const vh_status status = read_image(reading, &loaded);
    free(loaded.text);
    return status;
}
