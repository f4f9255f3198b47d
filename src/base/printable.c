#include "src/base/printable.h"

#include <langinfo.h>
#include <unictype.h>
#include <unistr.h>
#include <uniwidth.h>

#include "src/base/text.h"

enum charset terminal_charset(void)
{
    return strcmp(nl_langinfo(CODESET), "UTF-8") == 0 ? CHARSET_UTF8 : CHARSET_ASCII;
}

const char *glyph(const char *utf8, const char *ascii)
{
    return terminal_charset() == CHARSET_UTF8 ? utf8 : ascii;
}

const char *bar_text(struct arena *arena, uint64_t part, uint64_t whole, size_t width)
{
    const double share = whole ? (double)min_u64(part, whole) / (double)whole : 0;
    const size_t filled = (size_t)(share * (double)width * 2 + 1) / 2;
    struct text bar = {.arena = arena};
    text_repeat(&bar, glyph("█", "#"), filled);
    text_repeat(&bar, glyph("░", "."), width - filled);
    return span_chars(text_span(&bar));
}

struct character character_at(struct span bytes, size_t offset)
{
    const struct span rest = span_from(bytes, offset);
    if (span_byte(rest, 0) < 0x80)
        return (struct character){span_byte(rest, 0), 1};
    ucs4_t code;
    const int size = u8_mbtoucr(&code, rest.data, rest.size);
    return size > 0 ? (struct character){code, (uint8_t)size}
                    : (struct character){NOT_A_CHARACTER, 1};
}

static bool is_plain(uint32_t code)
{
    return code >= ' ' && code <= '~';
}

bool character_is_printable(uint32_t code, enum charset charset)
{
    if (code < 0x80 || code == NOT_A_CHARACTER || charset == CHARSET_ASCII)
        return is_plain(code);
    return uc_is_print(code) && !uc_is_general_category_withtable(code, UC_CATEGORY_MASK_C);
}

size_t character_width(uint32_t code)
{
    const int width = code < 0x80 ? 1 : uc_width(code, "UTF-8");
    return width < 0 ? 1 : (size_t)width;
}

static bool ends_prefix(uint8_t c, uint8_t one, uint8_t another)
{
    return ((uint8_t)(c - ' ') > '~' - ' ') | (c == one) | (c == another);
}

size_t plain_prefix_without(struct span text, uint8_t one, uint8_t another)
{
    enum { BLOCK = 16 };
    size_t size = 0;
    /* Without an exit inside, the inner loop becomes a few vector instructions. */
    for (; span_has(text, size, BLOCK); size += BLOCK) {
        uint8_t any = 0;
        for (size_t i = 0; i < BLOCK; i++)
            any |= ends_prefix(text.data[size + i], one, another);
        if (any)
            break;
    }
    while (size < text.size && !ends_prefix(text.data[size], one, another))
        size++;
    return size;
}

static size_t plain_prefix(struct span text)
{
    return plain_prefix_without(text, 0, 0);
}

void text_printable(struct text *text, struct span raw, enum charset charset)
{
    for (;;) {
        const size_t plain = plain_prefix(raw);
        text_add(text, span_slice(raw, 0, plain));
        raw = span_from(raw, plain);
        if (!raw.size)
            return;
        const struct character next = character_at(raw, 0);
        if (character_is_printable(next.code, charset))
            text_add(text, span_slice(raw, 0, next.size));
        else if (span_starts(raw, SPAN("×")))
            text_put(text, "x");
        else if (next.size == 1)
            text_print(text, "\\x%02x", raw.data[0]);
        else
            text_print(text, next.code > 0xffff ? "\\U%08" PRIx32 : "\\u%04" PRIx32, next.code);
        raw = span_from(raw, next.size);
    }
}

