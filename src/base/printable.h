/* Characters and their widths, and the one sanitiser by which a file's text reaches a terminal. */
#ifndef SRC_BASE_PRINTABLE_H
#define SRC_BASE_PRINTABLE_H

#include "src/base/text.h"

enum charset { CHARSET_ASCII = 0, CHARSET_UTF8 };

enum charset terminal_charset(void);
/* Picks the one that the locale can show. */
const char *glyph(const char *utf8, const char *ascii);

/* A bar of so many columns, filled to `part` of `whole`. */
const char *bar_text(struct arena *arena, uint64_t part, uint64_t whole, size_t width);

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

/*
 * Adds `raw` with all that is not printable spelled as an escape: \x1b, \u202e. In ASCII, the sign
 * of "8×LDG" becomes an x, so that the values in tables need not depend on the locale.
 */
void text_printable(struct text *text, struct span raw, enum charset charset);
/* Adds `raw` as C would spell the string: "bad value %d\n". It is still to be made printable. */
void text_quoted(struct text *text, struct span raw);
/* text_printable, for the locale. It is `raw` itself if that needs no change. */
struct span printable(struct arena *arena, struct span raw);

/* These take printable text. */
size_t text_width(struct span text);
/* The longest start that fits in so many columns. */
struct span text_fitting(struct span text, size_t columns);
/* The same, up to the end of a word, so it may be empty. Only a word too long to read is cut. */
struct span text_whole_words(struct span text, size_t columns);
/* Those words, and an ellipsis if something is left out. A first word that is too long is cut. */
struct span text_clipped(struct arena *arena, struct span text, size_t columns);
/* Takes one row of at most `width` columns off the text, in whole words. */
struct span wrap_next(struct span *rest, size_t width);

#endif
