#include "io/input.h"

#include "core/parallel.h"
#include "io/gzip/bzip2.h"
#include "io/gzip/inflate.h"
#include "io/gzip/parallel_inflate.h"
#include "io/output/staging.h"
#include "util/names.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PACKED_BYTES = 256 << 10, STEP_BYTES = 1 << 20 };
/* The low bits of a zlib stream's first byte. */
enum { DEFLATE_METHOD = 8 };

static const uint8_t gzip_magic[] = {0x1f, 0x8b, 0x08};

typedef struct vh_gzip_input {
    vh_inflater *inflater; /* either this or `bzip2` is NULL */
    vh_bzip2 *bzip2;
    vh_parallel_inflater *parallel; /* takes the place of `inflater` while it is set */
    bool has_chosen_threads;
    vh_wrapper wrapper;
    int64_t start; /* in the file */
    vh_inflate_buffers buffers;
    bool in_member;
    bool ended;
    int64_t file_position;
    uint8_t packed[PACKED_BYTES];
    uint8_t skipped[PACKED_BYTES];
} vh_gzip_input;

int vh_read_at(int descriptor, void *to, int64_t bytes, int64_t position) {
    for (int64_t done = 0; done < bytes;) {
        const ssize_t got = pread(descriptor, (char *)to + done, bytes - done, position + done);
        if (got > 0)
            done += got;
        else if (got == 0)
            return VH_FILE_ENDED;
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

static vh_status fail_reading(const vh_input *input, int error) {
    if (error == VH_FILE_ENDED)
        return vh_fail_file(input->context, input->path,
                            "the file is truncated; copy or download it again");
    return vh_fail_file(input->context, input->path, "cannot be read: %s", strerror(error));
}

static const char *compression_name(const vh_gzip_input *gzip) {
    return gzip->bzip2 ? "bzip2" : gzip->wrapper == VH_WRAP_ZLIB ? "zlib" : "gzip";
}

static vh_status fail_inflating(const vh_input *input, vh_inflated outcome) {
    if (outcome == VH_INFLATED_NO_MEMORY)
        return vh_fail_memory(input->context);
    return vh_fail_file(input->context, input->path,
                        "the %s data is damaged (%s); copy or download it again",
                        compression_name(input->gzip),
                        outcome == VH_INFLATED_BAD_HEADER     ? "invalid header"
                        : outcome == VH_INFLATED_BAD_CHECKSUM ? "wrong CRC checksum or length"
                                                              : "invalid codes");
}

static vh_status measure_file(vh_input *input) {
    struct stat facts;
    if (fstat(input->descriptor, &facts) != 0)
        return fail_reading(input, errno);
    if (!S_ISREG(facts.st_mode))
        return vh_fail_file(input->context, input->path,
                            "is not a regular file; save the image to a file first");
    input->file_bytes = facts.st_size;
    return VH_OK;
}

static void free_decoder(vh_input *input) {
    if (input->gzip) {
        vh_inflater_free(input->gzip->inflater);
        vh_bzip2_free(input->gzip->bzip2);
        vh_parallel_inflater_free(input->gzip->parallel);
    }
    free(input->gzip);
}

static vh_status make_decoder(vh_input *input, vh_compression compression) {
    free_decoder(input);
    vh_gzip_input *gzip = input->gzip = calloc(1, sizeof *input->gzip);
    if (gzip && compression == VH_BZIP2)
        gzip->bzip2 = vh_bzip2_create();
    else if (gzip)
        gzip->inflater = vh_inflater_create();
    return gzip && (gzip->bzip2 || gzip->inflater) ? VH_OK : vh_fail_memory(input->context);
}

static vh_status detect_gzip(vh_input *input, int64_t plain_bytes) {
    uint8_t start[sizeof gzip_magic];
    const int error = vh_read_at(input->descriptor, start, sizeof start, 0);
    if (error && error != VH_FILE_ENDED)
        return fail_reading(input, error);
    if (error || memcmp(start, gzip_magic, sizeof start) != 0 ||
        (input->file_bytes == plain_bytes && !vh_name_ends(input->path, ".gz")))
        return VH_OK;
    return make_decoder(input, VH_DEFLATE);
}

vh_status vh_input_open_plain(vh_context *context, const char *path, vh_input *input) {
    *input = (vh_input){.context = context, .path = path, .descriptor = -1};
    VH_TRY(vh_await_file(context, path));
    /* Without O_NONBLOCK, a named pipe would hang here instead of being refused. */
    input->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (input->descriptor < 0)
        return vh_fail_file(context, path, "cannot be opened: %s", strerror(errno));
    const vh_status status = measure_file(input);
    if (status != VH_OK)
        vh_input_close(input);
    return status;
}

vh_status vh_input_open(vh_context *context, const char *path, int64_t plain_bytes,
                        vh_input *input) {
    VH_TRY(vh_input_open_plain(context, path, input));
    const vh_status status = detect_gzip(input, plain_bytes);
    if (status != VH_OK)
        vh_input_close(input);
    return status;
}

vh_status vh_input_decompress_from(vh_input *input, int64_t start, vh_compression compression) {
    uint8_t first;
    const int error = vh_read_at(input->descriptor, &first, 1, start);
    if (error || start >= input->file_bytes)
        return fail_reading(input, error ? error : VH_FILE_ENDED);
    VH_TRY(make_decoder(input, compression));
    vh_gzip_input *gzip = input->gzip;
    gzip->wrapper = (first & 0x0f) == DEFLATE_METHOD ? VH_WRAP_ZLIB : VH_WRAP_GZIP;
    gzip->start = gzip->file_position = start;
    gzip->in_member = true;
    if (gzip->inflater)
        vh_inflate_begin_member(gzip->inflater, gzip->wrapper);
    input->position = 0;
    input->is_declared = true;
    return VH_OK;
}

void vh_input_close(vh_input *input) {
    free_decoder(input);
    if (input->descriptor >= 0)
        close(input->descriptor);
}

vh_status vh_input_check_current(const vh_input *input) {
    VH_TRY(vh_await_file(input->context, input->path));
    struct stat opened, named;
    if (fstat(input->descriptor, &opened) == 0 && stat(input->path, &named) == 0 &&
        opened.st_ino == named.st_ino)
        return VH_OK;
    return vh_fail_file(input->context, input->path, "was replaced while it was read; try again");
}

vh_input vh_input_take(vh_input *input) {
    const vh_input taken = *input;
    input->gzip = NULL;
    input->descriptor = -1;
    return taken;
}

bool vh_input_peek(const char *path, void *to, size_t bytes) {
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return false;
    const ssize_t got = pread(descriptor, to, bytes, 0);
    close(descriptor);
    return got > 0;
}

static bool is_used_up(const vh_input *input) {
    return input->gzip->buffers.in_bytes == 0 && input->gzip->file_position == input->file_bytes;
}

static vh_status refill(vh_input *input) {
    vh_gzip_input *gzip = input->gzip;
    if (gzip->buffers.in_bytes > 0 || is_used_up(input))
        return VH_OK;
    VH_TRY(vh_progress(input->context, (double)gzip->file_position / (double)input->file_bytes));
    const int64_t bytes = vh_min(PACKED_BYTES, input->file_bytes - gzip->file_position);
    const int error = vh_read_at(input->descriptor, gzip->packed, bytes, gzip->file_position);
    if (error)
        return fail_reading(input, error);
    gzip->file_position += bytes;
    gzip->buffers.in = gzip->packed;
    gzip->buffers.in_bytes = (uint32_t)bytes;
    return VH_OK;
}

/* Starts the next member, if there is one. Like gzip, this ignores other trailing bytes. */
static vh_status begin_member(vh_input *input) {
    vh_gzip_input *gzip = input->gzip;
    vh_inflate_buffers *buffers = &gzip->buffers;
    do {
        VH_TRY(refill(input));
        for (; buffers->in_bytes > 0 && *buffers->in == 0; buffers->in_bytes--)
            buffers->in++;
    } while (buffers->in_bytes == 0 && !is_used_up(input));
    gzip->ended = buffers->in_bytes == 0 || *buffers->in != (gzip->bzip2 ? 'B' : gzip_magic[0]);
    gzip->in_member = !gzip->ended;
    if (gzip->in_member && gzip->inflater)
        vh_inflate_begin_member(gzip->inflater, VH_WRAP_GZIP);
    return VH_OK;
}

/* After the last plain member, `inflater` is left to judge the rest of the file. */
static vh_status inflate_in_parallel(vh_input *input, uint8_t *to, int64_t bytes, int64_t *got) {
    vh_gzip_input *gzip = input->gzip;
    VH_TRY(vh_parallel_inflate(gzip->parallel, to, bytes, got));
    const vh_parallel_progress progress = vh_parallel_inflater_progress(gzip->parallel);
    if (progress.read_error)
        return fail_reading(input, progress.read_error);
    if (progress.outcome == VH_INFLATED_SOME)
        return VH_OK;
    if (progress.outcome != VH_INFLATED_MEMBER)
        return fail_inflating(input, progress.outcome);
    vh_parallel_inflater_free(gzip->parallel);
    gzip->parallel = NULL;
    gzip->file_position = progress.file_position;
    gzip->buffers.in_bytes = 0;
    gzip->in_member = false;
    return VH_OK;
}

vh_chunking vh_input_chunking(const vh_input *input, int threads, int64_t content_bytes) {
    const vh_gzip_input *gzip = input->gzip;
    if (!gzip || gzip->bzip2)
        return (vh_chunking){0};
    return vh_choose_chunking(threads, input->file_bytes - gzip->start, content_bytes);
}

double vh_input_inflate_ms(const vh_input *input, int threads, int64_t content_bytes) {
    return vh_estimate_inflate_ms(input->gzip->bzip2 ? 1 : threads,
                                  input->file_bytes - input->gzip->start, content_bytes);
}

vh_status vh_input_inflate_in_parallel(vh_input *input, const vh_chunking *chunking) {
    vh_gzip_input *gzip = input->gzip;
    if (!gzip || gzip->has_chosen_threads)
        return VH_OK;
    gzip->has_chosen_threads = true;
    if (chunking->chunks == 0)
        return VH_OK;
    const vh_deflated_file file = {input->descriptor, gzip->start, input->file_bytes,
                                   gzip->wrapper};
    VH_TRY(vh_parallel_inflater_start(input->context, &file, chunking, &gzip->parallel));
    if (!gzip->parallel)
        return VH_OK;
    /* It starts afresh, so it has to pass what has been read, which is usually just a header. */
    int64_t passed;
    VH_TRY(vh_parallel_inflate(gzip->parallel, NULL, input->position, &passed));
    if (vh_parallel_inflater_progress(gzip->parallel).outcome == VH_INFLATED_MEMBER) {
        vh_parallel_inflater_free(gzip->parallel); /* `inflater` is further on already. */
        gzip->parallel = NULL;
    }
    return VH_OK;
}

const vh_parallel_inflater *vh_input_parallel_inflater(const vh_input *input) {
    return input->gzip ? input->gzip->parallel : NULL;
}

static vh_status inflate_some(vh_input *input, uint8_t *to, int64_t bytes, int64_t *got) {
    vh_gzip_input *gzip = input->gzip;
    vh_inflate_buffers *buffers = &gzip->buffers;
    *got = 0;
    if (gzip->parallel)
        VH_TRY(inflate_in_parallel(input, to, bytes, got));
    while (*got < bytes && !gzip->ended) {
        if (!gzip->in_member) {
            VH_TRY(begin_member(input));
            continue;
        }
        VH_TRY(refill(input));
        const bool has_no_input = is_used_up(input);
        buffers->out = to + *got;
        buffers->out_bytes = (uint32_t)vh_min(bytes - *got, STEP_BYTES);
        const vh_inflated outcome = gzip->bzip2 ? vh_bzip2_decode(gzip->bzip2, buffers)
                                                : vh_inflate(gzip->inflater, buffers);
        if (outcome != VH_INFLATED_SOME && outcome != VH_INFLATED_MEMBER)
            return fail_inflating(input, outcome);
        *got = buffers->out - to;
        gzip->in_member = outcome == VH_INFLATED_SOME;
        if (gzip->in_member && has_no_input && buffers->out_bytes > 0)
            return fail_reading(input, VH_FILE_ENDED);
    }
    return VH_OK;
}

typedef struct plain_read {
    const vh_input *input;
    char *to;
    int64_t bytes;
    atomic_int error;
} plain_read;

static void read_step(void *shared, int64_t step, int worker) {
    plain_read *job = shared;
    const int64_t first = step * STEP_BYTES;
    const int error =
        vh_read_at(job->input->descriptor, job->to + first, vh_min(STEP_BYTES, job->bytes - first),
                   job->input->position + first);
    if (error)
        job->error = error;
}

static vh_status copy_some(vh_input *input, void *to, int64_t bytes, int64_t *got) {
    *got = vh_max(0, vh_min(bytes, input->file_bytes - input->position));
    plain_read job = {.input = input, .to = to, .bytes = *got};
    VH_TRY(vh_parallel(input->context, vh_divide_up(*got, STEP_BYTES), read_step, &job));
    return job.error ? fail_reading(input, job.error) : VH_OK;
}

vh_status vh_input_read_some(vh_input *input, void *to, int64_t bytes, int64_t *got) {
    VH_TRY(input->gzip ? inflate_some(input, to, bytes, got) : copy_some(input, to, bytes, got));
    input->position += *got;
    return VH_OK;
}

vh_status vh_input_read(vh_input *input, void *to, int64_t bytes) {
    int64_t got;
    VH_TRY(vh_input_read_some(input, to, bytes, &got));
    return got == bytes ? VH_OK : fail_reading(input, VH_FILE_ENDED);
}

vh_status vh_input_skip_to(vh_input *input, int64_t position) {
    if (vh_input_parallel_inflater(input) && input->position < position) {
        int64_t skipped;
        VH_TRY(inflate_in_parallel(input, NULL, position - input->position, &skipped));
        input->position += skipped;
    }
    while (input->gzip && input->position < position)
        VH_TRY(vh_input_read(input, input->gzip->skipped,
                             vh_min(PACKED_BYTES, position - input->position)));
    input->position = position;
    return VH_OK;
}

vh_status vh_input_finish(vh_input *input) {
    if (!input->gzip)
        return vh_input_skip_to(input, input->file_bytes);
    for (int64_t unused = 0, got; !input->gzip->ended; unused += got) {
        if (unused > VH_MAX_UNUSED_BYTES)
            return vh_fail_file(input->context, input->path,
                                "the %s data goes on for over %d MiB past what the header "
                                "describes; export the image again%s",
                                compression_name(input->gzip), VH_MAX_UNUSED_BYTES >> 20,
                                input->is_declared ? "" : ", or gunzip it");
        VH_TRY(vh_input_read_some(input, input->gzip->skipped, PACKED_BYTES, &got));
    }
    return VH_OK;
}
