/* The folder of a gallery's pictures. Each picture is named by the checksum of its content. So no
 * two inputs collide, an old page keeps its pictures until a new page replaces it, and the name
 * alone shows whether voxhalo wrote a file and nobody has changed it. */
#ifndef VH_TOOLS_GALLERY_PICTURES_H
#define VH_TOOLS_GALLERY_PICTURES_H

#include <jansson.h>
#include <limits.h>
#include <stdbool.h>

typedef struct kept_picture {
    char name[sizeof "0123456789abcdef.png"];
    double shape; /* its width over its height */
} kept_picture;

/* Gives the path to which the chain of that row of the list writes its picture. */
void draft_path(const char *folder, size_t row, char path[PATH_MAX]);
/* Gives a draft its name. A file that already has the name stays, unless `overwrites` is set.
 * Returns 0 or an errno. */
int keep_draft(const char *folder, const char *draft, bool overwrites, kept_picture *out);

bool has_picture(const char *folder, const char *name);
/* Removes drafts, and unchanged pictures whose names are not keys of `needed`. */
void remove_old_pictures(const char *folder, const json_t *needed);

#endif
