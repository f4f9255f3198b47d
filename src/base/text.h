/* Putting text together. */
#ifndef SRC_BASE_TEXT_H
#define SRC_BASE_TEXT_H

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
/* In lower case, with zeros before it up to so many digits. */
void text_hex_number(struct text *text, uint64_t number, size_t digits);
void text_hex_bytes(struct text *text, struct span bytes);
/* Puts `separator` first, unless the text is empty. */
void text_separate(struct text *text, const char *separator);
void text_free(struct text *text);

/* For people: "1,424", "43.0 K", "3 kernels". */
const char *format_number(struct arena *arena, uint64_t number);
const char *format_size(struct arena *arena, uint64_t bytes);
const char *format_count(struct arena *arena, uint64_t count, const char *noun);

#endif
