#include "src/names/syntax.h"

#define ANONYMOUS "(anonymous namespace)"

/* ---- The parts of a name, found from the right, since a return type can hold anything ---- */

static bool follows(struct span text, size_t offset, struct span before)
{
    return span_ends(span_slice(text, 0, offset), before);
}

/* The start of the brackets that end at `end`, or NOT_FOUND. */
static size_t pair_start(struct span text, size_t end, uint8_t opener)
{
    const uint8_t closer = text.data[end - 1];
    for (size_t at = end, depth = 0; at--;) {
        depth += text.data[at] == closer;
        if (text.data[at] == opener && !--depth)
            return at;
    }
    return NOT_FOUND;
}

/* After a parenthesis, a "<" compares. */
static bool opens_arguments(struct span text, size_t offset)
{
    return span_byte(text, offset - 1) != ')' || follows(text, offset, SPAN("operator()"));
}

/* The same for any brackets. Angle brackets within parentheses may be operators. */
static size_t group_start(struct span text, size_t end)
{
    const uint8_t closer = text.data[end - 1];
    if (closer != '>')
        return pair_start(text, end, closer == ')' ? '(' : closer - 2);
    for (size_t at = end, depth = 0; at != NOT_FOUND && at--;) {
        const uint8_t c = text.data[at];
        if (c == ')')
            at = pair_start(text, at + 1, '(');
        else if (c == '>')
            depth++;
        else if (c == '<' && opens_arguments(text, at) && !--depth)
            return at;
    }
    return NOT_FOUND;
}

static bool is_closer(uint8_t c)
{
    return c == '>' || c == ')' || c == ']' || c == '}';
}

/* The start of the "operator<<" or "operator()" that ends at `end`, or NOT_FOUND. */
static size_t operator_start(struct span text, size_t end)
{
    const struct span word = SPAN("operator");
    for (size_t at = end; end - at < 3 && at && !is_word_byte(text.data[at - 1]);) {
        at--;
        if (follows(text, at, word) && !is_word_byte(span_byte(text, at - word.size - 1)))
            return at - word.size;
    }
    return NOT_FOUND;
}

/* Where " const" and " [clone .kd]" start. */
static size_t qualifiers_start(struct span text, size_t end)
{
    static const struct span words[] = {SPAN_INIT(" &&"), SPAN_INIT(" &"), SPAN_INIT(" volatile"),
                                        SPAN_INIT(" const")};
    while (span_byte(text, end - 1) == ']') {
        const size_t start = group_start(text, end);
        if (start == NOT_FOUND || span_byte(text, start - 1) != ' ')
            break;
        end = start - 1;
    }
    for (size_t i = 0; i < COUNT(words); i++)
        if (follows(text, end, words[i]))
            end -= words[i].size;
    return end;
}

/* Whether the space before `offset` is part of a name, and not the end of a return type. */
static bool space_is_inner(struct span text, size_t offset)
{
    return follows(text, offset, SPAN("operator ")) || follows(text, offset, SPAN("< ")) ||
           span_starts(span_from(text, offset), SPAN("const::"));
}

static size_t name_start(struct span text, size_t end)
{
    while (end) {
        const uint8_t c = text.data[end - 1];
        if (c == ' ' && !space_is_inner(text, end))
            break;
        size_t start = operator_start(text, end);
        if (start == NOT_FOUND)
            start = is_closer(c) ? group_start(text, end) : end - 1;
        if (start == NOT_FOUND)
            return 0;
        end = start;
    }
    return end;
}

struct anatomy anatomy_of(struct span demangled)
{
    const size_t constraint = span_find(demangled, SPAN(") requires "));
    const size_t end =
        constraint == NOT_FOUND ? qualifiers_start(demangled, demangled.size) : constraint + 1;
    const bool has_list = span_byte(demangled, end - 1) == ')';
    const size_t list = has_list ? group_start(demangled, end) : NOT_FOUND;
    if (list == NOT_FOUND || !list || demangled.data[list - 1] == ' ')
        return (struct anatomy){0, end, end};
    return (struct anatomy){name_start(demangled, list), list, end};
}

