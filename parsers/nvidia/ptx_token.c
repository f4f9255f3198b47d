#include "parsers/nvidia/ptx_token.h"

#include "parsers/lexer.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Bytes beyond ASCII count too, so that no character is split between tokens. */
static inline bool continues_name(uint8_t c)
{
    /* A bit for each byte: $ and the digits, and then the letters and _. */
    static const uint64_t bits[] = {0x03ff001000000000, 0x07fffffe87fffffe, UINT64_MAX, UINT64_MAX};
    return bits[c / 64] >> c % 64 & 1;
}

static inline uint64_t skip_name(struct span text, uint64_t at)
{
    while (continues_name(span_byte(text, at)))
        at++;
    return at;
}

static inline uint64_t skip_modifiers(struct span text, uint64_t at)
{
    for (;;) {
        const uint8_t c = span_byte(text, at);
        const uint64_t next = at + (c == ':' && span_byte(text, at + 1) == ':' ? 2 : c == '.');
        if (next == at || !continues_name(span_byte(text, next)))
            return at;
        at = skip_name(text, next);
    }
}

size_t ptx_copy_plain(struct span text, uint64_t *offset, uint8_t *out, size_t room)
{
    size_t used = 0;
    for (uint64_t at = *offset; at < text.size; *offset = at) {
        const uint8_t c = text.data[at];
        uint64_t end = at + 1;
        if (is_space(c)) {
            at++;
            continue;
        }
        if ((c >= 'a' && c <= 'z' && c != 'p') || is_digit(c) ||
            (c == '%' && continues_name(span_byte(text, end))))
            end = skip_modifiers(text, skip_name(text, end));
        else if (c != ',' && c != ';' && c != '[' && c != ']' && c != '+')
            break;
        if (end - at >= room - used)
            break;
        while (at < end)
            out[used++] = text.data[at++];
        out[used++] = ' ';
    }
    return used;
}

static uint64_t skip_line(struct span text, uint64_t at)
{
    while (at < text.size && text.data[at] != '\n' && text.data[at] != '\r')
        at++;
    return at;
}

static uint64_t skip_continued_line(struct span text, uint64_t at)
{
    at = skip_line(text, at);
    while (at < text.size && text.data[at - 1] == '\\')
        at = skip_line(text, at + (span_starts(span_from(text, at), SPAN("\r\n")) ? 2 : 1));
    return at;
}

static struct ptx_token token_of(enum ptx_class class, uint64_t start, uint64_t end)
{
    return (struct ptx_token){.class = class, .at = {start, end - start}};
}

static struct ptx_token block_comment(struct span text, uint64_t start)
{
    const size_t length = span_find(span_from(text, start + 2), SPAN("*/"));
    struct ptx_token token =
        token_of(PTX_COMMENT, start, length == NOT_FOUND ? text.size : start + length + 4);
    token.unclosed = length == NOT_FOUND;
    return token;
}

static struct ptx_token string(struct span text, uint64_t start)
{
    uint64_t at = start + 1;
    for (bool escaped = false; at < text.size && text.data[at] != '\n' && text.data[at] != '\r';
         at++) {
        if (text.data[at] == '"' && !escaped)
            return token_of(PTX_STRING, start, at + 1);
        escaped = text.data[at] == '\\' && !escaped;
    }
    struct ptx_token token = token_of(PTX_STRING, start, at);
    token.unclosed = true;
    return token;
}

/* The preprocessor's own output has line markers, which ptxas accepts. */
static struct ptx_token hash_line(struct span text, uint64_t start)
{
    const uint64_t end = skip_continued_line(text, start + 1);
    const struct span line = span_trim(span_slice(text, start + 1, end - start - 1));
    const bool marker = is_digit(span_byte(line, 0)) || span_starts(line, SPAN("line"));
    return token_of(marker ? PTX_COMMENT : PTX_PREPROCESSOR, start, end);
}

/* As a highlighter leaves them in a file: ESC, '[', numbers, and a letter. */
static struct ptx_token colour_code(struct span text, uint64_t start)
{
    uint64_t at = start + 2;
    while (is_digit(span_byte(text, at)) || span_byte(text, at) == ';')
        at++;
    return token_of(PTX_COMMENT, start, at + is_letter(span_byte(text, at)));
}

