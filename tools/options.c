#include "options.h"

#include "util/macros.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_SHARDS = 100000 };

/* Reads up to `most` integers joined by commas. Returns how many, or 0 if the text is wrong. */
static int read_integers(const char *text, int64_t least, int64_t greatest, int most,
                         int64_t *values) {
    for (int count = 0; count < most; count++) {
        char *end;
        errno = 0;
        values[count] = strtoll(text, &end, 10);
        if (end == text || errno || values[count] < least || values[count] > greatest)
            return 0;
        if (*end != ',')
            return *end ? 0 : count + 1;
        text = end + 1;
    }
    return 0;
}

static bool read_int(const char *text, int least, int greatest, int *value) {
    int64_t wide;
    if (!read_integers(text, least, greatest, 1, &wide))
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
    if (*slash != '/' || !read_int(slash + 1, 1, MOST_SHARDS, &into->shards) || shard < 1 ||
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

/* One letter of each opposite pair. */
static bool parse_orientation(const char *text, arguments *into) {
    into->read.orientation = text;
    return strlen(text) == 3 && strpbrk(text, "RLrl") && strpbrk(text, "APap") &&
           strpbrk(text, "SIsi");
}

static bool parse_volume(const char *text, arguments *into) {
    return read_integers(text, 0, INT64_MAX, 1, &into->read.volume) == 1;
}

#define FILE_NAME(field) .expected = "a file name", .kept_at = offsetof(arguments, field)

const option options[OPTION_COUNT] = {
    [OPTION_OUTPUT] = {.name = "--output",
                       .short_name = "-o",
                       .placeholder = "FILE",
                       .summary = "The file to write: .nii, .nii.gz, .hdr or .png, where {k} in "
                                  "the name gives a PNG for each slice. view writes one .png",
                       FILE_NAME(output)},
    [OPTION_PREVIEW] =
        {.name = "--preview",
         .placeholder = "PNG",
         .summary =
             "Also write a picture: three slices that show the result, or where two results differ",
         .expected = "a file name that ends with .png",
         .kept_at = offsetof(arguments, preview)},
    [OPTION_WINDOW] = {.name = "--window",
                       .placeholder = "lung|bone|soft|brain|L,U",
                       .summary = "The values that the picture shows as black and white, if not "
                                  "chosen from the image. The names are for CT",
                       .expected =
                           "lung, bone, soft, brain, or a lower and an upper value like -1000,400",
                       .parse = parse_window},
    [OPTION_LIST] = {.name = "--list",
                     .placeholder = "CSV",
                     .summary = "The inputs, in a column named input. Any other column fills its "
                                "{name} in the steps and outputs",
                     FILE_NAME(list)},
    [OPTION_REPORT] = {.name = "--report",
                       .placeholder = "CSV",
                       .summary = "Write a row for each input: status, error, device, voxels, "
                                  "volume, thresholds, times and notes",
                       FILE_NAME(report)},
    [OPTION_RESUME] = {.name = "--resume",
                       .summary = "Skip the inputs that the report shows as finished"},
    [OPTION_OVERWRITE] = {.name = "--overwrite",
                          .summary = "Also replace files that voxhalo did not write or that were "
                                     "changed since, such as masks corrected by hand"},
    [OPTION_SHARD] = {.name = "--shard",
                      .placeholder = "I/N",
                      .summary = "Take only every Nth input, starting with the Ith. I counts from "
                                 "1, and fills {shard} in the report's name",
                      .default_text = "1/1",
                      .expected = "I/N with I from 1 to N, like 1/8, and N up to 100000",
                      .parse = parse_shard},
    [OPTION_JOBS] = {.name = "--jobs",
                     .placeholder = "N",
                     .summary = "The most inputs in progress at once, if not one for each thread",
                     .expected = "a whole number from 1",
                     .parse = parse_jobs},
    [OPTION_MEMORY] = {.name = "--memory",
                       .placeholder = "SIZE",
                       .summary = "The memory that the inputs in progress share, like 8G, if not "
                                  "half of what the machine or the job allows",
                       .expected = "a size in bytes, or with K, M, G or T, like 8G",
                       .parse = parse_memory},
    [OPTION_MASK] = {.name = "--mask",
                     .placeholder = "FILE",
                     .summary = "A mask or labels to outline",
                     FILE_NAME(mask)},
    [OPTION_IMAGE] = {.name = "--image",
                      .placeholder = "FILE",
                      .summary = "The scan: stats describes its values under each label, and "
                                 "compare's picture is drawn on it",
                      FILE_NAME(image)},
    [OPTION_KIND] =
        {.name = "--kind",
         .placeholder = "auto|images|labels",
         .summary =
             "What the two are: labels, which includes masks, get overlaps and distances too",
         .default_text = "auto",
         .expected = "auto, images or labels",
         .parse = parse_kind},
    [OPTION_TRUTH] = {.name = "--truth",
                      .placeholder = "FILE",
                      .summary = "Also write the true mask of the lungs",
                      FILE_NAME(truth)},
    [OPTION_SIZE] = {.name = "--size",
                     .placeholder = "X,Y[,Z]",
                     .summary = "Voxels along each axis; X,Y gives the middle slice, one number "
                                "gives a cube",
                     .default_text = "128,128,128",
                     .expected = "one to three whole numbers from 1, like 128,128,64",
                     .parse = parse_size},
    [OPTION_AT] = {.name = "--at",
                   .placeholder = "i,j,k",
                   .summary = "A voxel: info gives its value and position, and view's slices meet "
                              "in it. In 2D, i,j will do",
                   .expected = "a voxel's indices, like 6,35,108",
                   .parse = parse_at},
    [OPTION_AGAINST] = {.name = "--against",
                        .placeholder = "cuda[:N]|scalar",
                        .summary = "What the CPU is compared with: a GPU, or plain C on one "
                                   "thread",
                        .default_text = "cuda",
                        .expected = "cuda, cuda:N or scalar",
                        .parse = parse_against},
    [OPTION_DEVICE] = {.name = "--device",
                       .placeholder = "auto|cpu|cuda[:N]",
                       .summary = "Where to compute: auto takes whichever should finish first; "
                                  "cuda uses the GPU or fails",
                       .default_text = "auto",
                       .expected = "auto, cpu, cuda or cuda:N",
                       .parse = parse_device},
    [OPTION_THREADS] =
        {.name = "--threads",
         .placeholder = "N",
         .summary = "CPU threads, if not one for each core that the machine or the job allows",
         .expected = "a whole number from 1",
         .parse = parse_threads},
    [OPTION_SIMD] = {.name = "--simd",
                     .placeholder = "scalar|avx2|avx512",
                     .summary = "The CPU's instruction set, if not its best",
                     .expected = "scalar, avx2 or avx512",
                     .parse = parse_simd},
    [OPTION_GPU_MEMORY] =
        {.name = "--gpu-memory",
         .placeholder = "SIZE",
         .summary = "The most GPU memory to use, like 512M or 8G; larger images go in slabs",
         .expected = "a size in bytes, or with K, M, G or T, like 512M",
         .parse = parse_gpu_memory},
    [OPTION_SPACING] = {.name = "--spacing",
                        .placeholder = "X,Y[,Z]",
                        .summary = "Millimetres between voxels, in place of the file's",
                        .expected = "one to three lengths in mm above 0, like 0.7,0.7,2.5",
                        .parse = parse_spacing,
                        .takes_fields = true},
    [OPTION_ORIENTATION] = {.name = "--orientation",
                            .placeholder = "LETTERS",
                            .summary = "Where i, j and k point in the patient, like LPS, for an "
                                       "image whose file does not say",
                            .expected = "three letters like LPS: one of R or L, one of A or P and "
                                        "one of S or I, in the order of the axes",
                            .parse = parse_orientation,
                            .takes_fields = true},
    [OPTION_VOLUME] = {.name = "--volume",
                       .placeholder = "N",
                       .summary = "Take only this volume of a 4D file, counting from 0",
                       .expected = "a whole number from 0",
                       .parse = parse_volume,
                       .takes_fields = true},
    [OPTION_JSON] = {.name = "--json", .summary = "Print one JSON object on standard output"},
    [OPTION_QUIET] = {.name = "--quiet", .summary = "Show no progress and no notes"},
};

bool take_value(option_id id, const char *text, arguments *into) {
    if (options[id].parse)
        return options[id].parse(text, into);
    memcpy((char *)into + options[id].kept_at, &text, sizeof text);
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

const vh_option_info *step_option_named(const vh_step_info *step, const char *word) {
    if (!step || strncmp(word, "--", 2) != 0)
        return NULL;
    const size_t length = strcspn(word + 2, "=");
    const vh_option_info *info;
    for (size_t index = 0; (info = vh_step_option_at(step, index)); index++)
        if (strncasecmp(info->name, word + 2, length) == 0 && !info->name[length])
            break;
    return info;
}
