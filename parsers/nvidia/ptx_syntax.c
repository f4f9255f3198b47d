#include "parsers/nvidia/ptx_syntax.h"

struct ptx_cursor ptx_cursor_at(struct parse *parse, struct span text, uint64_t offset)
{
    struct ptx_cursor cursor = {.parse = parse, .text = text};
    ptx_seek(&cursor, offset);
    return cursor;
}

static void stop(struct ptx_cursor *cursor, uint64_t offset)
{
    cursor->failed = true;
    cursor->fault_offset = offset;
    cursor->token = ptx_token_at(cursor->text, cursor->text.size);
}

static uint64_t line_of(struct span text, uint64_t offset)
{
    const struct span before = span_slice(text, 0, offset);
    const size_t feeds = span_count(before, '\n');
    return 1 + (feeds ? feeds : span_count(before, '\r'));
}

void ptx_fault(struct ptx_cursor *cursor, uint64_t offset, const char *cause)
{
    if (cursor->failed)
        return;
    stop(cursor, offset);
    struct diagnostics *diagnostics = &cursor->parse->diagnostics;
    /* It may be no fault once macros are expanded and one branch is chosen. */
    const enum inspection inspection = cursor->preprocessor_lines ? PARTIAL : MALFORMED;
    if (diagnostics->count < MAX_LIMITATIONS || inspection > diagnostics->inspection)
        report(cursor->parse, diagnostics, inspection, offset,
               "line %" PRIu64 ", byte %" PRIu64 ": %s", line_of(cursor->text, offset), offset,
               cause);
}

void ptx_pass(struct ptx_cursor *cursor, struct ptx_token token)
{
    if (token.unclosed) {
        ptx_fault(cursor, token.at.offset,
                  token.class == PTX_COMMENT ? "the comment is not closed"
                                             : "the string is not closed");
        cursor->fault_offset = extent_end(token.at);
    } else if (token.class == PTX_COMMENT &&
               span_byte(cursor->text, token.at.offset) == PTX_ESCAPE) {
        diagnose(&cursor->parse->diagnostics, COMPLETE,
                 "it contains terminal colour codes, which are read as spaces");
    } else if (token.class == PTX_PREPROCESSOR && !cursor->preprocessor_lines++) {
        report(cursor->parse, &cursor->parse->diagnostics, PARTIAL, token.at.offset,
               "line %" PRIu64 ": " PTX_NOT_PREPROCESSED, line_of(cursor->text, token.at.offset));
    }
}

void ptx_seek(struct ptx_cursor *cursor, uint64_t offset)
{
    cursor->taken_end = offset;
    while (!cursor->failed) {
        const struct ptx_token token = cursor->token = ptx_token_at(cursor->text, offset);
        if (!parse_spend(cursor->parse, extent_end(token.at) - min_u64(offset, token.at.offset))) {
            stop(cursor, cursor->text.size);
            return;
        }
        if (token.class != PTX_COMMENT && token.class != PTX_PREPROCESSOR && !token.unclosed)
            return;
        ptx_pass(cursor, token);
        offset = extent_end(token.at);
    }
}

bool ptx_integer(struct span digits, uint64_t *value)
{
    digits.size -= span_ends(digits, SPAN("U"));
    unsigned base = span_byte(digits, 0) == '0' ? 8 : 10;
    const uint8_t mark = span_byte(digits, 1) | 0x20;
    if (base == 8 && (mark == 'x' || mark == 'b')) {
        base = mark == 'x' ? 16 : 2;
        digits = span_from(digits, 2);
    }
    return span_number(digits, base, value);
}

uint64_t ptx_take_integer(struct ptx_cursor *cursor)
{
    if (cursor->token.class != PTX_NUMBER && !ptx_is_name(cursor))
        return UNKNOWN;
    uint64_t value;
    return ptx_integer(ptx_take(cursor), &value) && value <= MAX_EXACT_INTEGER ? value : UNKNOWN;
}