struct ptx_token ptx_token_at(struct span text, uint64_t offset)
{
    if (!offset && span_starts(text, SPAN(BYTE_ORDER_MARK)))
        offset = strlen(BYTE_ORDER_MARK);
    while (is_space(span_byte(text, offset)))
        offset++;
    if (offset >= text.size)
        return token_of(PTX_END, text.size, text.size);

    const uint8_t c = text.data[offset], next = span_byte(text, offset + 1);
    if (c == '.' && continues_name(next))
        return token_of(PTX_DIRECTIVE, offset, skip_name(text, offset + 1));
    if (continues_name(c) || (c == '%' && continues_name(next))) {
        const enum ptx_class class = is_digit(c) ? PTX_NUMBER : PTX_WORD;
        return token_of(c == '%' ? PTX_REGISTER : class, offset,
                        skip_modifiers(text, skip_name(text, offset + 1)));
    }
    if (c == '/' && next == '/')
        return token_of(PTX_COMMENT, offset, skip_line(text, offset));
    if (c == '/' && next == '*')
        return block_comment(text, offset);
    if (c == '"')
        return string(text, offset);
    if (c == PTX_ESCAPE && next == '[')
        return colour_code(text, offset);
    return c == '#' ? hash_line(text, offset) : token_of(PTX_PUNCTUATION, offset, offset + 1);
}

/* ---- Skimming ---- */

enum { LANES = 16, RUN = 64 };

/* The compiler maps these onto the machine's vector registers, or onto plain words. */
typedef uint8_t lanes __attribute__((vector_size(LANES)));
typedef int8_t lane_flags __attribute__((vector_size(LANES)));

/* Zeros stand for what lies outside the text. */
__attribute__((cold, noinline)) static lanes lanes_at_edge(struct span text, uint64_t at)
{
    lanes block;
    for (size_t i = 0; i < LANES; i++)
        block[i] = span_byte(text, at + i);
    return block;
}

static inline lanes lanes_at(struct span text, uint64_t at)
{
    if (!span_has(text, at, LANES))
        return lanes_at_edge(text, at);
    lanes block;
    memcpy(&block, text.data + at, LANES);
    return block;
}

/* One bit for each lane, the first lowest. */
static inline uint32_t lane_bits(lane_flags flags)
{
    const uint64_t tops = 0x8080808080808080, gather = 0x0002040810204081;
    const struct span bytes = {(const uint8_t *)&flags, LANES};
    const uint64_t low = span_uint(bytes, 0, 8), high = span_uint(bytes, 8, 8);
    if (!(low | high))
        return 0;
    return (uint32_t)((low & tops) * gather >> 56 | (high & tops) * gather >> 56 << 8);
}

static inline lane_flags lanes_continue_name(lanes c)
{
    return ((lanes)((c | 0x20) - 'a') < 26) | ((lanes)(c - '0') < 10) | (c == '_') | (c == '$');
}

static inline lane_flags lanes_may_hide_text(lanes c)
{
    return (c == '/') | (c == '"') | (c == PTX_ESCAPE);
}

/* One bit for each of the 64 bytes from `offset` on. Sets `has_non_ascii` if any is such. */
static inline uint64_t structure_bits(struct span text, uint64_t offset, bool *has_non_ascii)
{
    uint8_t copy[1 + RUN]; /* with the byte before */
    const uint8_t *run = copy;
    if (span_has(text, offset - 1, sizeof copy))
        run = text.data + offset - 1;
    else
        for (size_t i = 0; i < sizeof copy; i++)
            copy[i] = span_byte(text, offset - 1 + i);
    uint64_t bits = 0;
    lanes all = {0}, c, before;
#pragma GCC unroll 4
    for (size_t i = 0; i < RUN; i += LANES) {
        memcpy(&before, run + i, LANES);
        memcpy(&c, run + i + 1, LANES);
        const lane_flags directive = (c == '.') & ~lanes_continue_name(before);
        const lane_flags hits =
            directive | (c == '{') | (c == '}') | (c == '#') | lanes_may_hide_text(c);
        bits |= (uint64_t)lane_bits(hits) << i;
        all |= c;
    }
    *has_non_ascii |= lane_bits((lane_flags)all < 0) != 0;
    return bits;
}

