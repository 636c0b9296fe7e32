#include "util/spelling.h"

#include "util/integers.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum { MAX_LENGTH = 32 };

static int same(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Counts insertions, deletions, replacements and swaps of neighbours. */
static int edit_distance(const char *a, int a_length, const char *b, int b_length) {
    int cost[MAX_LENGTH + 1][MAX_LENGTH + 1] = {{0}};
    for (int i = 0; i <= a_length; i++) {
        for (int j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            cost[i][j] = (int)vh_min(vh_min(cost[i - 1][j], cost[i][j - 1]) + 1,
                                     cost[i - 1][j - 1] + !same(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1]))
                cost[i][j] = (int)vh_min(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[a_length][b_length];
}

void vh_spelling_offer(vh_spelling *spelling, const char *name) {
    const int typed_length = (int)strnlen(spelling->typed, MAX_LENGTH);
    const int name_length = (int)strnlen(name, MAX_LENGTH);
    const int distance = edit_distance(spelling->typed, typed_length, name, name_length);
    const int shorter = (int)vh_min(typed_length, name_length);
    const int abbreviated = shorter >= 3 && strncasecmp(spelling->typed, name, shorter) == 0;
    if ((abbreviated || distance <= (name_length + 1) / 3) &&
        (!spelling->best || distance < spelling->distance)) {
        spelling->best = name;
        spelling->distance = distance;
    }
}