struct span name_family(struct arena *arena, struct span demangled)
{
    const struct anatomy anatomy = anatomy_of(demangled);
    struct span name = span_slice(demangled, anatomy.name, anatomy.parameters - anatomy.name);
    const size_t first = span_until(name, '<').size;
    if (!name.size || !first)
        return demangled;
    if (first == name.size ||
        (span_ends(name, SPAN(">")) && group_start(name, name.size) == first &&
         operator_start(name, name.size) == NOT_FOUND))
        return span_trim(span_slice(name, 0, first));

    /* A scope has arguments too. What stays is gathered at the end of a copy. */
    uint8_t *copy = arena_allocate(arena, name.size + 1, 1);
    size_t start = name.size;
    for (size_t end = name.size; end;) {
        if (name.data[end - 1] == '>' && operator_start(name, end) == NOT_FOUND) {
            end = group_start(name, end);
            if (end == NOT_FOUND)
                return name;
        } else {
            copy[--start] = name.data[--end];
        }
    }
    return span_trim((struct span){copy + start, name.size - start});
}

bool name_parameter_types(struct arena *arena, struct span demangled, struct spans *types)
{
    *types = (struct spans){0};
    const struct anatomy anatomy = anatomy_of(demangled);
    const struct span list =
        span_slice(demangled, anatomy.parameters, anatomy.end - anatomy.parameters);
    if (span_is(list, "()"))
        return true;
    const struct terms terms = terms_of(arena, list);
    for (uint32_t i = terms.items[0].child; i; i = terms.items[i].next)
        PUSH_IN(arena, types, term_text(&terms, i));
    return types->count > 0;
}

/* ---- Without namespaces and casts ---- */

/* The length that `text` has without the namespace that it ends with. */
static size_t without_word(struct span text, size_t floor)
{
    size_t end = text.size;
    if (span_ends(span_from(text, floor), SPAN(ANONYMOUS)))
        return end - strlen(ANONYMOUS);
    while (end > floor && is_word_byte(text.data[end - 1]))
        end--;
    return end;
}

/* The same for the start of a cast, such as "(unsigned int". NOT_FOUND if there is none. */
static size_t without_cast(struct span text, size_t floor)
{
    size_t end = text.size;
    while (end > floor && (is_word_byte(text.data[end - 1]) || text.data[end - 1] == ' '))
        end--;
    return end > floor && text.data[end - 1] == '(' ? end - 1 : NOT_FOUND;
}

struct span name_unqualified(struct arena *arena, struct span text, size_t offset)
{
    uint8_t *copy = arena_allocate(arena, text.size + 1, 1);
    struct span done = {copy, 0};
    for (size_t at = 0; at < text.size; at++) {
        const uint8_t c = text.data[at], next = span_byte(text, at + 1);
        if (at < offset || is_word_byte(c)) {
            copy[done.size++] = c;
            continue;
        }
        if (c == ':' && next == ':') {
            const size_t start = without_word(done, offset);
            const uint8_t before = span_byte(done, start - 1);
            /* What follows "A<int>::" is a member, and says too little without its class. */
            if (start < done.size && before != ':') {
                done.size = start;
                at++;
                continue;
            }
        } else if (c == ')' && (is_digit(next) || next == '-')) {
            const size_t start = without_cast(done, offset);
            if (start != NOT_FOUND) {
                done.size = start;
                continue;
            }
        } else if (c == ' ' && next == '>') {
            continue;
        }
        copy[done.size++] = c;
    }
    return done;
}

/* ---- A name as a tree of bracketed lists, and where two such trees differ ---- */

struct builder {
    struct arena *arena;
    struct terms terms;
    uint32_t open;   /* the term that is being read */
    uint32_t closed; /* the one that ended last */
};

static void begin_term(struct builder *builder, size_t offset, uint8_t opener)
{
    const uint32_t index = (uint32_t)builder->terms.count;
    struct name_term *items = builder->terms.items;
    if (items[builder->open].child)
        items[builder->closed].next = index;
    else
        items[builder->open].child = index;
    offset += span_byte(builder->terms.text, offset) == ' ';
    const struct name_term term = {
        .start = (uint32_t)offset, .parent = builder->open, .opener = opener};
    PUSH_IN(builder->arena, &builder->terms, term);
    builder->open = index;
}

