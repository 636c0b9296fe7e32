/* Turns users' text into letters that the font has. */
#ifndef VH_VIEW_TEXT_H
#define VH_VIEW_TEXT_H

#include <stddef.h>

enum { VH_LINE_SIZE = 160 };

/* Spells any bytes in ASCII. Latin letters lose their accents, any other character becomes an
 * escape like \u80ba, and a byte that is not UTF-8 becomes one like \xff. If the result has more
 * than `letters`, which is from 8 to VH_LINE_SIZE - 1, "..." takes the place of its middle. */
void vh_spell_text(const char *text, size_t letters, char line[VH_LINE_SIZE]);

#endif
