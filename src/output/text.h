/* Putting text together, and the one sanitiser through which a file's text reaches a terminal. */
#ifndef SRC_OUTPUT_TEXT_H
#define SRC_OUTPUT_TEXT_H

#include "parsers/base/memory.h"

/* Empty when zeroed. With an arena it lives there; without one, it has to be freed. */
struct text {
    struct arena *arena;
    uint8_t *bytes;
    size_t size, capacity;
};

static inline void text_add(struct text *text, struct span more)
{
    text->bytes =
        vector_room(text->arena, text->bytes, text->size + more.size + 1, &text->capacity, 1);
    if (more.size)
        memcpy(text->bytes + text->size, more.data, more.size);
    text->size += more.size;
    text->bytes[text->size] = '\0';
}

static inline void text_put(struct text *text, const char *more)
{
    text_add(text, span_of(more));
}

static inline struct span text_span(const struct text *text)
{
    return (struct span){text->bytes, text->size};
}

void text_print(struct text *text, const char *format, ...) PRINTF_LIKE(2, 3);
void text_repeat(struct text *text, const char *piece, size_t count);
void text_number(struct text *text, uint64_t number);
void text_hex_bytes(struct text *text, struct span bytes);
/* Puts `separator` first, unless the text is empty. */
void text_separate(struct text *text, const char *separator);
void text_free(struct text *text);

/* For people: "1,424", "43.0 K", "3 kernels". */
const char *grouped(struct arena *arena, uint64_t number);
const char *short_size(struct arena *arena, uint64_t bytes);
const char *counted(struct arena *arena, uint64_t count, const char *noun);

/* ---- printable.c ---- */

enum charset { CHARSET_ASCII, CHARSET_UTF8 };

enum charset terminal_charset(void);
/* Picks the one that the locale can show. */
const char *glyph(const char *utf8, const char *ascii);

#define NOT_A_CHARACTER UINT32_MAX

struct character {
    uint32_t code; /* NOT_A_CHARACTER for a byte that is not part of valid UTF-8 */
    uint8_t size;  /* in bytes */
};

struct character character_at(struct span bytes, size_t offset);
/* False for controls, bidi and other format characters, and what has no agreed width. */
bool character_is_printable(uint32_t code, enum charset charset);
size_t character_width(uint32_t code);

/* How many of the first bytes are printable ASCII, and neither of the two given. */
size_t plain_prefix_without(struct span text, uint8_t one, uint8_t another);

/* Adds `raw` with all that is not printable spelled as an escape: \x1b, \u202e. */
void text_printable(struct text *text, struct span raw, enum charset charset);
/* The same, for the locale. It is `raw` itself if that needs no change. */
struct span printable(struct arena *arena, struct span raw);

/* These take printable text. */
size_t text_width(struct span text);
/* The longest start that fits in so many columns. */
struct span text_fitting(struct span text, size_t columns);
/* The same, but it ends with an ellipsis if something is left out. */
struct span text_clipped(struct arena *arena, struct span text, size_t columns);

#endif
