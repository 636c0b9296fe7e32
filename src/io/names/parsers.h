/* The parsers of names files. Each takes UTF-8 text, and adds its names to the list. */
#ifndef VH_IO_NAMES_PARSERS_H
#define VH_IO_NAMES_PARSERS_H

#include "io/names/name_list.h"

/* Reads a label from each line, as ITK-SNAP, 3D Slicer and FreeSurfer write them. */
vh_status vh_parse_colour_table(vh_name_list *list, const char *text);

/* Returns whether the header of a CSV table comes before any line that starts with a number. */
bool vh_is_names_csv(const char *text);
vh_status vh_parse_names_csv(vh_name_list *list, const char *text);

/* Reads nnU-Net's dataset.json. It leaves out the names of regions that have several labels. */
vh_status vh_parse_dataset(vh_name_list *list, const char *text);

/* Reads 3D Slicer's segments from a NRRD header. Of several layers it takes `layer`, and fails if
 * that is negative. */
vh_status vh_parse_segments(vh_name_list *list, const char *header, int64_t layer,
                            bool *has_layers);
/* Slicer needs a name and a colour for each segment, so our outputs make up those that a label
 * lacks. They are not read back from a header that has our key. */
#define VH_MADE_UP_NAME "Segment_%d"
#define VH_OWN_KEY "voxhalo"

#endif
