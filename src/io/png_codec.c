/* libpng's simplified API applies gamma and alpha, so this uses the classic one, whose errors
 * leave by longjmp. */
#include "io/png_codec.h"

#include "core/voxel.h"
#include "io/convert.h"
#include "io/input.h"

#include <errno.h>
#include <math.h>
#include <png.h>
#include <stdlib.h>
#include <sys/stat.h>

/* On CT slices, zlib's default of 6 takes three times as long for a tenth fewer bytes. */
enum { COMPRESSION_LEVEL = 2, ROWS_BETWEEN_REPORTS = 256 };

typedef struct codec {
    vh_png *png;
    FILE *file;
    png_structp state;
    png_infop info;
    uint8_t *rows;
    vh_type type;
    void *voxels; /* NULL to read only the header */
    bool labels;
    bool is_mask;
    bool is_rgb; /* to be written: three voxels make a pixel */
} codec;

static void record(vh_png *png, vh_status status, const char *format, const char *detail) {
    if (png->status != VH_OK)
        return;
    png->status = status;
    snprintf(png->problem, sizeof png->problem, format, detail);
}

static _Noreturn void on_error(png_structp state, const char *message) {
    record(png_get_error_ptr(state), VH_ERROR_FILE,
           "the PNG is damaged (%s); copy or export it again", message);
    png_longjmp(state, 1);
}

/* Warnings concern chunks that do not change the stored values. */
static void on_warning(png_structp state, const char *message) {}

static _Noreturn void stop(const codec *job, vh_status status, const char *problem) {
    record(job->png, status, "%s", problem);
    png_longjmp(job->state, 1);
}

static void report_row(const codec *job, int64_t row, int64_t rows) {
    if (job->png->progress && row % ROWS_BETWEEN_REPORTS == 0 &&
        vh_progress(job->png->progress, (double)row / (double)rows) != VH_OK)
        stop(job, VH_ERROR_CANCELLED, "cancelled");
}

static void allocate_rows(codec *job, size_t bytes) {
    job->rows = calloc(bytes, 1);
    if (!job->rows)
        stop(job, VH_ERROR_MEMORY, "out of memory");
}

static void run_guarded(codec *job, void (*work)(codec *)) {
    job->info = png_create_info_struct(job->state);
    if (!job->info)
        record(job->png, VH_ERROR_MEMORY, "%s", "out of memory");
    else if (setjmp(png_jmpbuf(job->state)) == 0)
        work(job);
    free(job->rows);
}

static void read_bytes(png_structp state, png_bytep to, size_t size) {
    const codec *job = png_get_io_ptr(state);
    if (fread(to, 1, size, job->file) != size)
        png_error(state, feof(job->file) ? "truncated" : strerror(errno));
}