void text_quoted(struct text *text, struct span raw)
{
    static const char *const escapes[] = {['\0'] = "\\0", ['\t'] = "\\t", ['\n'] = "\\n",
                                          ['\r'] = "\\r", ['"'] = "\\\"", ['\\'] = "\\\\"};
    text_put(text, "\"");
    for (size_t i = 0; i < raw.size; i++) {
        if (raw.data[i] < COUNT(escapes) && escapes[raw.data[i]])
            text_put(text, escapes[raw.data[i]]);
        else
            text_add(text, span_slice(raw, i, 1));
    }
    text_put(text, "\"");
}

struct span printable(struct arena *arena, struct span raw)
{
    if (plain_prefix(raw) == raw.size)
        return raw;
    struct text text = {.arena = arena};
    text_printable(&text, raw, terminal_charset());
    return text_span(&text);
}

/* Returns how many bytes fit, and their width. */
static size_t fit(struct span text, size_t columns, size_t *width)
{
    size_t at = plain_prefix(span_slice(text, 0, columns));
    for (*width = at; at < text.size;) {
        const struct character next = character_at(text, at);
        if (character_width(next.code) > columns - *width)
            break;
        *width += character_width(next.code);
        at += next.size;
    }
    return at;
}

size_t text_width(struct span text)
{
    size_t width;
    fit(text, SIZE_MAX, &width);
    return width;
}

struct span text_fitting(struct span text, size_t columns)
{
    size_t width;
    return span_slice(text, 0, fit(text, columns, &width));
}

enum { SHORT_WORD = 8, LONGEST_WORD = 24 };

/* How well a row ends before a byte. */
enum ending { NO_ENDING, IN_PHRASE, AT_PUNCTUATION, AT_BLANK };

static enum ending ending_at(struct span text, size_t at)
{
    const uint8_t before = text.data[at - 1], c = text.data[at], after = span_byte(text, at + 1);
    if (c == ' ') /* a number stays with its unit or noun: "17.6 K", "0 spills" */
        return is_digit(before) && is_letter(after) ? IN_PHRASE : AT_BLANK;
    if (before == ',') /* but not in "1,024" */
        return is_digit(c) && is_digit(span_byte(text, at - 2)) ? NO_ENDING : AT_PUNCTUATION;
    if (c >= 0x80 || is_alphanumeric(c) || c == before || c == ',' || (c == '.' && is_digit(after)))
        return NO_ENDING;
    return c == '_' ? IN_PHRASE : AT_PUNCTUATION;
}

/* It gives up at most `slack` bytes for each better ending. */
static struct span whole_words(struct span text, size_t columns, size_t slack)
{
    const struct span fitting = text_fitting(text, columns);
    if (fitting.size == text.size)
        return text;
    size_t end = fitting.size > LONGEST_WORD ? fitting.size : 0;
    enum ending best = NO_ENDING;
    for (size_t at = fitting.size;
         at && (best ? end - at < slack : fitting.size - at < LONGEST_WORD); at--) {
        const enum ending ending = ending_at(text, at);
        if (ending > best) {
            best = ending;
            end = at;
        }
    }
    return span_slice(text, 0, end);
}

struct span text_whole_words(struct span text, size_t columns)
{
    return whole_words(text, columns, SHORT_WORD);
}

struct span text_clipped(struct arena *arena, struct span text, size_t columns)
{
    if (text_fitting(text, columns).size == text.size)
        return text;
    const struct span ellipsis = text_fitting(span_of(glyph("…", "..")), columns);
    const size_t room = columns - text_width(ellipsis);
    const struct span words = text_whole_words(text, room);
    struct text clipped = {.arena = arena};
    text_add(&clipped, words.size ? words : text_fitting(text, room));
    text_add(&clipped, ellipsis);
    return text_span(&clipped);
}

struct span wrap_next(struct span *rest, size_t width)
{
    struct span row = whole_words(*rest, width, LONGEST_WORD);
    if (!row.size)
        row = text_fitting(*rest, width);
    if (!row.size)
        row = span_slice(*rest, 0, character_at(*rest, 0).size);
    *rest = span_from(*rest, row.size + (span_byte(*rest, row.size) == ' '));
    return row;
}
