#include "support.h"

#include "io/files.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <math.h>
#include <unistd.h>
#include <zlib.h>

enum { OPEN_FOLDERS = 4, GZIP_WINDOW = MAX_WBITS + 16 };

vh_context *context;

static char temporary[PATH_MAX];
static int starting_folder, working_folder;

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    return place->level > 0 ? remove(path) : 0;
}

static void remove_content(const char *folder) {
    const int failed = nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    assert(!failed);
}

void empty_folder(void) {
    remove_content(".");
}

static void remove_temporary(void) {
    remove_content(temporary);
    rmdir(temporary);
}

static void check_note(void *user, const char *note) {
    assert(strlen(note) > 0);
}

static void enter(int folder) {
    const int failed = fchdir(folder);
    assert(!failed);
}

int LLVMFuzzerInitialize(const int *count, char ***words) {
    const char *parent = getenv("TMPDIR");
    snprintf(temporary, sizeof temporary, "%s/voxhalo-fuzz-XXXXXX", parent ? parent : P_tmpdir);
    const int outer = mkdtemp(temporary) ? open(temporary, O_DIRECTORY) : -1;
    mkdirat(outer, "work", S_IRWXU);
    working_folder = openat(outer, "work", O_DIRECTORY);
    starting_folder = open(".", O_DIRECTORY);
    assert(working_folder >= 0 && starting_folder >= 0);
    close(outer);
    atexit(remove_temporary);
    context = vh_context_create();
    vh_context_set_notes(context, check_note, NULL);
    must(vh_context_set_threads(context, 1));
    enter(working_folder);
    if (set_up)
        set_up();
    enter(starting_folder);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 2)
        return 0;
    const span rest = {memcpy(malloc(size - 1), data + 1, size - 1), size - 1};
    enter(working_folder);
    try_input(data[0], rest);
    enter(starting_folder);
    free(rest.data);
    return 0;
}

void must(vh_status status) {
    if (status != VH_OK)
        fprintf(stderr, "status %d: %s\n", status, vh_context_error(context));
    assert(status == VH_OK);
}

bool accepted(vh_status status) {
    if (status != VH_ERROR_ARGUMENT && status != VH_ERROR_DATA && status != VH_ERROR_FILE)
        must(status);
    assert(status == VH_OK || vh_context_error(context)[0]);
    return status == VH_OK;
}

span next_part(span *rest) {
    const uint8_t *end = memchr(rest->data, 1, rest->size);
    const span part = {rest->data, end ? (size_t)(end - rest->data) : rest->size};
    const size_t taken = part.size + (end != NULL);
    *rest = (span){rest->data + taken, rest->size - taken};
    return part;
}

void confine_paths(span text, const char *separators) {
    for (size_t at = 0; at < text.size; at++)
        if (text.data[at] && strchr(separators, text.data[at]) &&
            (at == 0 || text.data[at - 1] != 'd'))
            text.data[at] = '_';
}

/* Without O_TRUNC, after which some file systems write to the disk at once. */
void save_file(const char *path, span content) {
    const int file = open(path, O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR);
    const bool saved = write(file, content.data, content.size) == (ssize_t)content.size &&
                       ftruncate(file, (off_t)content.size) == 0;
    assert(saved);
    close(file);
}

span gzipped(span content) {
    z_stream stream = {.next_in = content.data, .avail_in = (uInt)content.size};
    deflateInit2(&stream, Z_NO_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, 1, Z_DEFAULT_STRATEGY);
    stream.avail_out = (uInt)deflateBound(&stream, content.size);
    uint8_t *packed = stream.next_out = malloc(stream.avail_out);
    const int code = deflate(&stream, Z_FINISH);
    assert(code == Z_STREAM_END);
    deflateEnd(&stream);
    return (span){packed, stream.total_out};
}

static void assert_same_size(const vh_image *a, const vh_image *b) {
    for (int axis = 0; axis < 4; axis++)
        assert(vh_image_size(a, axis) == vh_image_size(b, axis));
}

void assert_same_voxels(const vh_image *a, const vh_image *b) {
    assert_same_size(a, b);
    assert(vh_image_type(a) == vh_image_type(b));
    const size_t bytes = vh_image_voxel_count(a) * vh_type_size(vh_image_type(a));
    assert(memcmp(vh_image_data(a), vh_image_data(b), bytes) == 0);
}

static void assert_sound(const vh_image *image) {
    double spacing[3], affine[12], least, greatest;
    vh_image_spacing(image, spacing);
    for (int axis = 0; axis < 3; axis++)
        assert(spacing[axis] > 0 && isfinite(spacing[axis]));
    vh_image_affine(image, affine);
    for (int at = 0; at < 12; at++)
        assert(isfinite(affine[at]));
    must(vh_image_range(context, image, &least, &greatest, NULL));
    if (vh_image_content(image) == VH_CONTENT_MASK)
        assert(vh_image_type(image) == VH_UINT8 && greatest <= 1);
    assert(vh_image_format(image)[0]);
}

vh_image *read_checked(const char *path, const vh_read_options *options) {
    vh_image *image, *grid;
    if (!accepted(vh_read(context, path, options, &image)))
        return NULL;
    assert_sound(image);
    must(vh_read_grid(context, path, options, &grid));
    assert_same_size(image, grid);
    vh_image_free(grid);
    return image;
}

vh_image *round_trip(const vh_image *image, const char *path) {
    vh_image *again;
    must(vh_write(context, image, path));
    must(vh_read(context, path, NULL, &again));
    assert_same_voxels(image, again);
    assert(vh_image_content(image) == vh_image_content(again));
    return again;
}
