#include "options.h"

#include "util/macros.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_SHARDS = 100000 };

/* Reads integers that are separated by commas. Returns their count, or 0 if the text is invalid. */
static int read_integers(const char *text, int64_t min, int64_t max, int max_count,
                         int64_t *values) {
    for (int count = 0; count < max_count; count++) {
        char *end;
        errno = 0;
        values[count] = strtoll(text, &end, 10);
        if (end == text || errno || values[count] < min || values[count] > max)
            return 0;
        if (*end != ',')
            return *end ? 0 : count + 1;
        text = end + 1;
    }
    return 0;
}

static bool read_int(const char *text, int min, int max, int *value) {
    int64_t wide;
    if (!read_integers(text, min, max, 1, &wide))
        return false;
    *value = (int)wide;
    return true;
}

static bool read_cuda(const char *text, int *gpu) {
    static const char prefix[] = "cuda:";
    return strcasecmp(text, "cuda") == 0 || (strncasecmp(text, prefix, strlen(prefix)) == 0 &&
                                             read_int(text + strlen(prefix), 0, INT_MAX, gpu));
}

static bool parse_window(const char *text, arguments *into) {
    static const struct {
        const char *name;
        double bounds[2]; /* Hounsfield units */
    } presets[] = {
        {"lung", {-1350, 150}}, {"bone", {-500, 1300}}, {"soft", {-160, 240}}, {"brain", {0, 80}}};
    for (size_t index = 0; index < VH_COUNT(presets); index++) {
        if (strcasecmp(text, presets[index].name) == 0) {
            memcpy(into->window, presets[index].bounds, sizeof into->window);
            return true;
        }
    }
    for (int bound = 0; bound < 2; bound++) {
        char *end;
        into->window[bound] = strtod(text, &end);
        if (end == text || *end != (bound == 0 ? ',' : '\0'))
            return false;
        text = end + 1;
    }
    return into->window[0] < into->window[1] && isfinite(into->window[1] - into->window[0]);
}

static bool parse_percentiles(const char *text, arguments *into) {
    vh_numbers *list = &into->percentiles;
    for (char *end; list->count < VH_MAX_NUMBERS; text = end + 1) {
        const double value = strtod(text, &end);
        if (end == text || !(value >= 0 && value <= 100))
            return false;
        for (size_t earlier = 0; earlier < list->count; earlier++)
            if (list->values[earlier] == value)
                return false;
        list->values[list->count++] = value;
        if (*end != ',')
            return *end == '\0';
    }
    return false;
}

static bool parse_below(const char *text, arguments *into) {
    char *end;
    into->below = strtod(text, &end);
    return end != text && !*end && !isnan(into->below);
}

static bool parse_tolerance(const char *text, arguments *into) {
    char *end;
    into->tolerance = strtod(text, &end);
    return end != text && (!*end || strcasecmp(end, "mm") == 0) && into->tolerance >= 0 &&
           isfinite(into->tolerance);
}

static bool parse_kind(const char *text, arguments *into) {
    static const char *const names[] = {
        [VH_COMPARE_AUTO] = "auto", [VH_COMPARE_IMAGES] = "images", [VH_COMPARE_LABELS] = "labels"};
    for (into->kind = VH_COMPARE_AUTO; into->kind < VH_COUNT(names); into->kind++)
        if (strcasecmp(text, names[into->kind]) == 0)
            return true;
    return false;
}

static bool parse_size(const char *text, arguments *into) {
    const int count = read_integers(text, 1, INT64_MAX, 3, into->size);
    if (count == 1)
        into->size[1] = into->size[2] = into->size[0];
    if (count == 2)
        into->size[2] = 1;
    return count > 0;
}

static bool parse_at(const char *text, arguments *into) {
    into->at_count = read_integers(text, INT64_MIN, INT64_MAX, 3, into->at);
    return into->at_count >= 2;
}

static bool parse_against(const char *text, arguments *into) {
    into->against_scalar = strcasecmp(text, "scalar") == 0;
    return into->against_scalar || read_cuda(text, &into->gpu);
}

static bool parse_device(const char *text, arguments *into) {
    if (strcasecmp(text, "auto") == 0)
        into->device = VH_DEVICE_AUTO;
    else if (strcasecmp(text, "cpu") == 0)
        into->device = VH_DEVICE_CPU;
    else
        into->device = VH_DEVICE_CUDA;
    return into->device != VH_DEVICE_CUDA || read_cuda(text, &into->gpu);
}

