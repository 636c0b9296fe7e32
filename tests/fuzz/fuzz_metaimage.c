/* Whatever is read as MetaImage must be written and read back the same. */
#include "text_header.h"

void try_input(unsigned choices, span rest) {
    try_text_header(choices, rest, (const char *const[]){"o.mha", "o.mhd", "o.MHD", "o.nhdr"});
}
