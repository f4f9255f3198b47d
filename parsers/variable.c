#include "parsers/variable.h"

#include <unistr.h>

const char *memory_space_name(enum memory_space space)
{
    static const char *const names[] = {
        [MEMORY_CONSTANT] = "constant", [MEMORY_GLOBAL] = "global", [MEMORY_SHARED] = "shared"};
    return names[space];
}

bool variable_has_value(const struct variable *variable)
{
    return variable->space != MEMORY_SHARED &&
           !(variable->flags & (VARIABLE_EXTERNAL | VARIABLE_UNREAD));
}

/* ---- Strings ---- */

bool reads_as_text(struct span bytes)
{
    enum { ESCAPE = 0x1b };
    for (size_t i = 0; i < bytes.size; i++)
        if (!is_text_byte(bytes.data[i]) && bytes.data[i] != ESCAPE)
            return false;
    return !bytes.size || !u8_check(bytes.data, bytes.size);
}

/* As nvcc and clang name a string literal. A prefix may make the name unique, for linking. */
static bool is_named_as_literal(struct span name)
{
    return span_find(name, SPAN("$str")) != NOT_FOUND || span_starts(name, SPAN("_$_str")) ||
           span_starts(name, SPAN(".L.str")) || span_starts(name, SPAN(".str"));
}

void variable_classify(struct variable *variable)
{
    /* `int answer = 42` is "*" and three zeros, and `float scale[2] = {0.7f}` is "333?". */
    enum { SHORTEST_TEXT = 2, SHORTEST_PADDED_TEXT = 5 };
    const struct span text = span_until(variable->value, '\0');
    if (!variable_has_value(variable) || variable->addresses.count || text.size >= variable->size ||
        !span_is_zeros(span_from(variable->value, text.size)))
        return;
    /* A number of four bytes is far commoner than a word of three letters. */
    const bool is_padded = text.size + 1 < variable->size || variable->size == sizeof(uint32_t);
    if (is_named_as_literal(variable->name) ||
        (text.size >= (is_padded ? SHORTEST_PADDED_TEXT : SHORTEST_TEXT) && reads_as_text(text)))
        variable->flags |= VARIABLE_STRING;
}

/* ---- By address ---- */

static int by_place(const void *left, const void *right)
{
    const struct variable *a = left, *b = right;
    if (a->section != b->section) /* 0 wraps, to come last */
        return compare_u64(a->section - 1U, b->section - 1U);
    if (a->address != b->address)
        return compare_u64(a->address, b->address);
    if (a->size != b->size)
        return compare_u64(a->size, b->size);
    return compare_u64(a->anchor, b->anchor);
}

void variables_sort(struct variables *variables)
{
    sort_array(variables->items, variables->count, sizeof *variables->items, by_place);
}

const struct variable *variables_at(const struct variables *variables, uint32_t section,
                                    uint64_t address)
{
    enum { MAX_NESTED = 16 }; /* symbols within a larger one, which only assembly has */
    const struct variable key = {
        .section = section, .address = address, .size = UINT64_MAX, .anchor = UINT64_MAX};
    const size_t next = lower_bound(&key, variables->items, variables->count, sizeof key, by_place);
    for (size_t back = 1; section && back <= min_u64(next, MAX_NESTED); back++) {
        const struct variable *variable = &variables->items[next - back];
        if (variable->section == section &&
            extent_holds((struct extent){variable->address, variable->size}, address))
            return variable;
    }
    return NULL;
}
