#include "page.h"

#include "../batch/resume.h"
#include "../staged_file.h"
#include "util/integers.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* cmake/gallery.cmake makes page_head and page_tail, which go before and after the data. */
#include "gallery_page.inc"

#define TRAILER "<!-- voxhalo gallery %016" PRIx64 " -->\n"
enum { TRAILER_LENGTH = sizeof "<!-- voxhalo gallery 0123456789abcdef -->\n" - 1 };

/* The page shows at most this many digits of a figure. */
enum { JSON_FLAGS = JSON_COMPACT | JSON_REAL_PRECISION(6) };

static bool ends_with_its_checksum(FILE *file, off_t size) {
    char block[BUFSIZ], trailer[TRAILER_LENGTH + 1];
    uint64_t sum = 0;
    for (off_t left = size - TRAILER_LENGTH; left > 0; left -= (off_t)sizeof block) {
        const size_t wanted = (size_t)vh_min(left, sizeof block);
        if (fread(block, 1, wanted, file) != wanted)
            return false;
        sum = checksum_bytes(sum, block, wanted);
    }
    snprintf(trailer, sizeof trailer, TRAILER, sum);
    return fread(block, 1, TRAILER_LENGTH, file) == TRAILER_LENGTH &&
           memcmp(block, trailer, TRAILER_LENGTH) == 0;
}

exit_status page_check(const char *path, bool overwrites) {
    TRY(check_replaceable(path));
    struct stat facts;
    if (overwrites || stat(path, &facts) != 0 || facts.st_size == 0)
        return STATUS_DONE;
    FILE *file = fopen(path, "rbe");
    if (!file)
        return FAIL(STATUS_DATA, "%s: cannot be opened: %s", path, strerror(errno));
    const bool is_ours = ends_with_its_checksum(file, facts.st_size);
    fclose(file);
    if (is_ours)
        return STATUS_DONE;
    return FAIL(STATUS_DATA,
                "%s: it is not a gallery as voxhalo wrote it, so it is kept; move it away, name "
                "another gallery, or add --overwrite to replace it" OVERWRITE_WARNING,
                path);
}

char *page_card_text(const json_t *card) {
    return json_dumps(card, JSON_FLAGS);
}

typedef struct page_writer {
    FILE *file;
    uint64_t sum;
} page_writer;

static void put_bytes(page_writer *page, const void *bytes, size_t size) {
    fwrite(bytes, 1, size, page->file);
    page->sum = checksum_bytes(page->sum, bytes, size);
}

/* The data stand in a script element, which a name like </script> or <!-- must not affect. */
static void put_json(page_writer *page, const char *text) {
    for (const char *bracket; (bracket = strchr(text, '<')); text = bracket + 1) {
        put_bytes(page, text, (size_t)(bracket - text));
        put_bytes(page, "\\u003c", strlen("\\u003c"));
    }
    put_bytes(page, text, strlen(text));
}

static exit_status put_page(FILE *file, const json_t *facts, char *const *cards, size_t count) {
    char *members = json_dumps(facts, JSON_FLAGS | JSON_EMBED | JSON_SORT_KEYS);
    if (!members)
        return FAIL_MEMORY();
    page_writer page = {.file = file};
    put_bytes(&page, page_head, sizeof page_head);
    put_json(&page, "{");
    put_json(&page, members);
    put_json(&page, ",\"cards\":[\n");
    for (size_t index = 0; index < count; index++) {
        put_json(&page, cards[index]);
        put_json(&page, index + 1 < count ? ",\n" : "\n");
    }
    put_json(&page, "]}");
    put_bytes(&page, page_tail, sizeof page_tail);
    fprintf(file, TRAILER, page.sum);
    free(members);
    return check_json();
}

exit_status page_write(const char *path, bool overwrites, const json_t *facts, char *const *cards,
                       size_t count) {
    staged_file staged = {0};
    exit_status status = staged_open(path, &staged);
    if (status == STATUS_DONE)
        status = put_page(staged.file, facts, cards, count);
    if (status == STATUS_DONE)
        status = staged_sync(&staged);
    if (status == STATUS_DONE) /* Another program may have saved it while the batch ran. */
        status = page_check(path, overwrites);
    if (status == STATUS_DONE)
        status = staged_commit(&staged);
    staged_close(&staged);
    return status;
}
