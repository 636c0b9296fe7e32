/* Names the files that a picture shows. */
#ifndef VH_VIEW_TITLE_H
#define VH_VIEW_TITLE_H

#include "view/text.h"
#include "view/view.h"

/* Each part is "" if there is nothing to name. */
typedef struct vh_title {
    char input[VH_LINE_SIZE];
    char others[2][VH_LINE_SIZE]; /* the mask's file, or those of A and B, if they are others */
} vh_title;

/* `path` is where the picture will lie. */
void vh_make_title(const vh_picture *picture, const char *path, vh_title *title);

#endif
