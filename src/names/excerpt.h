/* The parts of a text that are kept for display. Each gap between them becomes an ellipsis. */
#ifndef SRC_NAMES_EXCERPT_H
#define SRC_NAMES_EXCERPT_H

#include "src/names/names.h"

struct excerpt {
    struct span text, ellipsis;
    bool *kept; /* for each byte */
    size_t columns, ellipsis_columns;
};

/* The width of the text, or any number above `limit` if it is wider than that. */
size_t columns_of(struct span text, size_t limit);

/* Keeps nothing yet. */
struct excerpt excerpt_of(struct arena *arena, struct span text, struct span ellipsis);

/* The start of the character that holds `offset`, and of the next, accents included. */
size_t character_start(struct span text, size_t offset);
size_t character_end(struct span text, size_t offset);

/* Keeps all the ranges if the excerpt then has at most `limit` columns, else none of them. */
bool excerpt_keep(struct excerpt *excerpt, const struct extent *ranges, size_t count, size_t limit);

struct span excerpt_print(struct arena *arena, const struct excerpt *excerpt);

#endif
