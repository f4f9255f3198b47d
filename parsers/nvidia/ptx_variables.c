#include "parsers/nvidia/ptx_variables.h"

#include <stdlib.h>

enum { MAX_LEVELS = 16, WORD_SIZE = 8 };

/* One variable's initialiser: `= { {1, 2}, {generic(table)+4, 0f3F800000} }`. */
struct initialiser {
    struct ptx_cursor *cursor;
    struct variable *variable;
    VECTOR(uint8_t) bytes;
    uint64_t scalar_size;
    bool is_float;
    /* Of what a pair of braces holds at each depth. The last is of one scalar. */
    uint64_t sizes[MAX_LEVELS + 1];
    size_t levels;
};

/* ---- Scalars ---- */

static uint64_t float_bits(double number, uint64_t size)
{
    const union {
        float number;
        uint32_t bits;
    } single = {(float)number};
    const union {
        double number;
        uint64_t bits;
    } twice = {number};
    return size == sizeof(float) ? single.bits : twice.bits;
}

/* `0f3F800000`, `0d3FF0000000000000` or `1.5e3`, as the bits of a float of `size` bytes. */
static bool read_float(struct arena *arena, struct span spelling, uint64_t size, uint64_t *bits)
{
    const uint8_t mark = span_byte(spelling, 0) == '0' ? span_byte(spelling, 1) | 0x20 : 0;
    double number;
    if (mark == 'f' || mark == 'd') {
        if (!span_number(span_from(spelling, 2), 16, bits))
            return false;
        if (size == (mark == 'f' ? sizeof(float) : sizeof(double)))
            return true;
        number = double_of_bits(*bits);
    } else {
        const char *digits = span_chars(arena_copy(arena, spelling));
        char *end;
        number = strtod(digits, &end);
        if (end != digits + spelling.size)
            return false;
    }
    *bits = float_bits(number, size);
    return mark != 'f' && size >= sizeof(float);
}

/* `table`, `generic(table)+8`; or with `mask` as in `0xFF00(table)`, one byte of that address. */
static bool read_address(struct initialiser *in, uint64_t offset, uint64_t mask)
{
    struct ptx_cursor *cursor = in->cursor;
    struct named_address address = {.offset = offset, .name = ptx_take(cursor)};
    if (span_is(address.name, "generic") && ptx_accept(cursor, "(")) {
        address.name = ptx_take(cursor);
        ptx_accept(cursor, ")");
    }
    const bool is_before = ptx_accept(cursor, "-");
    if (ptx_accept(cursor, "+") || is_before) {
        const bool is_negative = is_before != ptx_accept(cursor, "-");
        const uint64_t addend = ptx_take_integer(cursor);
        if (addend == UNKNOWN)
            return false;
        address.addend = is_negative ? -(int64_t)addend : (int64_t)addend;
    }
    if (mask & UINT8_MAX) /* the other bytes of the same address follow it */
        PUSH_IN(cursor->parse->scratch, &in->variable->addresses, address);
    return true;
}

static void store(struct initialiser *in, uint64_t offset, uint64_t bits)
{
    const size_t end = offset + in->scalar_size;
    RESERVE_IN(in->cursor->parse->scratch, &in->bytes, end);
    memset(in->bytes.items + in->bytes.count, 0, end - in->bytes.count);
    for (size_t i = 0; i < in->scalar_size; i++)
        in->bytes.items[offset + i] = (uint8_t)(bits >> (8 * i));
    in->bytes.count = end;
}

/* The sign of an exponent, as in `1e-3`, is a token of its own. */
static struct span take_number(struct ptx_cursor *cursor)
{
    const uint64_t start = cursor->token.at.offset;
    const struct span digits = ptx_take(cursor);
    if ((span_byte(digits, digits.size - 1) | 0x20) == 'e' &&
        (ptx_accept(cursor, "-") || ptx_accept(cursor, "+")))
        ptx_take(cursor);
    return span_at(cursor->text, ptx_since(cursor, start));
}

static bool read_scalar(struct initialiser *in, uint64_t offset)
{
    struct ptx_cursor *cursor = in->cursor;
    if (ptx_is_name(cursor))
        return read_address(in, offset, UINT64_MAX);
    const bool is_negative = ptx_accept(cursor, "-");
    if (cursor->token.class != PTX_NUMBER)
        return false;
    const struct span spelling = take_number(cursor);
    uint64_t bits;
    if (!in->is_float && ptx_integer(spelling, &bits)) {
        if (ptx_accept(cursor, "("))
            return ptx_is_name(cursor) && read_address(in, offset, bits) && ptx_accept(cursor, ")");
        bits = is_negative ? -bits : bits;
    } else if (read_float(cursor->parse->scratch, spelling, in->scalar_size, &bits)) {
        bits ^= (uint64_t)is_negative << (8 * in->scalar_size - 1);
    } else {
        return false;
    }
    /* Braces can leave out any number of zeros, and those take memory here. */
    if (!parse_spend(cursor->parse, offset - in->bytes.count))
        return false;
    store(in, offset, bits);
    return true;
}

/* ---- Braces ---- */