uint64_t ptx_skip_source_position(struct span text, uint64_t offset)
{
    /* `.loc 1 2 3, function_name label + 4, inlined_at 1 5 6` */
    for (bool name_follows = false;;) {
        const struct ptx_token token = ptx_token_at(text, offset);
        const struct span spelling = span_at(text, token.at);
        const bool introduces_name = span_is(spelling, ",") || span_is(spelling, "function_name");
        const bool is_name = token.class == PTX_WORD || token.class == PTX_DIRECTIVE;
        if (token.unclosed || !(token.class == PTX_COMMENT || token.class == PTX_NUMBER ||
                                token.class == PTX_STRING || introduces_name ||
                                span_is(spelling, "+") || (name_follows && is_name)))
            return offset;
        if (token.class != PTX_COMMENT)
            name_follows = introduces_name;
        offset = extent_end(token.at);
    }
}

/* ---- Declarations ---- */

static void append(struct ptx_cursor *cursor, struct span *phrase, struct span word)
{
    enum { MAX_PHRASE_SIZE = 100 }; /* far beyond any real one, and it keeps the copying linear */
    if (!phrase->size)
        *phrase = word;
    else if (word.data == phrase->data + phrase->size + 1 && word.data[-1] == ' ')
        phrase->size += 1 + word.size;
    else if (phrase->size < MAX_PHRASE_SIZE && word.size)
        *phrase = span_of(arena_print(cursor->parse->scratch, "%.*s %.*s", SPAN_PRINT(*phrase),
                                      SPAN_PRINT(word)));
}

/* What a part of a type multiplies its size by. */
static uint64_t size_factor(struct span part, bool *is_vector)
{
    static const struct {
        struct span name;
        uint8_t size;
    } parts[] = {
        {SPAN_INIT(".b32"), 4},  {SPAN_INIT(".u32"), 4},    {SPAN_INIT(".u64"), 8},
        {SPAN_INIT(".b64"), 8},  {SPAN_INIT(".b8"), 1},     {SPAN_INIT(".pred"), 1},
        {SPAN_INIT(".f32"), 4},  {SPAN_INIT(".f64"), 8},    {SPAN_INIT(".b16"), 2},
        {SPAN_INIT(".u8"), 1},   {SPAN_INIT(".u16"), 2},    {SPAN_INIT(".s8"), 1},
        {SPAN_INIT(".s16"), 2},  {SPAN_INIT(".s32"), 4},    {SPAN_INIT(".s64"), 8},
        {SPAN_INIT(".f16"), 2},  {SPAN_INIT(".f16x2"), 4},  {SPAN_INIT(".b128"), 16},
        {SPAN_INIT(".bf16"), 2}, {SPAN_INIT(".bf16x2"), 4}, {SPAN_INIT(".v2"), 2},
        {SPAN_INIT(".v4"), 4},   {SPAN_INIT(".v8"), 8},
    };
    *is_vector = span_byte(part, 1) == 'v';
    for (size_t i = 0; i < COUNT(parts); i++)
        if (span_equal(part, parts[i].name))
            return parts[i].size;
    return UNKNOWN;
}

static uint64_t take_alignment(struct ptx_cursor *cursor)
{
    const uint64_t alignment = ptx_take_integer(cursor);
    return __builtin_popcountll(alignment) == 1 ? alignment : UNKNOWN;
}

/* All that follows `.ptr` is about the pointee, its alignment included. */
static void read_pointee(struct ptx_cursor *cursor, struct ptx_type *type)
{
    while (ptx_is(cursor, ".ptr") || ptx_is(cursor, ".global") || ptx_is(cursor, ".const") ||
           ptx_is(cursor, ".shared") || ptx_is(cursor, ".local") || ptx_is(cursor, ".align") ||
           ptx_is(cursor, ".texref") || ptx_is(cursor, ".surfref") ||
           ptx_is(cursor, ".samplerref") || cursor->token.class == PTX_NUMBER)
        append(cursor, &type->pointee, ptx_take(cursor));
}

