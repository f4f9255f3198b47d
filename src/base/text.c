#include "src/base/text.h"

#include <stdio.h>
#include <stdlib.h>

void text_print(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *printed;
    const int size = vasprintf(&printed, format, arguments);
    va_end(arguments);
    if (size < 0)
        memory_exhausted();
    text_add(text, (struct span){(const uint8_t *)printed, (size_t)size});
    free(printed);
}

void text_repeat(struct text *text, const char *piece, size_t count)
{
    const struct span bytes = span_of(piece);
    while (count--)
        text_add(text, bytes);
}

/* Most of a table is numbers, and printf would be most of its time. */
void text_number(struct text *text, uint64_t number)
{
    uint8_t digits[20];
    size_t start = sizeof digits;
    do
        digits[--start] = (uint8_t)('0' + number % 10);
    while (number /= 10);
    text_add(text, (struct span){digits + start, sizeof digits - start});
}

void text_hex_number(struct text *text, uint64_t number, size_t digits)
{
    const size_t count = max_u64(digits, 16 - (size_t)__builtin_clzll(number | 1) / 4);
    text->bytes = vector_room(text->arena, text->bytes, text->size + count + 1, &text->capacity, 1);
    uint8_t *first = text->bytes + text->size, *next = first + count;
    text->size += count;
    for (*next = '\0'; next > first; number /= 16)
        *--next = (uint8_t) "0123456789abcdef"[number % 16];
}

void text_hex_bytes(struct text *text, struct span bytes)
{
    for (size_t i = 0; i < bytes.size; i++)
        text_hex_number(text, bytes.data[i], 2);
}

void text_separate(struct text *text, const char *separator)
{
    if (text->size)
        text_put(text, separator);
}

void text_free(struct text *text)
{
    free(text->bytes);
    *text = (struct text){0};
}

static void add_grouped(struct text *text, uint64_t number)
{
    if (number >= 1000) {
        add_grouped(text, number / 1000);
        text_put(text, ",");
        if (number % 1000 < 100)
            text_put(text, number % 1000 < 10 ? "00" : "0");
    }
    text_number(text, number % 1000);
}

const char *format_number(struct arena *arena, uint64_t number)
{
    struct text text = {.arena = arena};
    add_grouped(&text, number);
    return span_chars(text_span(&text));
}

const char *format_size(struct arena *arena, uint64_t bytes)
{
    if (bytes < 1000)
        return arena_print(arena, "%" PRIu64 " B", bytes);
    const char *unit = "KMGTPE";
    double size = (double)bytes / 1024;
    for (; size >= 999.5; unit++)
        size /= 1024;
    return arena_print(arena, "%.*f %c", size < 99.95 ? 1 : 0, size, *unit);
}

const char *format_count(struct arena *arena, uint64_t count, const char *noun)
{
    return arena_print(arena, "%s %s%s", format_number(arena, count), noun, count == 1 ? "" : "s");
}