static bool parse_threads(const char *text, arguments *into) {
    return read_int(text, 1, INT_MAX, &into->threads);
}

static bool parse_simd(const char *text, arguments *into) {
    for (into->simd = VH_SIMD_SCALAR; vh_simd_name(into->simd); into->simd++)
        if (strcasecmp(text, vh_simd_name(into->simd)) == 0)
            return true;
    return false;
}

static bool read_bytes(const char *text, size_t *value) {
    static const char multiples[] = "KMGT";
    char *unit;
    double bytes = strtod(text, &unit);
    const char *multiple = *unit ? strchr(multiples, toupper((unsigned char)*unit)) : NULL;
    if (multiple) {
        bytes = ldexp(bytes, 10 * (int)(multiple - multiples + 1));
        unit += strcasecmp(unit + 1, "iB") == 0 ? 2 : 1;
    }
    if ((*unit && strcasecmp(unit, "B") != 0) || !(bytes >= 1 && bytes < (double)SIZE_MAX))
        return false;
    *value = (size_t)bytes;
    return true;
}

static bool parse_gpu_memory(const char *text, arguments *into) {
    return read_bytes(text, &into->gpu_memory);
}

static bool parse_memory(const char *text, arguments *into) {
    return read_bytes(text, &into->memory);
}

static bool parse_shard(const char *text, arguments *into) {
    char *slash;
    const long shard = strtol(text, &slash, 10);
    if (*slash != '/' || !read_int(slash + 1, 1, MAX_SHARDS, &into->shards) || shard < 1 ||
        shard > into->shards)
        return false;
    into->shard = (int)shard;
    return true;
}

static bool parse_jobs(const char *text, arguments *into) {
    return read_int(text, 1, INT_MAX, &into->jobs);
}

static bool parse_spacing(const char *text, arguments *into) {
    double *spacing = into->read.spacing;
    for (int axis = 0; axis < 3; axis++) {
        char *end;
        spacing[axis] = strtod(text, &end);
        if (!(spacing[axis] > 0) || isinf(spacing[axis]))
            return false;
        if (strncasecmp(end, "mm", 2) == 0)
            end += 2;
        if (*end != ',') {
            if (axis == 0)
                spacing[1] = spacing[2] = spacing[0];
            return *end == '\0';
        }
        text = end + 1;
    }
    return false;
}

/* It needs one letter from each pair of opposite directions. */
static bool parse_orientation(const char *text, arguments *into) {
    into->read.orientation = text;
    return strlen(text) == 3 && strpbrk(text, "RLrl") && strpbrk(text, "APap") &&
           strpbrk(text, "SIsi");
}

static bool parse_volume(const char *text, arguments *into) {
    return read_integers(text, 0, INT64_MAX, 1, &into->read.volume) == 1;
}

static bool parse_series(const char *text, arguments *into) {
    int64_t series = 0;
    const bool is_valid = read_integers(text, 1, INT32_MAX, 1, &series) == 1;
    into->read.series = (int32_t)series;
    return is_valid;
}

static bool parse_even_slices(const char *text, arguments *into) {
    into->read.even_slices = true;
    return true;
}

#define FILE_NAME(field) .expected = "a file name", .text_offset = offsetof(arguments, field)

