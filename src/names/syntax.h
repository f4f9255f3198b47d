/* The structure of a demangled name. Any text is accepted: what is not C++ has little structure. */
#ifndef SRC_NAMES_SYNTAX_H
#define SRC_NAMES_SYNTAX_H

#include "src/names/names.h"

/* Bytes of non-ASCII characters count as letters, so no word ends inside a character. */
static inline bool is_word_byte(uint8_t c)
{
    return is_identifier_byte(c) || c == '$' || c >= 0x80;
}

/* The size of the "__nv_static_<length>_<file id>_" that `text` starts with, else 0. */
size_t static_prefix_size(struct span text);

/* A name's parts, as offsets: the return type ends at `name`, and qualifiers start at `end`. */
struct anatomy {
    size_t name;       /* with its scope and template arguments */
    size_t parameters; /* at the parenthesis; equal to `end` if there is no list */
    size_t end;
};

struct anatomy anatomy_of(struct span demangled);

/* Without namespaces and casts from `offset` on: "a::B<(c::D)1>" becomes "B<1>". */
struct span name_unqualified(struct arena *arena, struct span text, size_t offset);

/* The whole text, or one item of a bracketed list within it. Links are indices, 0 for none. */
struct name_term {
    uint32_t start, end;
    uint32_t parent, child, next; /* the items of all its lists form one chain */
    uint8_t opener;               /* the bracket of the list that it stands in */
    uint8_t marks;                /* for the caller's use */
};

/* In order of their start, so the whole text comes first. */
struct terms {
    struct span text;
    struct name_term *items;
    size_t count, capacity;
};

/* How deep comparisons look. A term below that counts as one word. */
enum { MAX_TERM_DEPTH = 24 };

struct terms terms_of(struct arena *arena, struct span text);

static inline struct span term_text(const struct terms *terms, uint32_t index)
{
    const struct name_term *term = &terms->items[index];
    return span_slice(terms->text, term->start, term->end - term->start);
}

enum term_mark { TERM_DIFFERS = 1, TERM_HOLDS_DIFFERENCE = 2, FIRST_FREE_MARK = 4 };

/* Marks the innermost terms of `terms` that `other` does not share, and the terms around them. */
void terms_compare(struct terms *terms, const struct terms *other);

#endif