static void end_term(struct builder *builder, size_t offset)
{
    struct name_term *term = &builder->terms.items[builder->open];
    offset -= span_byte(builder->terms.text, offset - 1) == ' ';
    term->end = (uint32_t)max_u64(offset, term->start);
    if (term->child)
        term->end = (uint32_t)max_u64(term->end, builder->terms.items[builder->closed].end);
    builder->closed = builder->open;
    builder->open = term->parent;
}

static uint8_t open_bracket(const struct builder *builder)
{
    return builder->terms.items[builder->open].opener;
}

static void read_punctuation(struct builder *builder, size_t at)
{
    const struct span text = builder->terms.text;
    const uint8_t c = text.data[at], before = span_byte(text, at - 1);
    const uint8_t opener = open_bracket(builder);
    if (c == '(' || c == '{') {
        begin_term(builder, at + 1, c);
    } else if (c == '<') {
        if ((is_word_byte(before) || before == ']') &&
            !span_ends(span_slice(text, 0, at), SPAN("operator")))
            begin_term(builder, at + 1, c);
    } else if (c == '>') {
        if (opener == '<' && before != '-')
            end_term(builder, at);
    } else if (c == ',' && opener) {
        end_term(builder, at);
        begin_term(builder, at + 1, opener);
    } else if (c == ')' || c == '}') {
        while (open_bracket(builder) == '<') /* it was a comparison after all */
            end_term(builder, at);
        if (builder->open)
            end_term(builder, at);
    }
}

struct terms terms_of(struct arena *arena, struct span text)
{
    struct builder builder = {.arena = arena, .terms.text = span_slice(text, 0, UINT32_MAX)};
    PUSH_IN(arena, &builder.terms, (struct name_term){.end = (uint32_t)builder.terms.text.size});
    if (text.size > MAX_DEMANGLED_SIZE)
        return builder.terms;
    for (size_t at = 0; at < text.size; at++)
        if (!is_word_byte(text.data[at]))
            read_punctuation(&builder, at);
    while (builder.open)
        end_term(&builder, text.size);
    return builder.terms;
}

/* What stands between an item and the next, or after the last one. */
static struct span text_after(const struct terms *terms, uint32_t index)
{
    const struct name_term *term = &terms->items[index];
    const uint32_t end =
        term->next ? terms->items[term->next].start : terms->items[term->parent].end;
    return span_trim(span_slice(terms->text, term->end, end - term->end));
}

static struct span text_before_items(const struct terms *terms, uint32_t index)
{
    const struct name_term *term = &terms->items[index];
    return span_slice(terms->text, term->start, terms->items[term->child].start - term->start);
}

static uint32_t last_item(const struct terms *terms, uint32_t index)
{
    while (terms->items[index].next)
        index = terms->items[index].next;
    return index;
}

/* Whether two terms differ only in their items, and in how many end the last list. */
static bool differ_only_in_items(const struct terms *a, uint32_t i, const struct terms *b,
                                 uint32_t j)
{
    if (!a->items[i].child || !b->items[j].child ||
        !span_equal(text_before_items(a, i), text_before_items(b, j)))
        return false;
    i = a->items[i].child;
    j = b->items[j].child;
    for (; a->items[i].next && b->items[j].next; i = a->items[i].next, j = b->items[j].next)
        if (!span_equal(text_after(a, i), text_after(b, j)))
            return false;
    return span_equal(text_after(a, last_item(a, i)), text_after(b, last_item(b, j)));
}

static void compare(struct terms *a, uint32_t i, const struct terms *b, uint32_t j, unsigned depth)
{
    struct name_term *term = &a->items[i];
    if (term->marks & TERM_DIFFERS || span_equal(term_text(a, i), term_text(b, j)))
        return;
    if (depth == MAX_TERM_DEPTH || !differ_only_in_items(a, i, b, j)) {
        term->marks |= TERM_DIFFERS;
        return;
    }
    term->marks |= TERM_HOLDS_DIFFERENCE;
    j = b->items[j].child;
    for (i = term->child; i; i = a->items[i].next) {
        if (j)
            compare(a, i, b, j, depth + 1);
        else
            a->items[i].marks |= TERM_DIFFERS;
        j = j ? b->items[j].next : 0;
    }
}

void terms_compare(struct terms *terms, const struct terms *other)
{
    compare(terms, 0, other, 0, 0);
}