uint64_t ptx_skim_to_structure(struct span text, uint64_t offset, struct ptx_braces *passed)
{
    if (span_byte(text, offset) == '.') /* whatever the token before it ends with */
        return offset;
    for (bool has_non_ascii = false; offset < text.size; offset += RUN) {
        for (uint64_t bits = structure_bits(text, offset, &has_non_ascii); bits; bits &= bits - 1) {
            const uint64_t at = offset + (uint64_t)__builtin_ctzll(bits);
            const uint8_t c = text.data[at];
            if (has_non_ascii || !passed || (c != '{' && c != '}'))
                return at;
            const uint64_t open = passed->open + (c == '{') - (c == '}');
            if (open == UINT64_MAX) /* it closes what was open before */
                return at;
            *passed = (struct ptx_braces){open, at + 1};
        }
    }
    return text.size;
}

uint64_t ptx_skim_to_name(struct span text, uint64_t offset, const struct ptx_initials *initials)
{
    if (offset < text.size && initials->has[text.data[offset]]) /* as above */
        return offset;
    /* The bits on which all initials agree rule out most opcodes before any is looked up. */
    const uint8_t agreed = initials->ones ^ initials->zeros, pattern = initials->ones & agreed;
    for (; offset < text.size; offset += LANES) {
        const lanes c = lanes_at(text, offset), before = lanes_at(text, offset - 1);
        const lane_flags within = lanes_continue_name(before) | (before == '.') | (before == '%');
        const lane_flags name = ((c & agreed) == pattern) & ~within;
        for (uint32_t hits = lane_bits(name | lanes_may_hide_text(c)); hits; hits &= hits - 1) {
            const uint64_t at = offset + (uint64_t)__builtin_ctz(hits);
            const uint8_t first = span_byte(text, at);
            if (at < text.size &&
                (initials->has[first] || first == '/' || first == '"' || first == PTX_ESCAPE))
                return at;
        }
    }
    return text.size;
}

/* ---- The classes of tokens, for colouring any part of a module ---- */

/* The last place at or before `start` that is sure to be between two tokens. */
static uint64_t nearest_boundary(struct span text, uint64_t at, uint64_t start)
{
    /* Comments can be of any length, so only a walk from a known boundary tells. */
    for (;;) {
        const uint64_t next = ptx_skim_to_structure(text, at, NULL);
        if (next >= start)
            return max_u64(at, span_find_last(span_slice(text, 0, start), '\n') + 1);
        const uint64_t end = extent_end(ptx_token_at(text, next).at);
        if (end > start || end <= at)
            return next;
        at = end;
    }
}

static enum token_class class_of(enum ptx_class class)
{
    switch (class) {
    case PTX_COMMENT:
        return TOKEN_COMMENT;
    case PTX_STRING:
        return TOKEN_STRING;
    case PTX_DIRECTIVE:
        return TOKEN_KEYWORD;
    case PTX_REGISTER:
        return TOKEN_REGISTER;
    case PTX_NUMBER:
        return TOKEN_NUMBER;
    case PTX_PREPROCESSOR:
        return TOKEN_PREPROCESSOR;
    default:
        return TOKEN_PLAIN;
    }
}

void ptx_lexer(struct span text, uint64_t boundary, struct extent range, uint8_t *classes)
{
    struct ptx_token token = ptx_token_at(text, nearest_boundary(text, boundary, range.offset));
    while (token.class != PTX_END && token.at.offset < extent_end(range)) {
        const uint64_t end = min_u64(extent_end(token.at), extent_end(range));
        for (uint64_t at = max_u64(token.at.offset, range.offset); at < end; at++)
            classes[at - range.offset] = (uint8_t)class_of(token.class);
        token = ptx_token_at(text, extent_end(token.at));
    }
}
