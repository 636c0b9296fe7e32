/* What the targets of NRRD and MetaImage share. */
#ifndef VH_TESTS_FUZZ_TEXT_HEADER_H
#define VH_TESTS_FUZZ_TEXT_HEADER_H

#include "support.h"

/* Whatever is read must be written under one of the four names, and read back the same. The bytes
 * are a header with its data, and after the first "\1\1\1\1" those of the file "data". */
void try_text_header(unsigned choices, span rest, const char *const outputs[4]);

#endif
