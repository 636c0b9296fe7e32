/* Whatever is read as NRRD must be written and read back the same. */
#include "text_header.h"

void try_input(unsigned choices, span rest) {
    try_text_header(choices, rest,
                    (const char *const[]){"o.nrrd", "o.nhdr", "o.seg.nrrd", "o.mha"});
}
