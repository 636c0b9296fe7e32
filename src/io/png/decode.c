/* Each row becomes voxels as libpng inflates it, so no copy of the image is held. */
#include "io/input.h"
#include "io/png/codec.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* After the last pixel libpng would inflate whatever follows, however much. A sound stream has
 * only a few bytes left there. */
enum { MAX_BYTES_PAST_PIXELS = 32 << 10, FRAME_CHUNK = 'f' << 24 | 'd' << 16 | 'A' << 8 | 'T' };

typedef struct decoder {
    vh_png *png;
    vh_type type;
    void *voxels; /* NULL to read only the header */
    vh_colours *colours;

    png_color_16p key; /* the transparent colour of a file without a palette, or NULL */
    int64_t pixels_left;
    bool stream_ended;
    bool past_pixels; /* but not yet at the end of their zlib stream */
    size_t bytes_past_pixels;
} decoder;

static _Noreturn void on_error(png_structp state, const char *message) {
    const decoder *job = png_get_error_ptr(state);
    vh_png_record(job->png, VH_ERROR_FILE, "the PNG is damaged (%s); copy or export it again",
                  message);
    png_longjmp(state, 1);
}

/* libpng only warns of surplus rows and of a wrong checksum at the end of the pixels. The standard
 * allows unused bytes behind that end, and other warnings concern chunks without values. */
static void on_warning(png_structp state, const char *message) {
    decoder *job = png_get_error_ptr(state);
    job->stream_ended |= strstr(message, "Extra compressed data") != NULL;
    job->past_pixels &= !job->stream_ended;
    if (job->past_pixels)
        on_error(state, message);
}

/* libpng reports a lack of memory as it does damage, so this tells them apart. */
static png_voidp allocate(png_structp state, png_alloc_size_t bytes) {
    void *memory = malloc(bytes);
    if (!memory)
        vh_png_record(png_get_mem_ptr(state), VH_ERROR_MEMORY, "%s", "out of memory");
    return memory;
}

static void read_bytes(png_structp state, png_bytep to, size_t size) {
    decoder *job = png_get_io_ptr(state);
    if (png_get_io_chunk_type(state) == FRAME_CHUNK)
        vh_png_stop(
            job->png, VH_ERROR_FILE,
            "is an animated PNG; save its frames as slices, as `ffmpeg -i IN slices/%d.png` does");
    if (job->past_pixels && (job->bytes_past_pixels += size) > MAX_BYTES_PAST_PIXELS)
        png_error(state, "IDAT: Too much image data");
    if (fread(to, 1, size, job->png->file) != size)
        png_error(state, feof(job->png->file) ? "truncated" : strerror(errno));
}

static void read_colours(decoder *job) {
    vh_png *png = job->png;
    png_structp state = png->state;
    png_infop info = png->info;
    const int kind = png_get_color_type(state, info);
    png_bytep alphas = NULL;
    int alpha_count = 0;
    png->has_alpha =
        png_get_tRNS(state, info, &alphas, &alpha_count, &job->key) || kind & PNG_COLOR_MASK_ALPHA;
    png->has_colour = kind == PNG_COLOR_TYPE_RGB || kind == PNG_COLOR_TYPE_RGB_ALPHA;
    png_colorp entries = NULL;
    vh_palette *palette = png->palette;
    palette->count = 0;
    if (kind == PNG_COLOR_TYPE_PALETTE)
        png_get_PLTE(state, info, &entries, &palette->count);
    for (int at = 0; at < palette->count; at++)
        palette->colours[at] = (vh_colour){entries[at].red, entries[at].green, entries[at].blue,
                                           at < alpha_count ? alphas[at] : UINT8_MAX};
    png->gives_indices = vh_palette_is_coloured(palette);
}