struct ptx_type ptx_read_type(struct ptx_cursor *cursor)
{
    struct ptx_type type = {.size = 1, .alignment = 1};
    uint64_t scalars = 0, vectors = 0;
    while (cursor->token.class == PTX_DIRECTIVE) {
        if (ptx_is(cursor, ".ptr")) {
            read_pointee(cursor, &type);
        } else if (ptx_accept(cursor, ".align")) {
            type.alignment = max_u64(type.alignment, take_alignment(cursor));
        } else {
            bool is_vector;
            type.size = exact_product(type.size, size_factor(ptx_spelling(cursor), &is_vector));
            vectors += is_vector;
            scalars += !is_vector;
            append(cursor, &type.spelling, ptx_take(cursor));
        }
    }
    if (scalars != 1 || vectors > 1 || type.alignment == UNKNOWN)
        type.size = UNKNOWN;
    type.alignment = max_u64(type.alignment, type.size);
    if (!type.spelling.size)
        ptx_fault(cursor, cursor->token.at.offset, "the declaration has no type");
    return type;
}

static uint64_t take_bound(struct ptx_cursor *cursor, const char *closer)
{
    const uint64_t bound = ptx_take_integer(cursor);
    return ptx_accept(cursor, closer) ? bound : UNKNOWN;
}

static void read_dimensions(struct ptx_cursor *cursor, struct ptx_declarator *declarator)
{
    const uint64_t start = cursor->token.at.offset;
    declarator->shape = PTX_ARRAY;
    while (ptx_accept(cursor, "[")) {
        if (ptx_is(cursor, "]"))
            declarator->shape = PTX_UNSIZED_ARRAY;
        declarator->count = exact_product(declarator->count, take_bound(cursor, "]"));
    }
    declarator->dimensions = span_at(cursor->text, ptx_since(cursor, start));
}

static bool ends_declarator(const struct ptx_cursor *cursor)
{
    return ptx_is(cursor, ",") || ptx_is(cursor, ";") || ptx_is(cursor, ")") ||
           ptx_is(cursor, "{") || ptx_is(cursor, "}") || ptx_is(cursor, "=") ||
           cursor->token.class == PTX_DIRECTIVE || cursor->token.class == PTX_END;
}

struct ptx_declarator ptx_read_declarator(struct ptx_cursor *cursor)
{
    const uint64_t start = cursor->token.at.offset;
    struct ptx_declarator declarator = {.count = UNKNOWN};
    if (ptx_is_name(cursor))
        declarator = (struct ptx_declarator){.name = ptx_take(cursor), .count = 1};
    if (ptx_accept(cursor, "<")) {
        declarator.shape = PTX_RANGE;
        const uint64_t bound = take_bound(cursor, ">");
        declarator.count = bound ? exact_product(declarator.count, bound) : UNKNOWN;
    } else if (ptx_is(cursor, "[")) {
        read_dimensions(cursor, &declarator);
    }
    for (uint64_t depth = 0; depth || !ends_declarator(cursor); ptx_take(cursor)) {
        declarator.count = UNKNOWN;
        depth = depth + ptx_is(cursor, "(") - ptx_is(cursor, ")");
        if (ptx_is(cursor, ";") || cursor->token.class == PTX_END)
            break;
    }
    if (cursor->locals) {
        const uint64_t range = declarator.shape == PTX_RANGE ? declarator.count : 0;
        ptx_locals_add(cursor->parse->scratch, cursor->locals,
                       (struct ptx_local){declarator.name, range, .offset = start});
    }
    return declarator;
}

void ptx_end_declaration(struct ptx_cursor *cursor)
{
    if (!ptx_accept(cursor, ";"))
        ptx_fault(cursor, cursor->token.at.offset, "the declaration does not end with ';'");
}