const option options[OPTION_COUNT] = {
    [OPTION_OUTPUT] = {.name = "--output",
                       .short_name = "-o",
                       .placeholder = "FILE",
                       .summary = "File to write: .nii, .nii.gz, .hdr, .nrrd, .seg.nrrd, .nhdr, "
                                  ".mha, .mhd or .png. With {k} in its name, each slice becomes a "
                                  "PNG file. The view command always writes one PNG file",
                       FILE_NAME(output)},
    [OPTION_PREVIEW] = {.name = "--preview",
                        .placeholder = "PNG",
                        .summary = "Also write a picture of three slices. It shows the result, or "
                                   "where two results differ",
                        .expected = "a file name that ends with .png",
                        .text_offset = offsetof(arguments, preview)},
    [OPTION_WINDOW] = {.name = "--window",
                       .placeholder = "lung|bone|soft|brain|L,U",
                       .summary = "Values that the picture shows as black and white. The named "
                                  "windows are for CT (default: chosen from the image)",
                       .expected =
                           "lung, bone, soft, brain, or a lower and an upper value like -1000,400",
                       .parse = parse_window},
    [OPTION_TABLE] = {.name = "--table",
                      .placeholder = "CSV",
                      .summary = "Write the rows of stats and compare to this file. A batch writes "
                                 "one table for all inputs, with the columns of its list",
                      FILE_NAME(table)},
    [OPTION_GALLERY] = {.name = "--gallery",
                        .placeholder = "HTML",
                        .summary =
                            "Write a web page with a picture and figures for each input, and "
                            "with failed and unusual inputs first",
                        FILE_NAME(gallery)},
    [OPTION_LIST] = {.name = "--list",
                     .placeholder = "CSV",
                     .summary = "Read the inputs from the column named input. Every other column "
                                "becomes a field, like {seed}, for the steps and outputs",
                     FILE_NAME(list)},
    [OPTION_REPORT] = {.name = "--report",
                       .placeholder = "CSV",
                       .summary = "Write a report with one row for each input: status, error, "
                                  "device, voxels, volume, thresholds, times and notes",
                       FILE_NAME(report)},
    [OPTION_RESUME] = {.name = "--resume",
                       .summary = "Skip the inputs that the report lists as finished"},
    [OPTION_OVERWRITE] = {.name = "--overwrite",
                          .summary = "Also replace files that voxhalo did not write or that have "
                                     "been changed since, such as masks corrected by hand"},
    [OPTION_SHARD] =
        {.name = "--shard",
         .placeholder = "I/N",
         .summary = "Split the inputs into N parts and process only part I, which holds every Nth "
                    "input. I counts from 1, and replaces {shard} in --report, --table and "
                    "--gallery",
         .default_text = "1/1",
         .expected = "I/N with I from 1 to N, like 1/8, and N up to 100000",
         .parse = parse_shard},
    [OPTION_JOBS] =
        {.name = "--jobs",
         .placeholder = "N",
         .summary =
             "Maximum number of inputs to process at the same time (default: one for each thread)",
         .expected = "a whole number from 1",
         .parse = parse_jobs},
    [OPTION_MEMORY] = {.name = "--memory",
                       .placeholder = "SIZE",
                       .summary = "Total memory for the inputs that are being processed, like 8G "
                                  "(default: half of what the machine or the job allows)",
                       .expected = "a size in bytes, or with K, M, G or T, like 8G",
                       .parse = parse_memory},
    [OPTION_MASK] = {.name = "--mask",
                     .placeholder = "FILE",
                     .summary = "Mask or label image to outline",
                     FILE_NAME(mask)},
    [OPTION_IMAGE] = {.name = "--image",
                      .placeholder = "FILE",
                      .summary = "Scan that belongs to the labels. The stats command measures its "
                                 "values under each label, and compare draws its picture on it",
                      FILE_NAME(image)},
    [OPTION_PERCENTILES] =
        {.name = "--percentiles",
         .placeholder = "P,...",
         .summary = "Also give these percentiles of the values of --image, in columns like p5",
         .expected = "up to 16 different numbers from 0 to 100, like 5,95",
         .parse = parse_percentiles},
    [OPTION_BELOW] = {.name = "--below",
                      .placeholder = "V",
                      .summary =
                          "Also give the share of the values of --image that are less than V",
                      .expected = "one number, like -950",
                      .parse = parse_below},
    [OPTION_KIND] = {.name = "--kind",
                     .placeholder = "auto|images|labels",
                     .summary = "How to compare the two files. Labels and masks also get overlaps "
                                "and surface distances",
                     .default_text = "auto",
                     .expected = "auto, images or labels",
                     .parse = parse_kind},
    [OPTION_TOLERANCE] = {.name = "--tolerance",
                          .placeholder = "T",
                          .summary = "Also give the surface Dice, nsd: the share of both surfaces "
                                     "that lies within T millimetres of the other",
                          .expected = "a length in mm from 0, like 2",
                          .parse = parse_tolerance},
    [OPTION_TRUTH] = {.name = "--truth",
                      .placeholder = "FILE",
                      .summary = "Also write the true mask of the lungs",
                      FILE_NAME(truth)},
    [OPTION_SIZE] = {.name = "--size",
                     .placeholder = "X,Y[,Z]",
                     .summary = "Number of voxels along each axis. One number gives a cube, and "
                                "X,Y gives the middle slice",
                     .default_text = "128,128,128",
                     .expected = "one to three whole numbers from 1, like 128,128,64",
                     .parse = parse_size},
    [OPTION_AT] = {.name = "--at",
                   .placeholder = "i,j,k",
                   .summary = "Indices of a voxel, or i,j in 2D. The info command prints its value "
                              "and position, and the slices of view cross there",
                   .expected = "a voxel's indices, like 6,35,108",
                   .parse = parse_at},
    [OPTION_PROJECT] = {.name = "--project",
                        .summary = "Draw maximum intensity projections instead of slices"},
    [OPTION_AGAINST] = {.name = "--against",
                        .placeholder = "cuda[:N]|scalar",
                        .summary = "What to compare the CPU with: a GPU, or plain C on one thread",
                        .default_text = "cuda",
                        .expected = "cuda, cuda:N or scalar",
                        .parse = parse_against},
    [OPTION_DEVICE] = {.name = "--device",
                       .placeholder = "auto|cpu|cuda[:N]",
                       .summary = "Device to compute on. auto chooses the one that should finish "
                                  "first, and cuda fails if it cannot use the GPU",
                       .default_text = "auto",
                       .expected = "auto, cpu, cuda or cuda:N",
                       .parse = parse_device},
    [OPTION_THREADS] = {.name = "--threads",
                        .placeholder = "N",
                        .summary = "Number of CPU threads (default: all usable cores)",
                        .expected = "a whole number from 1",
                        .parse = parse_threads},
    [OPTION_SIMD] = {.name = "--simd",
                     .placeholder = "scalar|avx2|avx512",
                     .summary = "CPU instruction set (default: the best that the CPU supports)",
                     .expected = "scalar, avx2 or avx512",
                     .parse = parse_simd},
    [OPTION_GPU_MEMORY] = {.name = "--gpu-memory",
                           .placeholder = "SIZE",
                           .summary = "Maximum GPU memory to use, like 512M or 8G. Larger images "
                                      "are processed in parts (default: all free memory)",
                           .expected = "a size in bytes, or with K, M, G or T, like 512M",
                           .parse = parse_gpu_memory},
    [OPTION_SPACING] = {.name = "--spacing",
                        .placeholder = "X,Y[,Z]",
                        .summary =
                            "Voxel spacing in millimetres, which overrides the spacing in the file",
                        .expected = "one to three lengths in mm above 0, like 0.7,0.7,2.5",
                        .parse = parse_spacing,
                        .takes_fields = true},
    [OPTION_ORIENTATION] = {.name = "--orientation",
                            .placeholder = "LETTERS",
                            .summary = "Directions of the axes i, j and k in the patient, like "
                                       "LPS, for a file that does not state them",
                            .expected = "three letters like LPS: one of R or L, one of A or P and "
                                        "one of S or I, in the order of the axes",
                            .parse = parse_orientation,
                            .takes_fields = true},
    [OPTION_VOLUME] = {.name = "--volume",
                       .placeholder = "N",
                       .summary = "Read only this volume of a 4D file, counting from 0",
                       .expected = "a whole number from 0",
                       .parse = parse_volume,
                       .takes_fields = true},
    [OPTION_SERIES] = {.name = "--series",
                       .placeholder = "N",
                       .summary =
                           "Read this series of a DICOM folder, as `voxhalo info` numbers them",
                       .expected = "a number from 1, as `voxhalo info` lists them",
                       .parse = parse_series,
                       .takes_fields = true},
    [OPTION_EVEN_SLICES] = {.name = "--even-slices",
                            .summary =
                                "Interpolate a DICOM series whose slices are uneven or missing",
                            .parse = parse_even_slices},
    [OPTION_NAMES] =
        {.name = "--names",
         .placeholder = "FILE",
         .summary =
             "Names and colours for the label maps that are read: an ITK-SNAP, 3D Slicer or "
             "FreeSurfer table, nnU-Net's dataset.json, a .seg.nrrd, or a NIfTI file with names",
         FILE_NAME(names),
         .takes_fields = true},
    [OPTION_JSON] = {.name = "--json",
                     .summary = "Print the results as one JSON object on standard output"},
    [OPTION_QUIET] = {.name = "--quiet", .summary = "Do not show progress or notes"},
};

bool take_value(option_id id, const char *text, arguments *into) {
    if (options[id].parse)
        return options[id].parse(text, into);
    memcpy((char *)into + options[id].text_offset, &text, sizeof text);
    return text[0] != '\0';
}

option_id option_named(const char *word) {
    const size_t length = strcspn(word, "=");
    for (option_id id = 0; id < OPTION_COUNT; id++) {
        const char *name = word[0] && word[1] == '-' ? options[id].name : options[id].short_name;
        if (name && strncmp(name, word, length) == 0 && !name[length])
            return id;
    }
    return OPTION_COUNT;
}
