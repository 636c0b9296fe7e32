/* The HTML file of a gallery. Its sources are in tools/gallery/page. It ends with a checksum, which
 * shows without a report that voxhalo wrote it and nobody has changed it. */
#ifndef VH_TOOLS_GALLERY_PAGE_H
#define VH_TOOLS_GALLERY_PAGE_H

#include "../console.h"

/* Refuses a file at that path unless it is empty or an unchanged page, or `overwrites` is set. */
exit_status page_check(const char *path, bool overwrites);

/* Returns a card as JSON text, which the caller frees. When out of memory it returns NULL, or
 * check_json fails. */
char *page_card_text(const json_t *card);
/* `facts` is an object about the whole cohort. The file appears whole or not at all. */
exit_status page_write(const char *path, bool overwrites, const json_t *facts, char *const *cards,
                       size_t count);

#endif
