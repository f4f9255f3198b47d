#include "src/base/patterns.h"

#include <fnmatch.h>

enum { MAX_PATTERN_SIZE = 64 };

/* Most names fail on a pattern's plain start or end, which is far quicker to tell than fnmatch. */
static bool may_fit(struct span pattern, const char *name)
{
    const char *letters = span_chars(pattern);
    if (strncmp(letters, name, strcspn(letters, "*?[ ")) != 0)
        return false;
    size_t end = pattern.size;
    while (end && !strchr("*?]", letters[end - 1]))
        end--;
    return span_ends(span_of(name), span_from(pattern, end));
}

bool fits_any(const char *patterns, const char *name)
{
    for (struct span rest = span_of(patterns); rest.size;) {
        const struct span next = span_split(&rest, ' ');
        if (!may_fit(next, name))
            continue;
        char pattern[MAX_PATTERN_SIZE] = {0};
        memcpy(pattern, span_chars(next), min_u64(next.size, sizeof pattern - 1));
        if (fnmatch(pattern, name, 0) == 0)
            return true;
    }
    return false;
}

size_t first_fitting_index(const void *rows, size_t row_size, const char *name)
{
    for (size_t i = 0;; i++) {
        const char *patterns;
        memcpy(&patterns, (const uint8_t *)rows + i * row_size, sizeof patterns);
        if (!patterns || fits_any(patterns, name))
            return i;
    }
}
