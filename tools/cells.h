/* Writes CSV cells that a spreadsheet will not change, and reads the numbers that one saves. */
#ifndef VH_TOOLS_CELLS_H
#define VH_TOOLS_CELLS_H

#include <stdbool.h>
#include <stdio.h>

/* Writes a cell, in quotes if it needs them. */
void put_cell(FILE *file, const char *text);
/* Also escapes the text with an apostrophe if a spreadsheet might take it for a formula, a number,
 * a date or a truth value. A byte that is not UTF-8 becomes U+FFFD. */
void put_text(FILE *file, const char *text);
/* Writes a plain number as it is, and anything else as text. */
void put_number_or_text(FILE *file, const char *text);
/* Returns the text that put_text was given for that cell. */
const char *unescaped(const char *cell);

/* Tells whether a spreadsheet would keep the number as it is written, unlike 007 or 1e5. */
bool is_plain_number(const char *text);
/* Tells whether two cells hold the same text, or the same number in two forms. */
bool is_same_cell(const char *first, const char *second);
/* These find ambiguous numbers: -1.000 is -1 or -1000, and 1,5 is one number or two. */
bool may_group_thousands(const char *number);
bool may_have_decimal_comma(const char *number);

void replace_decimal_comma(char *number);
/* Removes the brackets with which pandas saves a tuple or a list. Returns whether it had any. */
bool drop_brackets(char *value);

#endif