static void read_header(void *shared) {
    static const char *const pixels[] = {[PNG_COLOR_TYPE_GRAY] = "grey",
                                         [PNG_COLOR_TYPE_RGB] = "RGB",
                                         [PNG_COLOR_TYPE_PALETTE] = "palette",
                                         [PNG_COLOR_TYPE_GRAY_ALPHA] = "grey and alpha",
                                         [PNG_COLOR_TYPE_RGB_ALPHA] = "RGBA"};
    decoder *job = shared;
    vh_png *png = job->png;
    png_structp state = png->state;
    png_infop info = png->info;
    png_set_read_fn(state, job, read_bytes);
    png_set_user_limits(state, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    /* Text and profiles are passed over without being inflated or kept, so any size will do. */
    png_set_keep_unknown_chunks(state, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_set_chunk_malloc_max(state, 0);
    png_read_info(state, info);

    const int64_t width = png_get_image_width(state, info);
    const int64_t height = png_get_image_height(state, info);
    const int bits = png_get_bit_depth(state, info);
    if (job->voxels && (width != png->width || height != png->height || bits != png->bits))
        vh_png_stop(job->png, VH_ERROR_FILE, "the file changed while it was read; try again");
    png->width = width;
    png->height = height;
    png->bits = bits;
    png->value_bits = png_get_color_type(state, info) == PNG_COLOR_TYPE_PALETTE ? 8 : bits;
    png->pixels = pixels[png_get_color_type(state, info)];
    read_colours(job);

    struct stat facts;
    const double claimed = (double)png_get_rowbytes(state, info) * (double)height;
    if (fstat(fileno(job->png->file), &facts) == 0 &&
        claimed > (double)facts.st_size * VH_MAX_DEFLATE_RATIO)
        png_error(state, "truncated: the header claims more pixels than the file can hold");
}

static void store(const decoder *job, int64_t at, uint32_t value) {
    if (job->type == VH_UINT8)
        ((uint8_t *)job->voxels)[at] = (uint8_t)value;
    else
        ((uint16_t *)job->voxels)[at] = (uint16_t)value;
}

static uint16_t sample(const png_row_info *row, const uint8_t *bytes, int64_t at) {
    return row->bit_depth == 16 ? (uint16_t)(bytes[2 * at] << 8 | bytes[2 * at + 1]) : bytes[at];
}

static vh_colour colour_at(const decoder *job, const png_row_info *row, const uint8_t *bytes,
                           int64_t at) {
    if (row->color_type == PNG_COLOR_TYPE_PALETTE)
        return job->png->palette->colours[bytes[at]];
    const int64_t first = at * row->channels, step = row->color_type & PNG_COLOR_MASK_COLOR ? 1 : 0;
    vh_colour colour = {sample(row, bytes, first), sample(row, bytes, first + step),
                        sample(row, bytes, first + 2 * step),
                        row->bit_depth == 16 ? UINT16_MAX : UINT8_MAX};
    const png_color_16 *key = job->key;
    if (row->color_type & PNG_COLOR_MASK_ALPHA)
        colour.alpha = sample(row, bytes, first + row->channels - 1);
    else if (key && (step ? colour.red == key->red && colour.green == key->green &&
                                colour.blue == key->blue
                          : colour.red == key->gray))
        colour.alpha = 0;
    return colour;
}

static uint32_t to_grey(const decoder *job, vh_colour colour) {
    job->png->became_luma |= colour.red != colour.green || colour.green != colour.blue;
    const uint32_t value = vh_luma(colour.red, colour.green, colour.blue);
    if (job->colours)
        vh_colours_add(job->colours, value, colour);
    return value;
}

static void check_indices(const decoder *job, const uint8_t *indices, int64_t count) {
    uint8_t greatest = 0;
    for (int64_t at = 0; at < count; at++)
        greatest = indices[at] > greatest ? indices[at] : greatest;
    if (greatest >= job->png->palette->count)
        png_error(job->png->state, "a pixel is outside the palette");
}

static void store_row(png_structp state, png_row_infop row, png_bytep bytes) {
    decoder *job = png_get_user_transform_ptr(state);
    const int64_t width = job->png->width, j = png_get_current_row_number(state);
    int64_t first = j * width, step = 1;
    if (png_get_interlace_type(state, job->png->info) == PNG_INTERLACE_ADAM7) {
        const int pass = png_get_current_pass_number(state);
        first = PNG_ROW_FROM_PASS_ROW(j, pass) * width + PNG_PASS_START_COL(pass);
        step = PNG_PASS_COL_OFFSET(pass);
    }
    const int64_t count = row->width;
    if (row->color_type == PNG_COLOR_TYPE_PALETTE)
        check_indices(job, bytes, count);
    if (job->png->gives_indices || (row->color_type == PNG_COLOR_TYPE_GRAY && !job->colours))
        for (int64_t at = 0; at < count; at++)
            store(job, first + at * step, sample(row, bytes, at));
    else
        for (int64_t at = 0; at < count; at++)
            store(job, first + at * step, to_grey(job, colour_at(job, row, bytes, at)));
    job->pixels_left -= count;
    job->past_pixels = job->pixels_left == 0 && !job->stream_ended;
}

static void read_pixels(void *shared) {
    decoder *job = shared;
    vh_png *png = job->png;
    png_structp state = png->state;
    read_header(job);
    png_set_packing(state);
    png_set_read_user_transform_fn(state, store_row);
    png_set_user_transform_info(state, job, 0, 0);
    const int64_t count = job->pixels_left = png->width * png->height;
    for (int64_t row = 0; job->pixels_left > 0; row++) {
        vh_png_report_row(png, row, 1 - (double)job->pixels_left / (double)count);
        png_read_row(state, NULL, NULL);
    }
    job->past_pixels = false;
    png_read_end(state, png->info);
}

static void read_file(decoder *job, const char *path, void (*work)(void *)) {
    vh_png *png = job->png;
    png->file = fopen(path, "rbe");
    if (!png->file) {
        vh_png_record(png, errno == ENOMEM ? VH_ERROR_MEMORY : VH_ERROR_FILE,
                      "cannot be opened: %s", strerror(errno));
        return;
    }
    png->state = png_create_read_struct_2(PNG_LIBPNG_VER_STRING, job, on_error, on_warning, png,
                                          allocate, NULL);
    vh_png_guard(png, work, job);
    png_destroy_read_struct(&png->state, &png->info, NULL);
    fclose(png->file);
    png->file = NULL;
}

void vh_png_decode_header(vh_png *png, const char *path) {
    read_file(&(decoder){.png = png}, path, read_header);
}

void vh_png_decode(vh_png *png, const char *path, vh_colours *colours, vh_type type, void *voxels) {
    read_file(&(decoder){.png = png, .colours = colours, .type = type, .voxels = voxels}, path,
              read_pixels);
}