static void read_header(codec *job) {
    static const char *const pixels[] = {[PNG_COLOR_TYPE_GRAY] = "grey",
                                         [PNG_COLOR_TYPE_RGB] = "RGB",
                                         [PNG_COLOR_TYPE_PALETTE] = "palette",
                                         [PNG_COLOR_TYPE_GRAY_ALPHA] = "grey and alpha",
                                         [PNG_COLOR_TYPE_RGB_ALPHA] = "RGBA"};
    vh_png *png = job->png;
    png_set_read_fn(job->state, job, read_bytes);
    png_set_user_limits(job->state, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_read_info(job->state, job->info);
    const int64_t width = png_get_image_width(job->state, job->info);
    const int64_t height = png_get_image_height(job->state, job->info);
    const int bits = png_get_bit_depth(job->state, job->info);
    if (job->voxels && (width != png->width || height != png->height || bits != png->bits))
        stop(job, VH_ERROR_FILE, "the file changed while it was read; try again");
    png->width = width;
    png->height = height;
    png->bits = bits;
    png->pixels = pixels[png_get_color_type(job->state, job->info)];

    struct stat facts;
    const double claimed = (double)png_get_rowbytes(job->state, job->info) * (double)height;
    if (fstat(fileno(job->file), &facts) == 0 &&
        claimed > (double)facts.st_size * VH_MAX_DEFLATE_RATIO)
        png_error(job->state, "truncated: the header claims more pixels than the file can hold");
}

static void store(const codec *job, int64_t at, uint32_t value) {
    if (job->type == VH_UINT8)
        ((uint8_t *)job->voxels)[at] = (uint8_t)value;
    else
        ((uint16_t *)job->voxels)[at] = (uint16_t)value;
}

static uint32_t sample(const codec *job, int64_t at) {
    const uint8_t *rows = job->rows;
    return job->png->bits == 16 ? (uint32_t)rows[2 * at] << 8 | rows[2 * at + 1] : rows[at];
}

static uint32_t to_grey(const codec *job, uint32_t red, uint32_t green, uint32_t blue) {
    job->png->became_luma |= red != green || green != blue;
    return vh_luma(red, green, blue);
}

static void store_palette(const codec *job, int64_t count) {
    png_colorp palette = NULL;
    int entries = 0;
    png_get_PLTE(job->state, job->info, &palette, &entries);
    bool coloured = false;
    for (int at = 0; at < entries; at++)
        coloured |= palette[at].red != palette[at].green || palette[at].green != palette[at].blue;
    for (int64_t at = 0; at < count; at++) {
        const int index = job->rows[at];
        if (index >= entries)
            png_error(job->state, "a pixel is outside the palette");
        const png_color colour = palette[index];
        store(job, at,
              coloured && job->labels ? (uint32_t)index
                                      : to_grey(job, colour.red, colour.green, colour.blue));
    }
}

static void store_pixels(const codec *job) {
    const int64_t count = job->png->width * job->png->height;
    const int colour_type = png_get_color_type(job->state, job->info);
    if (colour_type == PNG_COLOR_TYPE_PALETTE)
        store_palette(job, count);
    else if (colour_type == PNG_COLOR_TYPE_RGB)
        for (int64_t at = 0; at < count; at++)
            store(job, at,
                  to_grey(job, sample(job, 3 * at), sample(job, 3 * at + 1),
                          sample(job, 3 * at + 2)));
    else
        for (int64_t at = 0; at < count; at++)
            store(job, at, sample(job, at));
}

static void read_pixels(codec *job) {
    read_header(job);
    png_set_packing(job->state);
    png_set_strip_alpha(job->state);
    const int passes = png_set_interlace_handling(job->state);
    png_read_update_info(job->state, job->info);
    const size_t row_bytes = png_get_rowbytes(job->state, job->info);
    const int64_t height = job->png->height;
    allocate_rows(job, row_bytes * height);
    for (int64_t row = 0; row < passes * height; row++) {
        report_row(job, row, passes * height);
        png_read_row(job->state, job->rows + row % height * row_bytes, NULL);
    }
    png_read_end(job->state, NULL);
    store_pixels(job);
}

static void read_file(codec *job, const char *path, void (*work)(codec *)) {
    job->file = fopen(path, "rbe");
    if (!job->file) {
        record(job->png, VH_ERROR_FILE, "cannot be opened: %s", strerror(errno));
        return;
    }
    job->state = png_create_read_struct(PNG_LIBPNG_VER_STRING, job->png, on_error, on_warning);
    run_guarded(job, work);
    png_destroy_read_struct(&job->state, &job->info, NULL);
    fclose(job->file);
}

void vh_png_decode_header(vh_png *png, const char *path) {
    read_file(&(codec){.png = png}, path, read_header);
}

void vh_png_decode(vh_png *png, const char *path, bool labels, vh_type type, void *voxels) {
    read_file(&(codec){.png = png, .labels = labels, .type = type, .voxels = voxels}, path,
              read_pixels);
}

static void write_bytes(png_structp state, png_bytep from, size_t size) {
    const codec *job = png_get_io_ptr(state);
    if (fwrite(from, 1, size, job->file) == size)
        return;
    job->png->write_error = errno;
    stop(job, VH_ERROR_FILE, "cannot be written");
}

/* The file is flushed, and that checked, when it is closed. */
static void skip_flush(png_structp state) {}

static int64_t row_samples(const codec *job) {
    return job->png->width * (job->is_rgb ? 3 : 1);
}

static void fill_row(const codec *job, int64_t row) {
    const int64_t width = row_samples(job);
    const bool wide = job->png->bits == 16;
    uint8_t *to = job->rows;
    VH_FOR_TYPE(job->type, T, {
        const T *from = (const T *)job->voxels + row * width;
        for (int64_t at = 0; at < width; at++) {
            int value = VH_IS_FLOAT(T) ? (int)rintf((float)from[at]) : (int)from[at];
            if (job->is_mask)
                value = from[at] != 0 ? UINT8_MAX : 0;
            if (wide)
                *to++ = (uint8_t)(value >> 8);
            *to++ = (uint8_t)value;
        }
    });
}

static void write_pixels(codec *job) {
    const vh_png *png = job->png;
    png_set_write_fn(job->state, job, write_bytes, skip_flush);
    png_set_user_limits(job->state, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_compression_level(job->state, COMPRESSION_LEVEL);
    png_set_IHDR(job->state, job->info, (png_uint_32)png->width, (png_uint_32)png->height,
                 png->bits, job->is_rgb ? PNG_COLOR_TYPE_RGB : PNG_COLOR_TYPE_GRAY,
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(job->state, job->info);
    allocate_rows(job, row_samples(job) * (png->bits / 8));
    for (int64_t row = 0; row < png->height; row++) {
        report_row(job, row, png->height);
        fill_row(job, row);
        png_write_row(job->state, job->rows);
    }
    png_write_end(job->state, NULL);
}

/* Sizes and bits are checked beforehand, so all that libpng can lack is memory. */
static _Noreturn void on_write_error(png_structp state, const char *message) {
    record(png_get_error_ptr(state), VH_ERROR_MEMORY, "%s", message);
    png_longjmp(state, 1);
}

static void write_file(codec job) {
    vh_png *png = job.png;
    job.state = png_create_write_struct(PNG_LIBPNG_VER_STRING, png, on_write_error, on_warning);
    run_guarded(&job, write_pixels);
    png_destroy_write_struct(&job.state, &job.info);
    if (fclose(job.file) != 0 && png->status == VH_OK) {
        png->write_error = errno;
        png->status = VH_ERROR_FILE;
    }
}

void vh_png_encode(vh_png *png, FILE *file, vh_type type, bool is_mask, const void *voxels) {
    write_file((codec){
        .png = png, .file = file, .type = type, .is_mask = is_mask, .voxels = (void *)voxels});
}

void vh_png_encode_rgb(vh_png *png, FILE *file, const void *pixels) {
    write_file((codec){
        .png = png, .file = file, .type = VH_UINT8, .is_rgb = true, .voxels = (void *)pixels});
}
