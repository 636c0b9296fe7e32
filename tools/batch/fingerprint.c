#include "fingerprint.h"

#include "util/names.h"
#include "util/paths.h"

#include <ctype.h>
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <isa-l/crc64.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { BLOCK_BYTES = 64 << 10, MAX_FULLY_READ_BYTES = 1 << 20 };

uint64_t checksum_bytes(uint64_t sum, const void *bytes, size_t size) {
    return crc64_ecma_refl(sum, bytes, size);
}

uint64_t checksum_text(uint64_t sum, const char *text) {
    return checksum_bytes(sum, text, strlen(text) + 1);
}

/* Adds the bytes from the file's position to its end. Returns 0 or an errno. */
static int add_content(uint64_t *sum, int file) {
    _Alignas(64) unsigned char block[BLOCK_BYTES];
    ssize_t size;
    while ((size = read(file, block, sizeof block)) > 0)
        *sum = checksum_bytes(*sum, block, (size_t)size);
    return size < 0 ? errno : 0;
}

/* Avoids reading a large input twice. A gzip file ends with the CRC-32 and the length of its last
 * member, so its two ends are enough, unless that length shows that it has other members. Any other
 * file is identified by its metadata, without the device number, which differs between machines. */
static int add_summary(uint64_t *sum, int file) {
    unsigned char head[BLOCK_BYTES];
    uint32_t length;
    struct stat facts;
    if (fstat(file, &facts) != 0)
        return errno;
    const off_t size = facts.st_size;
    if (size <= MAX_FULLY_READ_BYTES)
        return add_content(sum, file);
    errno = EIO; /* for a file that has just been truncated */
    if (pread(file, head, sizeof head, 0) != sizeof head ||
        pread(file, &length, sizeof length, size - (off_t)sizeof length) != sizeof length)
        return errno;
    if (memcmp(head, "\x1F\x8B", 2) != 0) {
        const int64_t numbers[] = {facts.st_size,        (int64_t)facts.st_ino,
                                   facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec,
                                   facts.st_ctim.tv_sec, facts.st_ctim.tv_nsec};
        *sum = checksum_bytes(*sum, numbers, sizeof numbers);
        return 0;
    }
    *sum = checksum_bytes(checksum_bytes(*sum, &size, sizeof size), head, sizeof head);
    const off_t rest = le32toh(length) >= size ? size - BLOCK_BYTES : BLOCK_BYTES;
    return lseek(file, rest, SEEK_SET) < 0 ? errno : add_content(sum, file);
}

static int add_file(uint64_t *sum, const char *path, int (*add)(uint64_t *sum, int file)) {
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return errno;
    const int error = add(sum, file);
    close(file);
    return error;
}

int checksum_file(const char *path, uint64_t *sum) {
    *sum = 0;
    return add_file(sum, path, add_content);
}

bool same_content(const char *first, const char *second) {
    gzFile a = gzopen(first, "rbe"), b = gzopen(second, "rbe");
    unsigned char from_a[BLOCK_BYTES], from_b[BLOCK_BYTES];
    bool is_same = a && b;
    for (int size = 1; is_same && size > 0;) {
        size = gzread(a, from_a, sizeof from_a);
        is_same = size >= 0 && gzread(b, from_b, sizeof from_b) == size &&
                  memcmp(from_a, from_b, (size_t)size) == 0;
    }
    gzclose(a);
    gzclose(b);
    return is_same;
}

/* The state of a visit to the files of one source. */
typedef struct source_sum {
    item *one;
    bool is_folder;
    int files;
    uint64_t sum;
} source_sum;

/* A file that is missing or not regular is left for the run to refuse. */
static int visit_source(void *user, const char *path) {
    source_sum *source = user;
    uint64_t sum = source->is_folder ? 0 : source->sum;
    const int error = has_content(path) ? add_file(&sum, path, add_summary) : 0;
    /* Slices come in any order, so their checksums are added up. A CRC is linear, so without the
     * product, two slices could swap names unnoticed. */
    if (source->is_folder)
        sum = source->sum + (sum | 1) * checksum_text(sum, vh_base_name(path));
    source->sum = sum;
    item_could_read(source->one, path, error);
    return error;
}

