#include "core/voxel.h"
#include "io/png/codec.h"
#include "util/sync.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

/* On CT slices, zlib's default of 6 takes three times as long for a tenth fewer bytes. */
enum { COMPRESSION_LEVEL = 2 };

typedef struct encoder {
    vh_png *png;
    vh_png_content content;
    vh_type type;
    const void *voxels;
    uint8_t *row;
} encoder;

static void write_bytes(png_structp state, png_bytep from, size_t size) {
    vh_png *png = png_get_io_ptr(state);
    if (fwrite(from, 1, size, png->file) == size)
        return;
    png->write_error = errno;
    vh_png_stop(png, VH_ERROR_FILE, "cannot be written");
}

/* Closing the file flushes it and checks for errors. */
static void skip_flush(png_structp state) {}

static int64_t row_samples(const encoder *job) {
    return job->png->width * (job->content == VH_PNG_RGB ? 3 : 1);
}

static void fill_row(const encoder *job, int64_t row) {
    const int64_t width = row_samples(job);
    const bool wide = job->png->bits == 16;
    uint8_t *to = job->row;
    VH_FOR_TYPE(job->type, T, {
        const T *from = (const T *)job->voxels + row * width;
        for (int64_t at = 0; at < width; at++) {
            int value = VH_IS_FLOAT(T) ? (int)rintf((float)from[at]) : (int)from[at];
            if (job->content == VH_PNG_MASK)
                value = from[at] != 0 ? UINT8_MAX : 0;
            if (wide)
                *to++ = (uint8_t)(value >> 8);
            *to++ = (uint8_t)value;
        }
    });
}

static void write_pixels(void *shared) {
    encoder *job = shared;
    vh_png *png = job->png;
    png_structp state = png->state;
    png_set_write_fn(state, png, write_bytes, skip_flush);
    png_set_user_limits(state, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_compression_level(state, COMPRESSION_LEVEL);
    png_set_IHDR(state, png->info, (png_uint_32)png->width, (png_uint_32)png->height, png->bits,
                 job->content == VH_PNG_RGB ? PNG_COLOR_TYPE_RGB : PNG_COLOR_TYPE_GRAY,
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(state, png->info);
    job->row = calloc(row_samples(job), png->bits / 8);
    if (!job->row)
        vh_png_stop(png, VH_ERROR_MEMORY, "out of memory");
    for (int64_t row = 0; row < png->height; row++) {
        vh_png_report_row(png, row, (double)row / (double)png->height);
        fill_row(job, row);
        png_write_row(state, job->row);
    }
    png_write_end(state, NULL);
}

/* Sizes and bits are checked beforehand, so libpng can only fail for lack of memory. */
static _Noreturn void on_error(png_structp state, const char *message) {
    vh_png_record(png_get_error_ptr(state), VH_ERROR_MEMORY, "%s", message);
    png_longjmp(state, 1);
}

/* The default handler would print. */
static void on_warning(png_structp state, const char *message) {}

void vh_png_encode(vh_png *png, vh_png_content content, vh_type type, const void *voxels) {
    encoder job = {.png = png, .content = content, .type = type, .voxels = voxels};
    png->state = png_create_write_struct(PNG_LIBPNG_VER_STRING, png, on_error, on_warning);
    vh_png_guard(png, write_pixels, &job);
    free(job.row);
    png_destroy_write_struct(&png->state, &png->info);
    const int error = vh_close_written(png->file);
    png->file = NULL;
    if (png->status == VH_OK)
        png->write_error = error;
}