/* Reads the scalar or list that starts at `*offset`, and moves that past it. */
static bool read_value(struct initialiser *in, size_t level, uint64_t *offset)
{
    struct ptx_cursor *cursor = in->cursor;
    const uint64_t start = *offset;
    if (!ptx_accept(cursor, "{")) {
        *offset = add_capped(start, in->scalar_size);
        return *offset <= in->sizes[0] && read_scalar(in, start);
    }
    if (level == in->levels)
        return false;
    while (!ptx_is(cursor, "}"))
        if (!read_value(in, level + 1, offset) || !(ptx_accept(cursor, ",") || ptx_is(cursor, "}")))
            return false;
    if (level)
        *offset = max_u64(*offset, add_capped(start, in->sizes[level]));
    return ptx_accept(cursor, "}");
}

/* From `.v2 .f32` and `[][3]`, the sizes UNKNOWN, 24, 8 and 4. False if one is not understood. */
static bool lay_out(struct initialiser *in, const struct ptx_type *type, struct span dimensions)
{
    uint64_t counts[MAX_LEVELS], lanes = 1;
    struct ptx_cursor bounds = ptx_cursor_at(in->cursor->parse, dimensions, 0);
    while (in->levels < MAX_LEVELS - 1 && ptx_accept(&bounds, "[")) {
        counts[in->levels++] = ptx_take_integer(&bounds);
        ptx_accept(&bounds, "]");
    }
    const size_t vector = span_find(type->spelling, SPAN(".v"));
    if (vector != NOT_FOUND && span_number(span_slice(type->spelling, vector + 2, 1), 10, &lanes))
        counts[in->levels++] = lanes;
    in->is_float =
        span_ends(type->spelling, SPAN(".f32")) || span_ends(type->spelling, SPAN(".f64"));
    in->scalar_size = type->size / max_u64(lanes, 1);
    in->sizes[in->levels] = in->scalar_size;
    for (size_t i = in->levels; i--;)
        in->sizes[i] = exact_product(counts[i], in->sizes[i + 1]);
    return bounds.token.class == PTX_END && in->scalar_size <= WORD_SIZE &&
           (!in->levels || in->sizes[1] != UNKNOWN);
}

/* To the comma or semicolon that ends it. */
static void skip_initialiser(struct ptx_module *module)
{
    struct ptx_cursor *cursor = &module->cursor;
    for (uint64_t depth = 0; cursor->token.class != PTX_END && !ptx_is(cursor, ";");) {
        if (!depth && ptx_is(cursor, ","))
            return;
        depth = depth + ptx_is(cursor, "{") - (depth && ptx_is(cursor, "}"));
        ptx_take(cursor);
    }
}

static void read_initialiser(struct ptx_module *module, const struct ptx_type *type,
                             const struct ptx_declarator *declarator, struct variable *variable)
{
    struct ptx_cursor *cursor = &module->cursor;
    const uint64_t start = cursor->token.at.offset;
    struct initialiser in = {.cursor = cursor, .variable = variable};
    uint64_t end = 0;
    if (module->listed && lay_out(&in, type, declarator->dimensions) && read_value(&in, 0, &end) &&
        (ptx_is(cursor, ",") || ptx_is(cursor, ";"))) {
        variable->value = (struct span){in.bytes.items, in.bytes.count};
        if (declarator->shape == PTX_UNSIZED_ARRAY)
            variable->size = exact_round_up(end, in.sizes[1]);
        return;
    }
    variable->flags |= VARIABLE_UNREAD;
    ptx_seek(cursor, start);
    skip_initialiser(module);
}

/* ---- Declarations ---- */

static const char *const space_directives[] = {
    [MEMORY_CONSTANT] = ".const", [MEMORY_GLOBAL] = ".global", [MEMORY_SHARED] = ".shared"};

bool ptx_opens_variables(const struct ptx_cursor *cursor)
{
    return ptx_is_any(cursor, space_directives, COUNT(space_directives));
}

/* `.attribute(.managed)` */
static void skip_attribute(struct ptx_cursor *cursor)
{
    uint64_t depth = ptx_accept(cursor, ".attribute") && ptx_accept(cursor, "(");
    for (; depth && cursor->token.class != PTX_END && !ptx_is(cursor, ";"); ptx_take(cursor))
        depth = depth + ptx_is(cursor, "(") - ptx_is(cursor, ")");
}

void ptx_read_variables(struct ptx_module *module, uint64_t owner, enum ptx_linkage linkage)
{
    struct ptx_cursor *cursor = &module->cursor;
    uint64_t start = cursor->token.at.offset;
    enum memory_space space = MEMORY_CONSTANT;
    while (space < MEMORY_SHARED && !ptx_is(cursor, space_directives[space]))
        space++;
    ptx_take(cursor);
    if (ptx_accept(cursor, "[")) /* a bank, up to PTX 2.1 */
        ptx_take(cursor), ptx_accept(cursor, "]");
    skip_attribute(cursor);
    const struct ptx_type type = ptx_read_type(cursor);
    do {
        struct variable variable = {.space = space,
                                    .flags = linkage == PTX_EXTERN ? VARIABLE_EXTERNAL : 0,
                                    .anchor = cursor->token.at.offset,
                                    .owner = owner};
        const struct ptx_declarator declarator = ptx_read_declarator(cursor);
        variable.name = declarator.name;
        variable.size = exact_product(type.size, declarator.count);
        if (ptx_accept(cursor, "="))
            read_initialiser(module, &type, &declarator, &variable);
        variable.at = ptx_since(cursor, start ? start : variable.anchor);
        start = 0; /* the space and type go with the first of a list */
        variable_classify(&variable);
        if (module->listed && variable.name.size)
            PUSH_IN(cursor->parse->scratch, module->listed, variable);
    } while (ptx_accept(cursor, ","));
    ptx_end_declaration(cursor);
}