static bool add_source(item *one, const char *path, uint64_t *sum) {
    source_sum source = {.one = one, .is_folder = vh_is_folder(path), .sum = *sum};
    const int error = vh_visit_input_files(path, visit_source, &source);
    *sum = source.sum;
    return item_could_read(one, path, error);
}

bool take_fingerprint(item *one, char fingerprint[FINGERPRINT_SIZE]) {
    uint64_t steps = 0, input = 0, rest = checksum_text(0, vh_version());
    const char *path;
    for (size_t cursor = 0; (path = item_next_source(one, &cursor));)
        if (!add_source(one, path, path == one->input ? &input : &rest))
            return false;
    /* Folders are left out of the first part, so that it survives when a study is copied. */
    for (size_t index = 0; index < one->batch->line.count; index++) {
        const template_word *word = &one->batch->line.words[index];
        const char *value = one->words[index] + word->value_at;
        if (word->command_option == &options[OPTION_ORIENTATION])
            continue;
        steps = checksum_bytes(steps, word->text, word->value_at);
        steps = checksum_text(steps, is_value(word) ? value : vh_base_name(value));
        if (!is_value(word))
            rest = checksum_text(rest, one->words[index]);
    }
    for (const char *letter = one->read.orientation; letter && *letter; letter++)
        steps = checksum_bytes(steps, &(char){(char)toupper((unsigned char)*letter)}, 1);
    steps = checksum_bytes(steps, &one->read.volume, sizeof one->read.volume);
    /* Without these options, the fingerprints in older reports stay valid. */
    if (one->read.series || one->read.even_slices) {
        const int32_t choice[] = {one->read.series, one->read.even_slices};
        steps = checksum_bytes(steps, choice, sizeof choice);
    }
    steps = checksum_bytes(steps, one->read.spacing, sizeof one->read.spacing);
    steps = checksum_bytes(steps, one->batch->args->window, sizeof one->batch->args->window);
    /* The letter keeps a spreadsheet from reading it as a number. */
    snprintf(fingerprint, FINGERPRINT_SIZE, "y%016" PRIx64 "%016" PRIx64 "%016" PRIx64, steps,
             input, rest);
    return true;
}

bool have_same_steps(const char *first, const char *second) {
    return strncmp(first, second, 1 + PART_LENGTH) == 0;
}

bool is_of_input(const char *fingerprint, item *one) {
    uint64_t sum = 0;
    if (strlen(fingerprint) != FINGERPRINT_SIZE - 1 || !add_source(one, one->input, &sum))
        return false;
    char part[PART_LENGTH + 1];
    snprintf(part, sizeof part, "%016" PRIx64, sum);
    return strncmp(fingerprint + 1 + PART_LENGTH, part, PART_LENGTH) == 0;
}

bool other_half(const char *path, char other[PATH_MAX]) {
    const vh_format_info *format = vh_format_of_name(path);
    return format && !format->has_slices && vh_output_file(path, 1, other, PATH_MAX);
}

/* The folder is left out, so that results can be moved. Files of one name in different folders are
 * told apart by the number of later outputs with that name, which other outputs do not change. */
int take_stamp(char *const *output, const char *path, const char *source,
               char stamp[STAMP_LENGTH + 1]) {
    const char *name = vh_base_name(*output);
    char half[PATH_MAX];
    uint64_t sum = 0;
    while (*++output)
        sum += strcmp(name, vh_base_name(*output)) == 0 ||
               (other_half(vh_base_name(*output), half) && strcmp(name, half) == 0);
    sum = checksum_text(sum, vh_base_name(path));
    const int error = add_file(&sum, source, add_content);
    snprintf(stamp, STAMP_LENGTH + 1, "s%016" PRIx64, sum);
    return error;
}

/* The rest of this file computes the checksums of format 1, which used FNV-1a. */
static const uint64_t fnv_start = 0xcbf29ce484222325, fnv_prime = 0x100000001b3;

static uint64_t fnv_bytes(uint64_t hash, const void *bytes, size_t size) {
    for (size_t at = 0; at < size; at++)
        hash = (hash ^ ((const unsigned char *)bytes)[at]) * fnv_prime;
    return hash;
}

static uint64_t fnv_text(uint64_t hash, const char *text) {
    return fnv_bytes(hash, text, strlen(text) + 1);
}

/* Adds a hash of a name and of the size and time of a file. Returns false if that is missing. */
static bool add_size_and_time(uint64_t *sum, const char *name, const char *path) {
    struct stat facts;
    if (stat(path, &facts) != 0)
        return false;
    const uint64_t hash =
        fnv_bytes(fnv_text(fnv_start, name), &facts.st_size, sizeof facts.st_size);
    *sum += fnv_bytes(hash, &facts.st_mtim, sizeof facts.st_mtim);
    return true;
}

/* Format 1 covered both halves of a pair, but not the .mat file that follows them. */
static int visit_format_1_source(void *user, const char *path) {
    source_sum *source = user;
    if (source->is_folder || ++source->files <= 2)
        add_size_and_time(&source->sum, source->is_folder ? vh_base_name(path) : path, path);
    return 0;
}

void take_format_1_fingerprint(const item *one, char fingerprint[FINGERPRINT_SIZE]) {
    uint64_t hash = 0;
    const char *path;
    for (size_t cursor = 0; (path = item_next_source(one, &cursor));) {
        source_sum source = {.is_folder = vh_is_folder(path)};
        vh_visit_input_files(path, visit_format_1_source, &source);
        hash += source.sum;
    }
    hash = fnv_text(hash, "0.1.0"); /* the only release that wrote format 1 */
    for (size_t cursor = 0; (path = item_next_source(one, &cursor));)
        hash = fnv_text(hash, path);
    for (char *const *word = one->words; *word; word++)
        hash = fnv_text(hash, *word);
    hash = fnv_bytes(hash, &one->read.volume, sizeof one->read.volume);
    hash = fnv_bytes(hash, one->read.spacing, sizeof one->read.spacing);
    hash = fnv_bytes(hash, one->batch->args->window, sizeof one->batch->args->window);
    if (one->read.orientation) /* That release had no --orientation, so no row may match. */
        hash = fnv_text(hash, one->read.orientation);
    snprintf(fingerprint, FINGERPRINT_SIZE, "x%016" PRIx64, hash);
}

/* An output had one stamp for all its files. Returns their number if it still matches, or 0. */
static int64_t count_unchanged_files(const char *output, const char *stamps) {
    char path[PATH_MAX], stamp[FINGERPRINT_SIZE];
    uint64_t sum = 0;
    int64_t files = 0;
    while (vh_output_file(output, files, path, sizeof path) && add_size_and_time(&sum, "", path))
        files++;
    vh_resolve_path(output, path);
    snprintf(stamp, sizeof stamp, "x%08" PRIx32 "%016" PRIx64,
             (uint32_t)fnv_text(fnv_start, vh_base_name(path)), sum);
    return strstr(stamps, stamp) ? files : 0;
}

bool migrate_stamps(item *one, char **stamps) {
    char path[PATH_MAX], stamp[STAMP_LENGTH + 1], *longer;
    for (char *const *output = one->outputs; *output; output++) {
        const int64_t files = count_unchanged_files(*output, *stamps);
        for (int64_t at = 0; at < files && vh_output_file(*output, at, path, sizeof path); at++) {
            if (!item_could_read(one, path, take_stamp(output, path, path, stamp)))
                return false;
            if (asprintf(&longer, "%s%s", *stamps, strstr(*stamps, stamp) ? "" : stamp) < 0)
                return ITEM_FAILS_MEMORY(one);
            free(*stamps);
            *stamps = longer;
        }
    }
    return true;
}
